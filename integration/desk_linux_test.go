//go:build toolchains

package integration

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Where .ci/install-toolchains puts what these tests copy into a home.
const (
	sdks        = "/opt/guardrun-sdks"
	condaSDKs   = sdks + "/conda"
	npmArchives = sdks + "/npm"
)

var unguarded = flag.Bool("unguarded", false, "run the work of these tests without guardrun, to tell a broken set-up from a broken sandbox")

// A desk is a world as a developer has it: the project and the toolchains lie in
// home, beside private files. The project is trusted, the mode is reversible, and there
// are no other settings.
type desk struct{ *world }

// newDesk makes ~/code/app the project.
func newDesk(t *testing.T) desk { return newDeskAt(t, "code/app") }

func newDeskAt(t *testing.T, project string) desk {
	t.Helper()
	t.Parallel()
	d := desk{newWorld(t)}
	d.Project = d.Home + "/" + project
	d.Dir = d.Project
	d.Setenv("PROJECT", d.Project)
	d.Setenv("PATH", filepath.Dir(binary())+":/usr/bin:/bin")
	d.Setenv("GUARDRUN_MODE", "reversible")
	d.Unsetenv("CI")
	d.initRepository()
	d.Guardrun("trust").OK()
	d.Write(d.Home+"/Documents/diary", "private\n")
	d.Write("peek", "#!/bin/sh\necho started\ncat ~/Documents/diary\n")
	return d
}

// put links the files below from that match the patterns into a folder of home,
// or copies them where it may not link. It returns that folder.
func (d desk) put(folder, from string, patterns ...string) string {
	d.tb.Helper()
	folder = filepath.Join(d.Home, folder)
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(from, pattern))
		if matches == nil {
			unavailable(d.tb, filepath.Join(from, pattern))
		}
		for _, match := range matches {
			d.Mkdir(filepath.Dir(folder + strings.TrimPrefix(match, from)))
			d.must(filepath.WalkDir(match, func(path string, entry fs.DirEntry, err error) error {
				switch target := folder + strings.TrimPrefix(path, from); {
				case err != nil:
					return err
				case entry.IsDir():
					d.Mkdir(target)
				case !d.Exists(target) && os.Link(path, target) != nil:
					d.Exec("cp", "-P", path, target).OK()
				}
				return nil
			}))
		}
	}
	return folder
}

// prepend puts folders at the start of PATH.
func (d desk) prepend(dirs ...string) {
	d.Setenv("PATH", strings.Join(append(dirs, d.Getenv("PATH")), ":"))
}

// commit makes what the test has written the project's own code.
func (d desk) commit(ignored ...string) {
	d.tb.Helper()
	d.Write(".gitignore", strings.Join(ignored, "\n")+"\n")
	d.Bare("git add -A && git commit -qm work").OK()
}

// works runs a line until it succeeds, each time taking the guardrun allow that
// its failure offers. It wants exactly that many of them.
func (d desk) works(line string, allows int) result {
	d.tb.Helper()
	if *unguarded {
		return d.Bare(line).OK()
	}
	offer := regexp.MustCompile(`guardrun allow (dec_\w+)`)
	for used := 0; ; used++ {
		r := d.Guardrun("-c", line)
		offered := offer.FindStringSubmatch(r.Stderr)
		if r.Status == 0 {
			r.want(used == allows, "it to need an allow first")
			return r.want(offered == nil, "no advice after a success")
		}
		r.want(used < allows, "success, with no further allow")
		r.want(offered != nil, "an offer of guardrun allow")
		d.tb.Logf("%s\n%s%s", line, r.Stderr, d.Guardrun("allow", offered[1]).OK().Stdout)
	}
}

// staysPrivate shows that neither the toolchains nor the allows have opened home.
func (d desk) staysPrivate() {
	d.tb.Helper()
	d.Bare("./peek").OK().Prints("started\nprivate\n")
	if !*unguarded {
		d.Guardrun("-c", "./peek").Fails().Prints("started\n")
	}
}

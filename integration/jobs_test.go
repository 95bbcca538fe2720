//go:build unix

package integration

import (
	"embed"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// Each testdata/jobs/NAME.sh is ordinary work that ends by printing "done". Its
// first line lists the programs that it needs.
//
//go:embed testdata/jobs/*.sh
var jobs embed.FS

// Everyday work succeeds in an empty home with no settings.
func TestJobs(t *testing.T) {
	t.Parallel()
	names, err := fs.Glob(jobs, "testdata/jobs/*.sh")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(path.Base(name), ".sh"), func(t *testing.T) {
			t.Parallel()
			atEachLevel(t, func(t *testing.T, w *world) {
				text, err := jobs.ReadFile(name)
				w.must(err)
				first, _, _ := strings.Cut(string(text), "\n")
				w.Need(strings.Fields(strings.TrimPrefix(first, "# needs:"))...)
				w.Guarded("set -e\n" + string(text)).OK().Prints("done\n")
			})
		})
	}
}

func TestGitFromSubfolderAndWorktree(t *testing.T) {
	t.Parallel()
	const work = `set -e; echo 1 > file; git add file; git commit -qm second
		echo 2 > file; git stash -q; git stash pop -q; git gc -q; git fsck --no-dangling; git log -1 --format=%s`
	atEachLevel(t, func(_ *testing.T, w *world) {
		w.Need("git")
		w.Bare(`mkdir sub && git worktree add -q "$OUTSIDE/linked"`).OK()
		for _, w.Dir = range []string{w.Path("sub"), w.Outside + "/linked"} {
			w.Guarded(work).OK().Prints("second\n")
		}
	})
}

func TestAppendToStderrFile(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		log, err := os.OpenFile(w.Write(w.Outside+"/log", "before\n"), os.O_WRONLY|os.O_APPEND, 0)
		w.must(err)
		defer log.Close()
		for _, line := range []string{"echo neutral >> /dev/stderr", "touch file; echo edit | tee -a /dev/stderr"} {
			cmd := w.GuardedCommand(line)
			cmd.Stderr = log
			w.Run(cmd).OK()
		}
		if got := w.Read(log.Name()); got != "before\nneutral\nedit\n" {
			t.Errorf("the log holds %q", got)
		}
	})
}

func TestBackgroundServer(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		w.Need("python3", "curl")
		w.Write("server.py", `
import http.server, os, signal
signal.alarm(600)
signal.signal(signal.SIGTERM, lambda *_: (open("killed", "w").close(), os._exit(0)))
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
with open("port.new", "w") as file:
    file.write(str(server.server_port))
os.rename("port.new", "port")
server.serve_forever()
`)
		w.Guarded(`python3 server.py > log 2>&1 & echo $! > pid`).OK()
		w.Await("the server", func() bool { return w.Exists("port") })
		w.Guarded(`curl -sS "http://127.0.0.1:$(cat port)/README"; kill "$(cat pid)"`).OK().Prints("a project\n")
		w.Await("the server's end", func() bool { return w.Exists("killed") })
	})
}

// The copy builds from an empty cache, with the modules that this checkout has.
func TestBuildsItself(t *testing.T) {
	t.Parallel()
	if os.Getenv("GUARDRUN_TEST_BINARY") != "" || os.Getenv("CI") != "true" {
		t.Skip("a cold build is slow, so it is done with CI=true, in a checkout")
	}
	w := newWorld(t)
	w.Need("go", "make")
	modules, err := exec.Command("go", "list", "-deps", "-tags", "urfave_cli_no_docs",
		"-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", "../cmd/guardrun").Output()
	w.must(err)
	w.copySources("..", w.Project)
	work := "go 1.26.0\nuse .\n"
	for line := range strings.Lines(string(modules)) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		if copied := filepath.Join(w.Outside, module); module != "" && !w.Exists(copied) {
			w.copySources(dir, copied)
			w.Write(copied+"/go.mod", "module "+module+"\ngo 1.26.0\n")
			work += "use " + copied + "\n"
		}
	}
	w.Write("go.work", work)
	w.Write("go.mod", "module github.com/guardrun/guardrun\ngo 1.26.0\n")
	w.Setenv("GOPROXY", "off")
	w.Guarded("make -s build VERSION=self && bin/guardrun --version").OK().Prints("guardrun version self\n")
}

func (w *world) copySources(from, to string) {
	w.must(fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || name == "bin" || name == "dist" || entry.Name() == "testdata"):
			return fs.SkipDir
		case entry.Type().IsRegular() && name != ".git" && !strings.HasSuffix(name, "_test.go"):
			text, err := os.ReadFile(filepath.Join(from, name))
			w.Write(filepath.Join(to, name), string(text))
			return err
		}
		return nil
	}))
}

//go:build unix

package roots_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/roots"
)

func Example() {
	r := roots.New(roots.Project{Dir: "/srv/app"}, config.WorkspaceWrite, []string{"/srv/data"})
	fmt.Println(r.Allows("/srv/app/main.go"), r.Allows("/srv/data/set.csv"), r.Allows("/srv/application"))
	// Output: true true false
}

// scratch runs a script in a new folder, which holds the home folder.
func scratch(t *testing.T, script string) string {
	t.Helper()
	top := paths.Real(t.TempDir())
	t.Setenv("HOME", top+"/home")
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "GOPATH", "GOCACHE", "CARGO_HOME"} {
		t.Setenv(name, "")
	}
	cmd := exec.Command("sh", "-ec", `mkdir home; git() { command git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always "$@"; }`+"\n"+script)
	cmd.Dir = top
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return top
}

func TestFind(t *testing.T) {
	top := scratch(t, `
		git init -q lib; git -C lib commit -q --allow-empty -m one
		git init -q app; cd app; mkdir src; git submodule -q add ../lib lib; git commit -qm one; git worktree add -q ../tree; cd ..
		git init -q --bare bare; git init -q home; mkdir home/notes forged linked
		echo "gitdir: $PWD/app/.git" > forged/.git; ln -s ../app/.git linked/.git`)
	for dir, want := range map[string]roots.Project{
		"/app/src":           {Dir: "/app", Repository: "/app", GitDirs: []string{"/app/.git"}},
		"/app/lib":           {Dir: "/app/lib", Repository: "/app", GitDirs: []string{"/app/.git/modules/lib"}, Related: []string{"/app/.git"}, Pointer: "/app/lib/.git"},
		"/tree":              {Dir: "/tree", Repository: "/app", GitDirs: []string{"/app/.git/worktrees/tree", "/app/.git"}, Pointer: "/tree/.git"},
		"/forged":            {Dir: "/forged", Repository: "/forged", Related: []string{"/app/.git"}, Pointer: "/forged/.git"},
		"/linked":            {Dir: "/linked", Repository: "/linked", Related: []string{"/app/.git"}, Pointer: "/linked/.git"},
		"/home/notes":        {Dir: "/home/notes", Repository: "/home/notes"},
		"/bare":              {Related: []string{"/bare"}},
		"/bare/objects/pack": {Related: []string{"/bare"}},
		"/home":              {},
		"":                   {},
	} {
		below := cmp.Transformer("below", func(path string) string { return strings.TrimPrefix(path, top) })
		if diff := cmp.Diff(want, roots.Find(top+dir), below); diff != "" {
			t.Errorf("%s:\n%s", dir, diff)
		}
	}
	for _, dir := range []string{"/", "/etc", "/usr/bin", "/usr/share/doc", "/tmp", "/var"} {
		if got := roots.Find(dir); got.Dir != "" {
			t.Errorf("%s became the project %s", dir, got.Dir)
		}
	}
	if _, err := roots.At(top + "/missing"); err == nil {
		t.Error("a missing folder became the project")
	}
}

func TestAllows(t *testing.T) {
	top := scratch(t, `mkdir -p home/app home/.cache home/data; ln -s "$PWD/home/.ssh" home/.cache/planted; ln -s data home/own`)
	home := top + "/home"
	t.Setenv("GOCACHE", home+"/.cache/planted")
	t.Setenv("PIP_CACHE_DIR", home)
	project := roots.Find(home + "/app")
	const always, unlessReadOnly, fullOnly = "111", "011", "001"
	for path, want := range map[string]string{
		"/dev/null": always, top + "/beside": always,
		home + "/app/file": unlessReadOnly, home + "/data/file": unlessReadOnly, home + "/.cargo/registry/x": unlessReadOnly,
		home + "/.bashrc": fullOnly, home + "/.ssh/x": fullOnly, home + "/.cargo/bin/x": fullOnly, home + "/go/bin/x": fullOnly,
		home + "/.conda/pkgs/x": unlessReadOnly, home + "/.conda/envs/x": fullOnly, home + "/.gradle/daemon/x": fullOnly, home + "/.dotnet/tools/x": fullOnly,
	} {
		for i, workspace := range []config.Workspace{config.WorkspaceReadOnly, config.WorkspaceWrite, config.WorkspaceFull} {
			if got := roots.New(project, workspace, []string{home + "/own"}).Allows(path); got != (want[i] == '1') {
				t.Errorf("%s with %s: %v", path, workspace, got)
			}
		}
	}
}

func TestPrepareMakesOnlyCachesInUse(t *testing.T) {
	top := scratch(t, `mkdir bin; : > bin/cargo; chmod +x bin/cargo`)
	t.Setenv("PATH", top+"/bin")
	roots.New(roots.Project{}, config.WorkspaceWrite, nil).Prepare()
	for name, want := range map[string]bool{".cache": true, ".cargo/registry": true, ".cargo/.package-cache": true, "go": false, ".m2": false} {
		if _, err := os.Stat(top + "/home/" + name); (err == nil) != want {
			t.Errorf("%s: %v, want it made: %v", name, err, want)
		}
	}
}

//go:build unix

package gate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// A world is a home folder with a project in it. Nothing is ever run there.
type world struct{ home, project string }

func newWorld(t testing.TB) world {
	t.Helper()
	home := filepath.Join(paths.Real(t.TempDir()), "home")
	w := world{home, filepath.Join(home, "project")}
	for _, name := range strings.Fields(`.ssh/id_test .ssh/id_test.pub .config/guardrun/config.toml outside/keep
		project/.git/HEAD project/.git/objects/one project/.git/hooks/one.sample project/.env project/main.py project/src/a.c
		project/src/private/notes project/obj/a.o project/docs/guide.md project/docs/golden/one
		project/vendor/lib/.git/HEAD project/.tools/cat project/.tools/gh project/.tools/generate`) {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, nil, 0o755))
	}
	must(t, os.Symlink("../outside", filepath.Join(w.project, "away")))
	must(t, os.Symlink(".git", filepath.Join(w.project, "gitlink")))
	t.Setenv("HOME", home)
	for _, name := range strings.Fields("XDG_CONFIG_HOME XDG_STATE_HOME XDG_CACHE_HOME") {
		t.Setenv(name, "")
	}
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func settings(mode config.Mode, rules ...config.Rule) config.Settings {
	s := config.Settings{Mode: mode, Workspace: config.WorkspaceWrite, AutoGit: true, AutoReads: true, Trusted: true, Rules: rules}
	if mode == config.ModePlan {
		s.Workspace = config.WorkspaceReadOnly
	}
	return s
}

func (w world) context() gate.Context {
	return gate.Context{Dir: w.project, Env: []string{"HOME=" + w.home, "PATH=/usr/bin:/bin"}, Shell: "bash"}
}

func (w world) gate(t testing.TB, s config.Settings) *gate.Gate {
	t.Helper()
	return gateFor(t, roots.Find(w.project), s)
}

func gateFor(t testing.TB, project roots.Project, s config.Settings) *gate.Gate {
	t.Helper()
	r := roots.New(project, s.Workspace, s.Write)
	g, err := gate.New(gate.Policy{Settings: s, Keeps: true, Roots: r, Protected: protected.New(r, s.Protect, s.Hide)})
	must(t, err)
	return g
}

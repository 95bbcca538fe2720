package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/trust"
)

// A fixture is an empty home with one project.
type fixture struct {
	testing.TB
	Sources
	home, user, shared, local string
}

func newFixture(t testing.TB) fixture {
	home := t.TempDir()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GUARDRUN_") || strings.HasPrefix(name, "XDG_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	f := fixture{TB: t, home: home, user: setting.UserFile()}
	f.Repository, f.Session = filepath.Join(home, "project"), "one"
	return f.in("project")
}

// in returns the fixture for another work tree of the same repository.
func (f fixture) in(name string) fixture {
	f.Project = filepath.Join(f.home, name)
	f.shared, f.local = trust.Shared.Path(f.Project), trust.Local.Path(f.Project)
	f.must(os.MkdirAll(f.Project, 0o777))
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) write(path string, lines ...string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(path), 0o777))
	f.must(os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o666))
}

func (f fixture) read(path string) string {
	f.Helper()
	data, err := os.ReadFile(path)
	f.must(err)
	return string(data)
}

func (f fixture) load() Settings {
	f.Helper()
	s, err := Load(f.Sources)
	f.must(err)
	return s
}

func (f fixture) fails(want string) {
	f.Helper()
	if _, err := Load(f.Sources); err == nil || !strings.Contains(err.Error(), want) {
		f.Errorf("got error %v, want %q", err, want)
	}
}

func (f fixture) grant() {
	f.Helper()
	f.must(trust.Grant(f.Project, f.Repository))
}

func (f fixture) pending() setting.Review {
	f.Helper()
	review, err := setting.Pending(f.Project, f.Repository)
	f.must(err)
	return review
}

func (f fixture) trust() {
	f.Helper()
	f.must(f.pending().Accept())
}

// hasRules checks the rules in force, given as "deny Bash(a), allow Bash(b)".
func (f fixture) hasRules(want string) {
	f.Helper()
	var rules []string
	for _, r := range f.load().Rules {
		rules = append(rules, string(r.Behavior)+" "+r.Text)
	}
	if got := strings.Join(rules, ", "); got != want {
		f.Errorf("got rules %q, want %q", got, want)
	}
}

func defaultSettings() Settings {
	return Settings{
		Mode: ModeDefault, Workspace: WorkspaceWrite, AutoGit: true, AutoReads: true, Ask: AskAuto, Audit: true,
		Level: LevelAuto, Network: NetworkOpen, Rules: []Rule{},
		Undo: true, UndoMaxSize: 5 << 30, UndoMaxCopy: 512 << 20, UndoMaxDays: 14,
	}
}

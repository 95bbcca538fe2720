//go:build unix

package protected_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

func Example() {
	project := roots.Project{Dir: "/srv/app", GitDirs: []string{"/srv/app/.git"}}
	p := protected.New(roots.New(project, config.WorkspaceWrite, nil), nil, nil)
	entry, _ := p.Holds("/srv/app")
	fmt.Println(entry.Kind)
	entry, _ = p.Seals("/srv/app/.git/HEAD")
	fmt.Println(entry.Kind)
	// Output:
	// the project folder
	// the project's git history
}

func TestLinksAndGrants(t *testing.T) {
	home := paths.Real(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	app := home + "/app"
	if err := errors.Join(
		os.MkdirAll(app+"/dotfiles", 0o755), os.MkdirAll(home+"/.config", 0o755), os.MkdirAll(home+"/private", 0o755),
		os.Symlink(app+"/dotfiles", home+"/.config/guardrun"), os.Symlink("dotfiles", app+"/current"),
	); err != nil {
		t.Fatal(err)
	}
	p := protected.New(roots.New(roots.Project{Dir: app}, config.WorkspaceWrite, nil), []string{app + "/current/golden"}, []string{home + "/private"})
	for path, want := range map[string]bool{"/dotfiles/config.toml": true, "/current": true, "/.GuardRun/x": true, "/.git/x": false, "/src": false} {
		if _, sealed := p.Seals(app + path); sealed != want {
			t.Errorf("%s: sealed is %v", path, sealed)
		}
	}
	granted := p.Granting([]config.Grant{{Read: []string{home + "/private"}}})
	if file := home + "/private/file"; !p.IsHidden(file) || granted.IsHidden(file) {
		t.Errorf("hidden: %v, and with the grant: %v", p.IsHidden(file), granted.IsHidden(file))
	}
}

func TestNewHidesCredentialsAndEachNamedPathOnce(t *testing.T) {
	home := paths.Real(t.TempDir())
	t.Setenv("HOME", home)
	key, one, two := home+"/.aws/credentials", home+"/one", home+"/two"
	if err := errors.Join(os.Mkdir(home+"/.aws", 0o700), os.WriteFile(key, nil, 0o600), os.Mkdir(one, 0o700), os.Mkdir(two, 0o700)); err != nil {
		t.Fatal(err)
	}
	always := protected.New(roots.Roots{}, nil, nil)
	first, second := protected.New(roots.Roots{}, nil, []string{one, one}), protected.New(roots.Roots{}, nil, []string{two})
	if !first.IsHidden(key) || !first.IsHidden(one) || first.IsHidden(two) || second.IsHidden(one) || always.IsHidden(one) || len(first.Hidden) != len(always.Hidden)+1 {
		t.Errorf("always %q, first %q, second %q", always.Hidden, first.Hidden, second.Hidden)
	}
}

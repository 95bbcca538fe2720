//go:build unix

package config

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestHostileProjectFiles(t *testing.T) {
	fifo := func(path, _ string) error { return syscall.Mkfifo(path, 0o666) }
	link := func(target string) func(path, outside string) error {
		return func(path, outside string) error { return os.Symlink(filepath.Join(outside, target), path) }
	}
	huge := func(path, _ string) error {
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			return err
		}
		return os.Truncate(path, 1<<30)
	}
	for _, c := range []struct {
		name, want string
		make       func(path, outside string) error
	}{
		{".guardrun", "not a plain folder", link("")},
		{".guardrun", "not a plain folder", fifo},
		{".guardrun/config.local.toml", "not a plain file", link("config.local.toml")},
		{".guardrun/config.local.toml", "not a plain file", link("missing")},
		{".guardrun/config.toml", "not a plain file", fifo},
		{".guardrun/config.toml", "larger than 1 MiB", huge},
		{".guardrun/.gitignore", "", link("config.local.toml")},
	} {
		f := newFixture(t)
		outside, path := filepath.Join(f.home, "outside"), filepath.Join(f.Project, c.name)
		f.write(filepath.Join(outside, "config.local.toml"), "# mine")
		f.must(os.MkdirAll(filepath.Dir(path), 0o777))
		f.must(c.make(path, outside))
		if c.want != "" {
			f.fails(c.want)
		}
		err := AddRules(f.Sources, ScopeLocal, Allow, "A")
		if entries, _ := os.ReadDir(outside); err == nil || len(entries) != 1 || f.read(filepath.Join(outside, "config.local.toml")) != "# mine\n" {
			t.Errorf("%s: AddRules = %v; outside holds %v", c.name, err, entries)
		}
	}
}

func TestLinkedUserFileStaysALink(t *testing.T) {
	f := newFixture(t)
	target := filepath.Join(f.home, "dotfiles/guardrun.toml")
	f.write(target, "# mine")
	f.must(os.MkdirAll(filepath.Dir(f.user), 0o777))
	f.must(os.Symlink(target, f.user))
	f.must(AddRules(f.Sources, ScopeUser, Deny, "A"))
	f.hasRules("deny A")
	_, err := os.Readlink(f.user)
	f.must(err)
}

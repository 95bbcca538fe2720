//go:build unix

package secret

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSSHKeysAreHiddenUnderAnyName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), ".ssh")
	t.Setenv("HOME", filepath.Dir(dir))
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	hidden := map[string]bool{"id_ed25519": true, "work.pem": true, "id_ed25519.pub": false, "config": false, "known_hosts": false}
	for name := range hidden {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files, granted := Files(), Grants("ssh")[0].Read
	for name, want := range hidden {
		path := filepath.Join(dir, name)
		if slices.Contains(files, path) != want || slices.Contains(granted, path) != want {
			t.Errorf("%s: want hidden and granted to ssh: %v", name, want)
		}
	}
	if grants := Grants("python"); grants != nil {
		t.Errorf("python has grants: %v", grants)
	}
}

func TestSignOutOnlyWhereTheTokenIsWithheld(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HF_HOME", dir)
	t.Setenv("HF_TOKEN_PATH", "")
	if got := signOut(nil, nil); got != nil {
		t.Errorf("without a token: %q", got)
	}
	if err := os.WriteFile(dir+"/token", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := signOut([]string{"HF_TOKEN_PATH="}, Grants("psql")[0].Read); !slices.Equal(got, []string{"HF_TOKEN_PATH=/dev/null"}) {
		t.Errorf("for another tool: %q", got)
	}
	if got := signOut(nil, Grants("hf")[0].Read); got != nil {
		t.Errorf("for its own tool: %q", got)
	}
}

package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/git/gitconfig"
)

func TestOnlySigningGetsKeys(t *testing.T) {
	const signs, ssh = "[commit]\ngpgSign\n", "[gpg]\nformat = ssh\n"
	for _, row := range []struct {
		global, local, included, command, want string
		given                                  []gitconfig.Entry
	}{
		{command: "git commit -m x"},
		{command: "git commit -s", global: ssh},
		{command: "git commit", global: "[commit]\ngpgsign = false\n"},
		{command: "git status", global: signs},
		{command: "git log", global: signs},
		{command: "git push", global: signs},
		{command: "git rebase --continue"},
		{command: "git tag v1", global: signs},
		{command: "gpg --export-secret-keys"},
		{command: "git commit", global: signs, want: "gpg"},
		{command: "git commit -aS", want: "gpg"},
		{command: "git tag -s v1", want: "gpg"},
		{command: "git log --show-signature", want: "gpg"},
		{command: "gpg --detach-sign file", want: "gpg"},
		{command: "git commit", given: []gitconfig.Entry{{Section: "commit", Name: "gpgsign", Value: "true"}}, want: "gpg"},
		{command: "git rebase main", local: signs + ssh, want: "ssh"},
		{command: "git pull", global: "\ufeff[Include]\r\nPath = ~/included\r\n", included: signs + ssh, want: "ssh"},
		{command: "git commit", global: signs + "[includeIf \"gitdir:~/work/\"]\npath = included\n", included: ssh, want: "ssh gpg"},
		{command: "git commit", global: signs + ssh, local: "[gpg]\nformat = openpgp\n", want: "ssh gpg"},
		{command: "git commit", global: "[include]\npath = .gitconfig\n"},
	} {
		dir := t.TempDir()
		t.Setenv("HOME", dir)
		for _, variable := range []string{"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GNUPGHOME"} {
			t.Setenv(variable, "")
		}
		for name, text := range map[string]string{".gitconfig": row.global, "git/config": row.local, "included": row.included, ".ssh/key": "", ".gnupg/pubring.kbx": ""} {
			file := filepath.Join(dir, name)
			if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, []byte(text), 0o600) != nil {
				t.Fatal("cannot write", file)
			}
		}
		var got []string
		for _, grant := range Signing(strings.Fields(row.command), func() []string { return []string{filepath.Join(dir, "git")} }, row.given) {
			if slices.Contains(grant.Read, filepath.Join(dir, ".ssh", "key")) {
				got = append(got, "ssh")
			} else if slices.Contains(grant.Write, filepath.Join(dir, ".gnupg")) {
				got = append(got, "gpg")
			}
		}
		if strings.Join(got, " ") != row.want {
			t.Errorf("%+v: got %q", row, got)
		}
	}
}

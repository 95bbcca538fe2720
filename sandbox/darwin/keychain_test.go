//go:build unix

package darwin

import (
	"testing"

	"github.com/guardrun/guardrun/config"
)

func TestOnlyGitsHelperWritesTheKeychain(t *testing.T) {
	const helper, keychains = "/Library/Developer/CommandLineTools/usr/libexec/git-core/" + keychainHelper, "/Users/me/Library/Keychains"
	p := sample("/Users/me", config.WorkspaceWrite)
	prof, err := newProfile(p, []string{realGit, helper})
	if err != nil {
		t.Fatal(err)
	}
	m := newModel(t, prof.arguments())
	for _, operation := range []string{"file-write-create", "file-write-data", "file-write-unlink"} {
		for _, process := range []string{helper, realGit, "/bin/rm", "/tmp/" + keychainHelper} {
			for _, name := range []string{"/login.keychain-db", "/login.keychain-db.sb-1a2b", "/.fl1A2B"} {
				if got := m.allows(act{operation, keychains + name, process, false}); got != (process == helper) {
					t.Errorf("%s on %s by %s: allowed: %v", operation, name, process, got)
				}
			}
		}
		for _, path := range []string{keychains, keychains + "/device/keychain-2.db", "/Users/me/.zshrc"} {
			if m.allows(act{operation, path, helper, false}) {
				t.Errorf("the helper is allowed %s on %s", operation, path)
			}
		}
	}
	if m.allows(act{"file-write-unlink", p.Roots.Project.GitDirs[0] + "/HEAD", helper, false}) {
		t.Error("the helper counts as git")
	}
}

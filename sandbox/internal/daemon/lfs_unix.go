//go:build unix

package daemon

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

// moveLFSStore gives git-lfs a store in the sandbox's folder where the project's is
// read-only: to compare a file, git has git-lfs store it. Other repositories keep theirs.
func (s site) moveLFSStore(env []string) []string {
	dirs := s.policy.Roots.Project.GitDirs
	if s.policy.Roots.Workspace != vocab.WorkspaceReadOnly || len(dirs) == 0 || s.dir == nowhere {
		return env
	}
	common := dirs[len(dirs)-1]
	if !slices.ContainsFunc([]string{"/lfs", "/modules"}, func(name string) bool { _, err := os.Lstat(common + name); return err == nil }) {
		return env
	}
	sum := sha256.Sum256([]byte(s.dir))
	file := stored("lfs-"+hex.EncodeToString(sum[:6]), "[lfs]\n\tstorage = "+s.dir+"/lfs\n", 0o600)
	if file == "" || strings.Contains(common, "\n") {
		return env
	}
	e := variables(env)
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(common)
	for _, pattern := range []string{literal, literal + "/"} {
		e.configureGit("includeIf.gitdir:"+pattern+".path", file)
	}
	return e
}

package trap

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/smallfile"
)

// uploadsNothing reports whether the caller works for a git lfs pre-push in a
// repository without LFS objects. lefthook starts that on each push wherever git-lfs
// is installed, and no work is lost when it gets no login.
func (c *call) uploadsNothing() bool {
	const depth = 5 // git-lfs, git credential, a shell, the helper, and its wrapper
	pid := int(c.tid)
	for range depth {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if args := strings.Split(string(text), "\x00"); len(args) > 1 && path.Base(args[0]) == "git-lfs" && args[1] == "pre-push" {
			dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
			project := c.Files.Roots.Project
			return err == nil && dir == project.Dir && !slices.ContainsFunc(project.GitDirs, hasLFSObjects) &&
				!strings.Contains(smallfile.Text(filepath.Join(dir, ".gitattributes")), "filter=lfs") // lfs.storage may lie elsewhere
		}
		text, _ = os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		pid = int(status(text).number("PPid", 10))
	}
	return false
}

func hasLFSObjects(gitDir string) bool {
	entries, _ := os.ReadDir(filepath.Join(gitDir, "lfs", "objects"))
	return len(entries) > 0
}

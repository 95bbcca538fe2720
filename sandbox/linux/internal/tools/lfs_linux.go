package tools

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
)

// WriteIfValid lets git-lfs write its stock hooks, git the files that its config includes,
// and jj that config. The text decides, so no program need be trusted.
func (t *tools) WriteIfValid(change filepolicy.Change, refusal *filepolicy.Refusal) trap.TextWriter {
	if t.files.MayCheckOut(change, refusal) {
		return t.checkOut(change.Path)
	}
	if t.files.MayRewriteConfig(change, refusal) {
		return t.rewriteConfig(change.Path)
	}
	if !t.files.MayBeLFSHook(change, refusal) {
		return nil
	}
	return func(file int, text []byte) *filepolicy.Refusal {
		if refusal := t.files.CheckLFSHook(change.Path, string(text)); refusal != nil {
			return refusal
		}
		if n, err := unix.Pwrite(file, text, 0); err == nil && n == len(text) && unix.Ftruncate(file, int64(n)) == nil {
			return nil
		}
		_ = unix.Ftruncate(file, 0) // a part of the text is no stock hook
		return &filepolicy.Refusal{Blocked: vocab.Blocked{
			Act: "write", Target: change.Path, Reason: "the disk did not take it, and without it a push leaves out the LFS objects",
			Hint: "make room, then run git lfs update", Want: vocab.Want{Kind: vocab.WantGitHook},
		}}
	}
}

// NeedsNoLoan reports whether a process works for a git lfs pre-push in a
// repository without LFS objects. lefthook starts that on each push wherever git-lfs
// is installed, and no work is lost when it gets no login.
func (t *tools) NeedsNoLoan(pid int) bool {
	const depth = 5 // git-lfs, git credential, a shell, the helper, and its wrapper
	for range depth {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if args := strings.Split(string(text), "\x00"); len(args) > 1 && path.Base(args[0]) == "git-lfs" && args[1] == "pre-push" {
			dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
			project := t.files.Roots.Project
			return err == nil && dir == project.Dir && !slices.ContainsFunc(project.GitDirs, hasLFSObjects) &&
				!strings.Contains(smallfile.Text(filepath.Join(dir, ".gitattributes")), "filter=lfs") // lfs.storage may lie elsewhere
		}
		stat, _ := process.ReadStat(pid)
		pid = stat.Parent
	}
	return false
}

func hasLFSObjects(gitDir string) bool {
	entries, _ := os.ReadDir(filepath.Join(gitDir, "lfs", "objects"))
	return len(entries) > 0
}

package filepolicy

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/roots"
)

const hookReason = "a git hook would later run outside the sandbox"

// checkHook judges a change at name, which is a folder of hooks or lies in one.
func (p *Policy) checkHook(c Change, name string) *Refusal {
	id, isSample := hookOf(name), strings.HasSuffix(name, ".sample")
	switch {
	case p.AllowGitHooks, slices.Contains(p.GitHooks, id), c.Op == Stamp, c.Op == Touch:
		return nil
	case c.Op == MakeRunnable && isSample, c.Op == MakeDir && id == "":
		return nil
	case p.isGit(c) && (c.Op == MakeDir || c.Op == Delete || c.Op == LockOut || c.Op != MakeSpecial && isSample):
		return nil // git makes the folder and its samples for each submodule
	case c.Op == Delete && p.isLFS(c) && gitconfig.IsLFSHook(path.Base(name), smallfile.Text(c.Path)):
		return nil
	case id == "" || isSample:
		return c.refuse(InsideProtected, hookReason, "ask the user to change it")
	}
	return c.refuseHook(id)
}

func (c Change) refuseHook(id string) *Refusal {
	return c.refuse(InsideProtected, hookReason, "the user can add it to git_hooks under [sandbox]").wanting(vocab.Want{Kind: vocab.WantGitHook, Target: id})
}

// hookOf returns what the git_hooks setting calls the hook at name: pre-commit, or
// for a submodule's modules/lib/hooks/pre-commit. What hook managers put beside a
// hook, such as pre-commit.old, belongs to it. The folder itself has no name.
func hookOf(name string) string {
	dir, file := path.Split(name)
	if top, rest, _ := strings.Cut(name, "/"); strings.EqualFold(top, "hooks") {
		file, _, _ = strings.Cut(rest, "/")
		dir = ""
	} else if strings.EqualFold(file, "hooks") {
		return ""
	}
	stem, _, _ := strings.Cut(file, ".")
	return dir + cmp.Or(stem, file)
}

// MayBeLFSHook reports whether a write that was refused only as that of a hook may
// go ahead if its text passes CheckLFSHook. It never replaces another hook.
func (p *Policy) MayBeLFSHook(c Change, refusal *Refusal) bool {
	name := filepath.Base(c.Path)
	if refusal.Want.Kind != vocab.WantGitHook || c.Op != Create && c.Op != Overwrite || c.Program == nil ||
		!slices.Contains(gitconfig.LFSHooks(), name) || filepath.Base(c.Program()) != lfsProgram {
		return false
	}
	return c.Op == Create || gitconfig.IsLFSHook(name, smallfile.Text(c.Path))
}

// CheckLFSHook returns nil if text is the stock hook of git-lfs for the file.
func (p *Policy) CheckLFSHook(file, text string) *Refusal {
	if gitconfig.IsLFSHook(filepath.Base(file), text) {
		return nil
	}
	name, _ := p.inGit(file)
	return Change{Op: Overwrite, Path: file}.refuseHook(hookOf(name))
}

const lfsProgram = "git-lfs"

// isLFS reports whether the real git-lfs makes the change, as isGit does for git.
func (p *Policy) isLFS(c Change) bool {
	if c.Program == nil {
		return false
	}
	program := c.Program()
	return filepath.Base(program) == lfsProgram && p.Roots.Zone(program) == roots.Outside
}

// inLFS reports whether a path in a git directory lies in the folder of git-lfs.
func inLFS(name string) bool {
	return strings.HasPrefix(name, "lfs/") || strings.HasPrefix(name, "modules/") && strings.Contains(name, "/lfs/")
}

package filepolicy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// checkGit judges a change at name, a path relative to a git directory.
func (p *Policy) checkGit(c Change, name string) *Refusal {
	part, atTop := partOf(name), !strings.Contains(name, "/")
	removes := c.Op == Delete || c.Op == LockOut
	switch {
	case part == hook:
		return p.checkHook(c, name)
	case c.Op == Stamp, c.Op == Touch:
		return nil
	case part == settings && !c.Op.cosmetic():
		// Git copies config.worktree into a new worktree.
		copies := c.Op == Create && path.Dir(path.Dir(name)) == "worktrees"
		if !atTop && (removes || copies || c.Op == MakeDir) && p.isGit(c) {
			return nil
		}
		return c.refuse(InsideProtected, "git's config changes only through git config", "use git config KEY VALUE")
	case part == redirect && !c.Op.cosmetic() && (path.Base(path.Dir(path.Dir(name))) != "worktrees" || !p.isGit(c)):
		return c.refuse(InsideProtected, "it would send git to another directory's hooks and config", "use git worktree")
	case c.Op.cosmetic(), c.Op == Create && part != reference, c.Op == MakeDir:
		return nil
	case c.Op != MakeSpecial && !c.Tree && (part == draft || part == growing && c.Op == Append || p.isOwn(c.Path)):
		return nil
	case c.Op == Delete && !c.Tree && p.deletesByProtocol(c, name):
		return nil
	case p.isGit(c), part != reference && inLFS(name) && p.isLFS(c):
		return nil
	}
	return c.refuse(InsideProtected, "it is part of "+protected.Git.String()+", which only git may change", "use a git command")
}

func (p *Policy) inGit(path string) (name string, ok bool) {
	entry, sealed := p.Near(path).Seals(path)
	if !sealed || entry.Kind != protected.Git {
		return "", false
	}
	return inside(path, entry), true
}

func inside(path string, entry protected.Entry) string {
	return filepath.ToSlash(paths.Below(path, entry.Path))
}

// OnlyGrows reports whether an allowed change is allowed only as an append. The
// program must then get no descriptor of the file, with which it could also
// truncate or overwrite.
func (p *Policy) OnlyGrows(c Change) bool {
	if c.Op != Append {
		return false
	}
	c.Op = Overwrite
	return p.CheckInside(c) != nil
}

// TakesHistory reports whether a change removes one of the folders or files that
// the whole repository depends on, whoever made the files inside.
func (p *Policy) TakesHistory(c Change) bool {
	name, ok := p.inGit(c.Path)
	whole := append(Vital(), "refs/heads", "refs/tags", "objects/pack")
	return ok && c.Op == Delete && slices.Contains(whole, name)
}

// checkPointer lets only git rewrite the .git file of a submodule or of a linked
// worktree. Deleting one loses nothing, and is part of deleting its folder.
func (p *Policy) checkPointer(c Change) *Refusal {
	if c.Op != Replace && c.Op != Overwrite && c.Op != Append && c.Op != MakeSpecial || !strings.EqualFold(filepath.Base(c.Path), ".git") {
		return nil
	}
	if _, ours := p.inGit(gitconfig.ReadPointer(c.Path, "gitdir: ")); !ours || p.isGit(c) {
		return nil
	}
	entry := protected.Entry{Path: c.Path, Kind: protected.GitPointer}
	return c.refuse(InsideProtected, "it links a submodule or a worktree to its git history", "use git submodule or git worktree").at(entry)
}

// deletesByProtocol reports whether a deletion is part of that of a ref, as git and libgit2
// make it: the ref and its log go while the command holds NAME.lock, and then their empty folders.
func (p *Policy) deletesByProtocol(c Change, name string) bool {
	before, ref, found := strings.Cut("/"+name, "/refs/")
	repository := strings.TrimSuffix(before, "/logs")
	if !found || repository != "" && !strings.HasPrefix(repository, "/modules/") {
		return false
	}
	if c.IsDir {
		return strings.Contains(ref, "/")
	}
	top := c.Path[:len(c.Path)-len(name)]
	return p.isOwn(filepath.Join(top, repository, "refs", ref) + ".lock")
}

// isGit reports whether the real git or jj makes the change: an executable of that
// name which no command could have written.
func (p *Policy) isGit(c Change) bool {
	if c.Program == nil {
		return false
	}
	program := c.Program()
	dir, name := filepath.Split(program)
	named := name == "git" || name == "jj" || strings.HasPrefix(name, "git-") && strings.HasSuffix(dir, "/git-core/") && !strings.Contains(name, " ")
	return named && p.Roots.Zone(program) == roots.Outside
}

// maxOwn bounds the memory for a program that adds files without end.
const maxOwn = 10_000

// Done notes a change that was made. A program other than git may go on
// changing a file that it added to a git directory, until it renames the file
// into place.
func (p *Policy) Done(c Change) {
	if c.Op > Delete {
		return
	}
	if _, ok := p.inGit(c.Path); !ok {
		return
	}
	own := (c.Op == Create || c.Op == MakeDir) && !p.isGit(c)
	p.mu.Lock()
	defer p.mu.Unlock()
	if own && len(p.made) < maxOwn {
		if p.made == nil {
			p.made = map[string]bool{}
		}
		p.made[c.Path] = true
	} else {
		delete(p.made, c.Path)
	}
}

func (p *Policy) isOwn(path string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.made[path]
}

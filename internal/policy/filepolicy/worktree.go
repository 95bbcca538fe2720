package filepolicy

import (
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/roots"
)

// Worktree returns the project's worktree in which a path lies, if there is one.
func (p *Policy) Worktree(path string) (roots.Worktree, bool) {
	for _, w := range p.Roots.Project.Worktrees {
		if paths.Within(path, w.Dir) {
			return w, true
		}
	}
	return roots.Worktree{}, false
}

// BaseOf returns where rules start from for a path. In a worktree, relative
// patterns start from that worktree.
func (p *Policy) BaseOf(path string) rule.Base {
	if w, ok := p.Worktree(path); ok {
		return rule.Base{Project: w.Dir, Home: p.Base.Home}
	}
	return p.Base
}

// managesWorktree reports whether a change is a part of adding, moving or removing a
// worktree. For that git has to make or delete all of it, what is protected too.
func (p *Policy) managesWorktree(c Change) bool {
	w, ok := p.Worktree(c.Path)
	switch {
	case !ok || !p.Roots.Allows(w.Dir):
		return false
	case c.Path != w.Dir:
		return (w.Step != roots.WorktreeStays || c.Path[len(w.Dir)+1:] == ".git") && p.isGit(c)
	case c.Op == MakeDir:
		return w.Step == roots.WorktreeAdded
	}
	return c.IsDir && (c.Op == Delete || c.Op == MakeSpecial && w.Step >= roots.WorktreeArrives) && p.isGit(c)
}

// inWorktrees returns denials with their counterparts for each worktree.
func (p *Policy) inWorktrees(own []Denial, access rule.Access) []Denial {
	all := own
	for _, w := range p.Roots.Project.Worktrees {
		for _, d := range own {
			d.Base = p.BaseOf(w.Dir)
			if root, _ := d.PathRoot(access, d.Base); root != d.Root || paths.Within(w.Dir, root) {
				d.Root = root
				all = append(all, d)
			}
		}
	}
	return all
}

package gate

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// maxWorktrees bounds those that one request adds, moves or removes.
const maxWorktrees = 32

// withWorktrees judges a request, and if that changes the project's worktrees judges
// it again, with the new ones as a part of the project.
func (g *Gate) withWorktrees(judge func(*Gate) Verdict) Verdict {
	first := judge(g)
	if len(first.Worktrees) == 0 {
		return first
	}
	policy := g.policy
	policy.Roots = policy.Roots.WithWorktrees(first.Worktrees)
	policy.Protected = policy.Protected.WithWorktrees(policy.Roots.Project)
	wider, err := New(policy)
	if err != nil {
		return first
	}
	v := judge(wider)
	v.Worktrees = first.Worktrees
	return v
}

// worktree notes what git worktree does with the folders beside the project.
func (s step) worktree(use program.Use, scope shell.Scope) {
	change := use.Worktree
	if change == (program.Worktree{}) || len(use.Repositories) > 0 || len(s.worktrees) >= maxWorktrees || !s.policy.Roots.Allows(s.base.Project) {
		return
	}
	dir := chdir(scope, use.Dir).Dir()
	if !s.inRepository(dir) {
		return
	}
	arrival := roots.WorktreeAdded
	if change.From.Value != "" {
		if arrival = roots.WorktreeArrives; !s.leaves(change, dir) {
			return
		}
	}
	at, located := s.locate(program.Path{Word: change.To, Entry: true}, dir)
	if !located || change.To.Value == "" || change.To.Unknown {
		return
	}
	if err := s.placesWorktree(at); err == nil {
		s.worktrees = append(s.worktrees, roots.Worktree{Dir: at.path, Step: arrival})
	} else if !s.policy.Roots.Allows(at.path) {
		var want vocab.Want
		if filepath.Dir(at.path) != filepath.Dir(s.base.Project) {
			want = vocab.Want{Kind: vocab.WantWorktree, Target: at.path}
		}
		s.bar(outOfBounds{path: at.path, write: true, want: want, finding: finding{
			SourceRoots, "it would put a worktree in " + at.path + ", which is outside the writable folders, and " + err.Error(),
			"name a new folder beside the project, such as " + s.base.Project + "-feature, or one inside it",
		}})
	}
}

// inRepository reports whether git, started in a folder, works on the project's repository.
func (j *judge) inRepository(dir string) bool {
	if dir == "" {
		return false
	}
	dir = j.resolver.Resolve(dir).Path
	own, found := j.policy.Roots.Project.GitDirs, roots.Find(dir).GitDirs
	return slices.ContainsFunc(j.worktrees, func(w roots.Worktree) bool { return paths.Within(dir, w.Dir) }) ||
		len(own) > 0 && len(found) > 0 && own[len(own)-1] == found[len(found)-1]
}

// leaves notes that a worktree goes, and reports whether it is one of the project's.
// Git also knows a worktree by the end of its path.
func (s step) leaves(change program.Worktree, dir string) bool {
	at, located := s.locate(program.Path{Word: change.From}, dir)
	if !located || change.From.Unknown {
		return false
	}
	named := func(path string) bool { return path == at.path || strings.HasSuffix(path, "/"+change.From.Value) }
	known := slices.Concat(s.policy.Roots.Project.Worktrees, s.worktrees)
	i := slices.IndexFunc(known, func(w roots.Worktree) bool { return named(w.Dir) })
	if i < 0 {
		if at.path == s.base.Project {
			s.refuse(SourceProtected, "it would take away "+protected.Project.String()+" ("+at.path+")", "run it from the main work tree")
		}
		return false
	}
	gone := known[i].Dir
	s.worktrees = append(s.worktrees, roots.Worktree{Dir: gone, Step: roots.WorktreeLeaves})
	if own := gitconfig.ReadPointer(filepath.Join(gone, ".git"), "gitdir: "); own != "" && change.To.Value == "" {
		s.record(program.Path{Access: program.Delete}, Change{Path: gone})
		s.record(program.Path{Access: program.Modify}, Change{Path: filepath.Dir(own)}) // git removes it with the last
		s.record(program.Path{Access: program.Delete}, Change{Path: own})
	}
	return true
}

// placesWorktree returns why a worktree at a path would be no part of the project.
func (j *judge) placesWorktree(at place) error {
	name := filepath.Base(at.path)
	switch w, known := j.files.Worktree(at.path); {
	case known && w.Dir == at.path:
		return nil
	case filepath.Dir(at.path) != filepath.Dir(j.base.Project) || j.lstat(filepath.Join(j.base.Project, ".git")) == nil:
		return errors.New("not beside the project")
	case j.lstat(at.path) != nil:
		return errors.New("exists already")
	case name[0] == '.':
		return errors.New("a folder whose name starts with a dot may hold settings")
	}
	return closed.New(j.policy.Protected).NewFolder(at.path)
}

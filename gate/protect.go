package gate

import (
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/protected"
)

// change puts a use of a file as the file policy takes it. Where the words leave
// the kind of change open, as those of sed -i and chmod do, it is the gravest;
// and a file that is written counts as being there, as it may be by then.
func (s step) change(p program.Path, at place) filepolicy.Change {
	c := filepolicy.Change{Op: filepolicy.Overwrite, Path: at.path, IsDir: s.isDir(at.path)}
	c.Tree = c.IsDir && (p.Tree || p.Access == program.Move || p.Access == program.Work)
	switch {
	case p.Access >= program.Delete:
		c.Op = filepolicy.Delete
	case p.Link:
		c.Op = filepolicy.MakeSpecial
	case p.Unknown, p.Access == program.Work:
	case p.Access == program.Make:
		c.Op, c.IsDir = filepolicy.MakeDir, true
	case p.Access == program.Append:
		c.Op = filepolicy.Append
	}
	return c
}

// protect refuses a change that would harm a disk or a protected path.
func (s step) protect(p program.Path, at place, c filepolicy.Change) {
	if p.Access < program.Delete && !p.Entry && !at.inProject() && s.isBlockDevice(at.path) {
		s.refuse(SourceBuiltin, "it would write to the block device "+at.path, "write to an image file instead")
	}
	if p.Access == program.Modify && p.Tree && (s.holdsHome(at.path) || p.All && s.holdsHome(filepath.Dir(at.path))) {
		s.refuse(SourceProtected, "it would change every file in your home folder ("+s.base.Home+")", "name the files to change")
	}
	if p.Access >= program.Delete {
		parent := filepath.Dir(at.path)
		if entry, ok := s.files.Near(parent).Holds(parent); ok && (p.All && (p.Tree || p.Access == program.Delete) || p.Tree && p.Access == program.Delete && s.empties(at.path)) {
			if entry.Path == parent {
				s.refuseFor(entry, "empty")
			} else if p.Unknown { // a glob's matches speak for themselves
				s.refuseFor(entry, verb(p))
			}
		}
		if refusal := s.files.CheckRemoval(c); refusal != nil && (paths.WithinFold(at.path, refusal.Entry.Path) || s.lstat(at.path) != nil) {
			s.refuseFor(refusal.Entry, verb(p))
		}
	}
	switch refusal := s.files.CheckInside(c); {
	case refusal == nil:
	case refusal.Entry.Kind == protected.Agent && s.standalone && !s.redirected:
		s.note(risky, "it changes "+protected.Agent.String())
	case s.atExec && refusal.Entry.Kind == protected.Git && !s.files.TakesHistory(c):
		// Only the supervisor knows which files a hook has made there itself.
	case c.Op == filepolicy.Delete && len(at.path) == len(refusal.Entry.Path):
		s.refuseFor(refusal.Entry, verb(p))
	case refusal.Want.Kind == vocab.WantGitHook && !p.Unknown && (s.part.denial == nil || s.part.hooks != nil):
		s.part.hooks = append(s.part.hooks, refusal.Blocked)
		s.refuse(SourceProtected, "it would "+verb(p)+" "+at.path+", and "+refusal.Reason, refusal.Hint)
	default:
		s.refuseFor(refusal.Entry, verb(p)+" "+at.path+" in")
	}
}

func (s step) refuseFor(entry protected.Entry, act string) {
	hint := [...]string{
		protected.Home:       "name what to remove; a folder named ~ is written ./~",
		protected.Project:    "name the files or folders to remove",
		protected.Git:        "use git commands to change the repository",
		protected.GitPointer: "use git commands to change the repository",
		protected.Settings:   "only a person may change guardrun's settings",
		protected.Own:        "only a person may change guardrun's settings",
		protected.Added:      "leave it as it is, or ask a person to change the protect setting",
		protected.Agent:      "ask the user to make the change, or make it with your file tool, which asks them",
	}[entry.Kind]
	if w, ok := s.files.Worktree(entry.Path); ok && w.Dir == entry.Path {
		hint = "it is a worktree of the project: use git worktree remove or git worktree move"
	}
	s.refuse(SourceProtected, "it would "+act+" "+entry.Kind.String()+" ("+entry.Path+")", hint)
}

// empties notes that a part removes a tree, and reports whether it has now
// removed all that is visible in the project or home folder. That is what
// rm -rf ./* looks like once a shell has expanded it.
func (s step) empties(path string) bool {
	dir := filepath.Dir(path)
	if dir != s.files.BaseOf(dir).Project && !slices.Contains(s.policy.Roots.Homes, dir) {
		return false
	}
	p := s.part
	if p.removed == nil {
		p.removed = map[string]bool{}
	}
	if p.removed[path] = true; len(p.removed) < 2 {
		return false
	}
	entries := s.visibleEntries(dir)
	return len(entries) >= 2 && len(p.removed) >= len(entries) && !slices.ContainsFunc(entries, func(entry string) bool { return !p.removed[entry] })
}

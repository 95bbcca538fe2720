package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/paths"
	"github.com/guardrun/guardrun/internal/program"
	"github.com/guardrun/guardrun/internal/shell"
	"github.com/guardrun/guardrun/protected"
)

// protect refuses a change that would harm a disk or a protected path.
func (s step) protect(p program.Path, at place) {
	guarded := &s.policy.Protected
	if p.Access < program.Delete && !p.Entry && !at.inProject() && s.isBlockDevice(at.path) {
		s.refuse(SourceBuiltin, "it would write to the block device "+at.path, "write to an image file instead")
	}
	if p.Access == program.Modify && p.Tree && (s.holdsHome(at.path) || p.All && s.holdsHome(filepath.Dir(at.path))) {
		s.refuse(SourceProtected, "it would change every file in your home folder ("+s.base.Home+")", "name the files to change")
	}
	if p.Access >= program.Delete {
		parent := filepath.Dir(at.path)
		if entry, ok := guarded.Holds(parent); ok && (p.All && (p.Tree || p.Access == program.Delete) || p.Tree && p.Access == program.Delete && s.empties(at.path)) {
			if entry.Path == parent {
				s.refuseFor(entry, "empty")
			} else if p.Unknown { // a glob's matches speak for themselves
				s.refuseFor(entry, verb(p))
			}
		}
		if entry, ok := guarded.Holds(at.path); ok && (entry.Kind <= protected.Project || paths.WithinFold(at.path, entry.Path) || s.lstat(entry.Path) != nil) {
			s.refuseFor(entry, verb(p))
		}
	}
	if entry, ok := guarded.Seals(at.path); ok && (entry.Kind != protected.Git || !s.ordinaryInGit(p, at.path, entry.Path)) {
		s.refuseFor(entry, verb(p)+" "+at.path+" in")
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
	}[entry.Kind]
	s.refuse(SourceProtected, "it would "+act+" "+entry.Kind.String()+" ("+entry.Path+")", hint)
}

// ordinaryInGit reports whether a change in a git directory is everyday work.
// Hooks and git's own scripts keep files there, so at execve only the deletion
// of history is refused, and the sandbox judges the rest call by call.
func (s step) ordinaryInGit(p program.Path, path, gitDir string) bool {
	name := filepath.ToSlash(paths.Below(path, gitDir))
	switch {
	case p.Access == program.Delete && strings.HasSuffix(name, ".lock") && !s.isDir(path):
		return true
	case s.atExec:
		return p.Access < program.Delete || !shell.Listed("objects refs HEAD packed-refs refs/heads refs/tags objects/pack", name)
	}
	return p.Access == program.Append && name == "info/exclude"
}

// empties notes that a part removes a tree, and reports whether it has now
// removed all that is visible in the project or home folder. That is what
// rm -rf ./* looks like once a shell has expanded it.
func (s step) empties(path string) bool {
	dir := filepath.Dir(path)
	if dir != s.base.Project && !slices.Contains(s.policy.Roots.Homes, dir) {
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

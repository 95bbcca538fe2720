package protected

import (
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/roots"
)

// WithWorktrees returns p with the project's worktrees protected as its folder is.
func (p Paths) WithWorktrees(project roots.Project) Paths {
	if len(project.Worktrees) == 0 {
		return p
	}
	var wanted []Entry
	for _, w := range project.Worktrees {
		wanted = append(wanted, Entry{w.Dir, Project}, Entry{filepath.Join(w.Dir, ".git"), GitPointer})
	}
	known := map[Entry]bool{}
	for _, entry := range p.Entries {
		if known[entry] = true; entry.Kind == Settings || entry.Kind == Added || entry.Kind == Agent {
			for _, path := range inWorktrees(project, []string{entry.Path}) {
				wanted = append(wanted, Entry{path, entry.Kind})
			}
		}
	}
	p.Entries = slices.Concat(p.Entries, slices.DeleteFunc(wanted, func(entry Entry) bool { return known[entry] }))
	return p
}

// inWorktrees returns the counterparts of those paths that lie in the project.
func inWorktrees(project roots.Project, list []string) (more []string) {
	for _, w := range project.Worktrees {
		for _, path := range list {
			if paths.Within(path, project.Dir) {
				more = append(more, filepath.Join(w.Dir, paths.Below(path, project.Dir)))
			}
		}
	}
	return more
}

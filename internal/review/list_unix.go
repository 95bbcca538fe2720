//go:build unix

package review

import (
	"cmp"
	"errors"
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal"
)

// Source is where sessions are read and undone from.
type Source struct {
	Journal journal.Journal                      // of the present project
	Open    func(project string) journal.Journal // that of another
	// Session is the person's own, and Decide records an undo in it and returns the id.
	Session string
	Decide  func(command string) string
}

// List returns the sessions of all projects, the latest last. The error is about
// what could not be read.
func (src Source) List() ([]Summary, error) {
	l := listing{}
	err := l.readTrails()
	kept, failed := src.Journal.Store.Sessions()
	err = errors.Join(err, failed)
	sums, opened, seen := map[string]*changeSum{}, map[string]bool{}, map[string]bool{}
	for _, session := range kept {
		for _, project := range session.Projects {
			if opened[project.Path] {
				continue
			}
			opened[project.Path] = true
			entries, failed := src.Open(project.Path).Entries("")
			err = errors.Join(err, failed)
			undone := replay(entries)
			for _, e := range entries {
				if seen[e.ID] || len(e.Undoes) > 0 { // a worktree shares entries with its project
					continue
				}
				if seen[e.ID] = true; sums[e.Session] == nil {
					sums[e.Session] = &changeSum{}
				}
				s := l.of(e.Session)
				s.Project = cmp.Or(s.Project, project.Path)
				sums[e.Session].add(s, project.Path, e, undone)
			}
		}
	}
	return l.sorted(), err
}

// A changeSum adds a session's entries, in order, to its summary.
type changeSum struct {
	changed          map[string]journal.Made // by project
	standing, undone bool
}

func (c *changeSum) add(s *Summary, project string, e journal.Entry, undone reverted) {
	if c.changed == nil {
		c.changed = map[string]journal.Made{}
	}
	if c.changed[project] == nil {
		c.changed[project] = journal.Made{}
	}
	made, changes := c.changed[project], slices.DeleteFunc(slices.Clone(e.Files), journal.Change.InGit)
	s.Files -= len(made)
	note := func(kinds ...journal.Kind) {
		for _, change := range changes {
			switch isMade, known := made[change.Path]; {
			case !slices.Contains(kinds, change.Kind):
			case change.Kind == journal.Deleted && isMade:
				delete(made, change.Path)
			case change.Kind == journal.Moved && change.Folder && holdsAny(made, change.Path): // its files count in its place
			case !known:
				made[change.Path] = change.Kind == journal.Created
			}
		}
	}
	note(journal.Deleted)
	made.Move(changes)
	note(journal.Moved, journal.Created, journal.Modified)
	s.Files += len(made)
	all, some := undone.of(e)
	c.standing, c.undone = c.standing || !all, c.undone || some
	s.addTime(e.At)
	s.Undone, s.PartlyUndone = !c.standing, c.standing && c.undone
}

func holdsAny(made journal.Made, dir string) bool {
	for path := range made {
		if paths.Within(path, dir) {
			return true
		}
	}
	return false
}

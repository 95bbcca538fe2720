//go:build unix

package review

import (
	"cmp"
	"errors"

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
	created          map[[2]string]bool // by project and path; false for a file that is older
	standing, undone bool
}

func (c *changeSum) add(s *Summary, project string, e journal.Entry, undone reverted) {
	if c.created == nil {
		c.created = map[[2]string]bool{}
	}
	for _, change := range e.Files {
		source := [2]string{project, cmp.Or(change.From, change.Path)}
		created, known := c.created[source]
		delete(c.created, source)
		if !change.InGit() && (!created || change.Kind != journal.Deleted) {
			c.created[[2]string{project, change.Path}] = created || !known && change.Kind == journal.Created
		}
	}
	all, some := undone.of(e)
	c.standing, c.undone = c.standing || !all, c.undone || some
	s.addTime(e.At)
	s.Files, s.Undone, s.PartlyUndone = len(c.created), !c.standing, c.standing && c.undone
}

package review

import (
	"cmp"
	"errors"
	"slices"

	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/roots"
)

// A listing gathers summaries by id.
type listing map[string]*Summary

func (l listing) of(id string) *Summary {
	if l[id] == nil {
		l[id] = &Summary{ID: id}
	}
	return l[id]
}

// readTrails adds every trail. A person's undo is no work of a session.
func (l listing) readTrails() (err error) {
	for r, failed := range audit.NewReader("").Next() {
		if failed != nil && !errors.Is(failed, audit.ErrDamaged) {
			err = errors.Join(err, failed)
		} else if failed == nil && r.Tool != audit.ToolUndo {
			l.of(r.Session).addRecord(r)
		}
	}
	return err
}

func (l listing) sorted() []Summary {
	var list []Summary
	for _, s := range l {
		s.findProject()
		list = append(list, *s)
	}
	slices.SortFunc(list, func(a, b Summary) int { return cmp.Or(a.Ended.Compare(b.Ended), cmp.Compare(b.ID, a.ID)) })
	return list
}

func (s *Summary) findProject() {
	if s.Project == "" && s.dir != "" {
		s.Project = roots.Find(s.dir).Dir
	}
}

//go:build unix

package plan

import (
	"slices"

	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// Net is what some rows come to for one path. It is a creation or a deletion if
// something is there only after or only before.
type Net struct {
	Path, From    string // From is where a moved one was
	Before, After bool
	Folder        bool
}

// Standing returns the rows of the work that no undo has taken back.
func Standing(c Choice) map[*manifest.Row]bool {
	rows := map[*manifest.Row]bool{}
	for _, s := range newHistory(c).slots {
		for _, c := range s.changes {
			rows[c.row] = rows[c.row] || c.entry.role == work && !c.cancelled
		}
	}
	return rows
}

// Sum adds up some rows of the entries. What is gone is named as it was before them.
func Sum(entries []*Entry, rows map[*manifest.Row]bool) (list []Net) {
	h := newHistory(Choice{Entries: entries})
	skipped := func(c *change) bool { return !rows[c.row] || !c.row.Differs() }
	var slots []*slot
	left, arrived := map[*object]*slot{}, map[*object]*slot{}
	for _, s := range h.slots {
		if s.changes = slices.DeleteFunc(s.changes, skipped); len(s.changes) == 0 {
			continue
		}
		slots = append(slots, s)
		was, is := s.ends()
		if was != is && was != nil && len(was.moves) > 0 {
			left[was] = s
		}
		if was != is && is != nil && len(is.moves) > 0 {
			arrived[is] = s
		}
	}
	for _, s := range slots {
		was, is := s.ends()
		if left[was] == s && arrived[was] != nil {
			was = nil
		}
		moved := arrived[is] == s && left[is] != nil
		replaced := was != nil && is != nil && !moved && was.isFolder() == is.isFolder()
		if was != nil && !replaced {
			list = append(list, Net{Path: s.origin(), Before: true, Folder: was.isFolder()})
		}
		if moved {
			list = append(list, Net{s.path(), left[is].origin(), true, true, is.isFolder()})
		} else if is != nil {
			list = append(list, Net{s.path(), "", replaced, true, is.isFolder()})
		}
	}
	return list
}

// ends returns what the slot held before its changes and after them.
func (s *slot) ends() (was, is *object) { return s.changes[0].was, s.changes[len(s.changes)-1].is }

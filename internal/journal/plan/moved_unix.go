//go:build unix

package plan

import (
	"cmp"
	"slices"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// firstMove returns the work's first move of a folder, or that of a folder around it if this came earlier.
func (o *object) firstMove(around *change) *change {
	i := slices.IndexFunc(o.moves, func(c *change) bool { return c.entry.role != other })
	if i < 0 || around != nil && around.row.At < o.moves[i].row.At {
		return around
	}
	return o.moves[i]
}

// list gives a folder a slot for each file that went with a move, since no row names
// these. It can only read the folder as it is now, and reports whether that has them all.
func (h *history) list(folder *object, move *change) (complete bool) {
	if folder.now == nil {
		return folder.names == 0 // the rows of its deletion name what it held
	}
	if folder.isReplaced() {
		return false
	}
	var cursor disk.Cursor
	defer cursor.Close()
	name, err := cursor.Name(folder.home.path())
	if err != nil {
		return false
	}
	changed := folder.now.Modified > move.row.At
	complete = folder.now.Modified <= folder.knownUntil(move)
	err = name.Each(func(inner disk.Name) error {
		switch {
		case folder.inner[inner.Base] != nil:
		case changed && mayBeLater(inner, move.row.At):
			complete = false
		default:
			h.lookAt(h.slotIn(folder, inner.Base), inner.Path)
		}
		return nil
	})
	return complete && err == nil
}

// isReplaced reports whether the folder on the disk is not the one that the rows have last seen.
func (o *object) isReplaced() bool {
	return o.last != nil && o.last.Inode != o.now.Inode && !slices.ContainsFunc(o.moves, func(c *change) bool { return c.row.After.Inode == o.now.Inode })
}

// knownUntil returns the end of the last entry that is known to have worked in a moved folder.
func (o *object) knownUntil(move *change) int64 {
	until := max(move.row.At, move.entry.Until)
	for _, s := range o.inner {
		for _, c := range s.changes {
			until = max(until, c.entry.Until)
		}
	}
	return until
}

// mayBeLater reports whether a file may have got its name after a time. A rename sets
// only the time of the inode, and a write sets both.
func mayBeLater(name disk.Name, at int64) bool {
	state, _ := name.Look()
	return cmp.Or(name.Born(), state.Changed) > at || state.Changed > at && state.Changed != state.Modified
}

// Moved is a folder's path before the work and after it.
type Moved struct{ From, To string }

// unlistedAt returns the moved folders that could not be listed in full, and that have to do with the paths.
func (w *Work) unlistedAt(wanted []string) (list []Moved) {
	for _, places := range w.unlisted {
		from, to := places[0], places[1]
		if from != "" && to != "" && (len(wanted) == 0 || withinAny(from, wanted) || withinAny(to, wanted) ||
			slices.ContainsFunc(wanted, func(path string) bool { return withinAny(path, places[:]) })) {
			list = append(list, Moved{from, to})
		}
	}
	slices.SortFunc(list, func(a, b Moved) int { return cmp.Compare(a.From, b.From) })
	return list
}

//go:build unix

package plan

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// read takes the rows of all entries, in the order of their times.
func (h *history) read() {
	type item struct {
		*reader
		index int
		at    int64
	}
	var items []item
	for _, e := range h.entries {
		r, at := h.newReader(e), int64(0)
		items = slices.Grow(items, len(e.Rows))
		for i := range e.Rows {
			at = max(at, e.Rows[i].At) // the clock may have been set back
			items = append(items, item{r, i, at})
		}
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.at, b.at) })
	for _, it := range items {
		row := &it.entry.Rows[it.index]
		switch row.Kind {
		case manifest.Change:
			it.change(row, it.index)
		case manifest.Move:
			it.move(row)
		case manifest.Release:
			it.slotAt(row.Path).holds.release(&row.After, row.At)
		case manifest.Untracked, manifest.Restored:
		}
	}
}

// A reader reads the rows of one entry.
type reader struct {
	*history
	entry *entry
	links map[disk.ID]*links
}

func (h *history) newReader(e *entry) *reader {
	r := &reader{history: h, entry: e, links: map[disk.ID]*links{}}
	e.met = make([]*object, len(e.Rows))
	for i := range e.Rows {
		row := &e.Rows[i]
		if row.Kind == manifest.Restored ||
			row.Kind == manifest.Change && row.Before.IsRegular() && !row.Rewrites() && manifest.SameContent(row.Before.State, row.After.State) {
			if from, to := h.first(row.After.Version), h.first(row.Before.Version); from != to {
				h.earlier[from] = to
			}
		}
	}
	r.findLinks()
	return r
}

// isInPlace reports whether a row is about one file. With an origin, After is a new
// one, even if it has been given the number of the one that it replaces.
func isInPlace(row *manifest.Row) bool {
	return row.Before.Type() == row.After.Type() && (row.Before.IsFolder() || row.Before.ID() == row.After.ID() && row.Origin.Entry == 0)
}

// slotAt returns the slot at path, after the rows that have been read. Folders
// on the way that no row has named are older.
func (h *history) slotAt(path string) (s *slot) {
	folder := h.top
	for name := range strings.SplitSeq(path[1:], "/") {
		if s != nil {
			folder = h.occupant(s, disk.Folder)
		}
		s = h.slotIn(folder, name)
	}
	return s
}

// occupant returns the object of a kind that is known to be in s.
func (h *history) occupant(s *slot, kind uint32) *object {
	if s.holds == nil || s.holds.kind != kind {
		s.hold(nil)
		s.hold(h.successor(s, kind))
	}
	return s.holds
}

// successor returns the object that a new file in an empty slot counts as: the
// one that was removed from there, if nothing else can still be that one.
func (h *history) successor(s *slot, kind uint32) *object {
	if o := s.vacated; o != nil && o.kind == kind && o.names == 0 && o.home == s && !o.linked {
		return o
	}
	return h.newObject(kind)
}

func (s *slot) hold(o *object) {
	if s.holds == o {
		return
	}
	if s.holds != nil {
		s.holds.names--
		s.vacated = s.holds
	}
	if s.holds = o; o != nil {
		o.enter(s)
		o.names, o.home, o.linked, o.lingers = o.names+1, s, o.linked || o.names > 0, false
	}
}

func (h *history) see(o *object, state *disk.State) {
	if o.last = state; !o.isFolder() {
		h.inodes[state.ID()], o.linked = o, o.linked || state.Links > 1
	}
}

// find returns the object that a row met in s.
func (r *reader) find(s *slot, state *disk.State) (o *object) {
	l := r.linksOf(state)
	if l != nil && l.before != nil && l.after != nil && l.after == s.holds && l.after.kind == state.Type() {
		o = l.after // the command made this link, and its row may come after the file's deletion
	} else if l != nil && l.before != nil && l.before.kind == state.Type() {
		o = l.before
	} else if o = cmp.Or(r.byInode(state), r.byBirth(s, state)); o == nil || r.leftElsewhere(o, s) {
		if o = r.occupant(s, state.Type()); o.differsByLinks(state) {
			o = r.newObject(o.kind)
		}
	} else if !o.linked && state.Links == 1 && o.home != s && o.home.holds == o {
		o.home.hold(nil) // someone else has moved it here
	}
	o.linked = o.linked || l != nil // the row may show it before the command linked it
	if s.hold(o); o.last == nil || len(o.changes) == 0 || o.changes[len(o.changes)-1].entry != r.entry {
		r.see(o, state)
	}
	return o
}

// leftElsewhere reports whether the entry has left a file under its only name, and
// that is not s. A row that starts from it in s then shows an earlier time.
func (r *reader) leftElsewhere(o *object, s *slot) bool {
	return !o.linked && o.home != s && o.home.holds == o && o.leftBy(r.entry) != nil
}

func (r *reader) move(row *manifest.Row) {
	from := r.slotAt(row.From)
	o := r.find(from, &row.Before.State)
	from.hold(nil)
	to := r.slotAt(row.Path)
	to.hold(o)
	leave := &change{entry: r.entry, row: row, slot: from, was: o, before: &row.Before}
	from.changes, o.moves = append(from.changes, leave), append(o.moves, leave)
	to.changes = append(to.changes, &change{entry: r.entry, row: row, slot: to, is: o, after: &row.After})
}

func (r *reader) change(row *manifest.Row, index int) {
	s := r.slotAt(row.Path)
	c := &change{entry: r.entry, row: row, index: index, slot: s}
	if row.Before.Exists() {
		c.was, c.before = r.find(s, &row.Before.State), &row.Before
		if l := r.linksOf(&row.Before.State); l != nil && (l.before == nil || l.after != c.was) {
			if l.before = c.was; l.inPlace {
				l.after = c.was
			}
		}
	}
	isNew := false
	if isInPlace(row) {
		c.is = c.was
	} else {
		r.remove(c)
		if row.After.Exists() {
			c.is, isNew = r.create(c)
			s.hold(c.is)
		}
	}
	s.changes, r.entry.met[index] = append(s.changes, c), c.was
	if c.was != nil && c.was != c.is {
		gone := change{entry: r.entry, row: row, index: index, slot: s, was: c.was, before: c.before}
		if c.was.names > 0 || c.was.lingers {
			gone.is, gone.after = c.was, cmp.Or(c.was.leftBy(r.entry), c.before)
		}
		c.was.changes = append(c.was.changes, &gone)
	}
	if c.is == nil {
		return
	}
	c.after = &row.After
	own := &change{entry: r.entry, row: row, index: index, slot: s, is: c.is, after: c.after}
	if row.Open {
		own.end = math.MaxInt64
	}
	if c.was == c.is {
		own.was, own.before = c.was, c.before
	} else if left := c.is.leftBy(r.entry); !isNew && left != nil && left.Changed < c.after.Changed && left.Modified <= c.after.Modified {
		own.was, own.before = c.is, left // the command went on with the file under its new link
	}
	if own.before != nil || isNew {
		c.is.changes = append(c.is.changes, own)
	}
	c.is.unsteady = c.is.unsteady || row.Before.Version == row.After.Version && row.After.Mode&0o400 != 0 && row.Rewrites()
	r.see(c.is, &row.After.State)
}

// leftBy returns the object's state after its latest change, if that is the entry's.
func (o *object) leftBy(e *entry) *manifest.Side {
	if n := len(o.changes); n > 0 && o.changes[n-1].entry == e {
		return o.changes[n-1].after
	}
	return nil
}

// remove empties the change's slot.
func (r *reader) remove(c *change) {
	if c.slot.hold(nil); c.was == nil || c.was.names > 0 {
		return
	}
	l := r.linksOf(&c.before.State)
	if c.was.lingers = l != nil && (l.inPlace || l.first.Links > l.removed); !c.was.lingers {
		c.was.release(c.before, c.row.At)
	}
}

// release ends the changes that a job kept open. Until then, all was their work.
func (o *object) release(left *manifest.Side, at int64) {
	for i := 0; o != nil && i < len(o.changes); i++ {
		if c := o.changes[i]; c.end == math.MaxInt64 {
			c.after, c.end, o.last = &manifest.Side{State: left.State}, at, &left.State
		}
	}
}

// create returns the object to which a row gave a name, and whether the row also
// gave it its content.
func (r *reader) create(c *change) (o *object, isNew bool) {
	s, row, state := c.slot, c.row, &c.row.After.State
	l := cmp.Or(r.linksOf(state), &links{made: 1})
	defer func() { l.after = o }()
	if l.after != nil && l.after.names > 0 && l.after.kind == state.Type() {
		return l.after, false
	}
	isOlder := l.first != nil && slices.Contains(l.versions, state.Version) && (l.inPlace || manifest.SameContent(l.first.State, *state))
	if isOlder && (l.before == nil || l.before.names > 0 || l.before.lingers) {
		if l.before = cmp.Or(l.before, r.byInode(&l.first.State)); l.before == nil {
			l.before = r.newObject(state.Type())
		}
		return l.before, false
	}
	if o = r.byInode(state); o != nil && state.Links > 1 {
		return o, false
	}
	isNew = state.IsFolder() || state.Links <= l.made
	if o = r.revived(row.Origin); o != nil && o.names == 0 && o.kind == state.Type() && (isNew || o.lingers && o.last.ID() == state.ID()) {
		if isNew && o.lingers && o != c.was { // its other names were not found, so an earlier row was its end
			last := o.changes[len(o.changes)-1]
			last.is, last.after = nil, nil
		}
		return o, isNew
	}
	if state.IsFolder() && row.Origin.Entry != 0 || !state.IsFolder() && state.Links > 1 {
		return r.newObject(state.Type()), isNew
	}
	return r.successor(s, state.Type()), true
}

// revived returns the object that an undo says it has brought back, or nil.
func (h *history) revived(origin manifest.Origin) *object {
	if e := h.byTime[origin.Entry]; e != nil && uint(origin.Row) < uint(len(e.met)) {
		return e.met[origin.Row]
	}
	return nil
}

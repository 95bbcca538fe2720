//go:build unix

package plan

import (
	"slices"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// links is what an entry says of an inode with several names. Its number may
// stand for one file before the command and for another after it.
type links struct {
	before, after *object
	first         *manifest.Side // the earliest Before
	inPlace       bool           // the two are the same file
	versions      []disk.Version // that it has had
	removed, made uint64         // names
}

// findLinks notes what the entry says of each inode with several names.
func (r *reader) findLinks() {
	rows := r.entry.Rows
	for i := range rows {
		for _, side := range []*manifest.Side{&rows[i].Before, &rows[i].After} {
			if rows[i].Kind == manifest.Change && side.Links > 1 && !side.IsFolder() {
				r.links[side.ID()] = &links{}
			}
		}
	}
	for i := 0; len(r.links) > 0 && i < len(rows); i++ {
		r.count(&rows[i])
	}
}

func (r *reader) linksOf(state *disk.State) *links {
	if state.IsFolder() {
		return nil
	}
	return r.links[state.ID()]
}

func (r *reader) count(row *manifest.Row) {
	if row.Kind != manifest.Change {
		return
	}
	if l := r.linksOf(&row.Before.State); l != nil {
		if l.first == nil {
			l.first, l.versions = &row.Before, []disk.Version{row.Before.Version}
		}
		if !slices.Contains(l.versions, row.Before.Version) {
			delete(r.links, row.Before.ID()) // someone else may have reused the number
			return
		}
		if isInPlace(row) {
			l.inPlace, l.versions = true, append(l.versions, row.After.Version)
			return
		}
		l.removed++
	}
	if l := r.linksOf(&row.After.State); l != nil {
		l.made++
	}
}

// differsByLinks reports whether a file in the object's place cannot be a later
// version of it, because one of the two lives on under another name. An overlay
// gives a file a new number when it is first changed, and keeps its time.
func (o *object) differsByLinks(state *disk.State) bool {
	return !o.isFolder() && o.last != nil && o.last.Inode != state.Inode && max(o.last.Links, state.Links) > 1 &&
		(o.last.Size != state.Size || o.last.Modified != state.Modified)
}

// byInode returns the known file that has this state under any name, or nil.
func (r *reader) byInode(state *disk.State) *object {
	h := r.history
	o := h.inodes[state.ID()]
	if o != nil && o.kind == state.Type() && o.last.ID() == state.ID() && (o.names > 0 || o.lingers) &&
		(h.first(o.last.Version) == h.first(state.Version) && (o.last.Sum == state.Sum || o.last.Sum == "" || state.Sum == "") ||
			o.lingers && o.changes[len(o.changes)-1].entry != r.entry && o.claim(state)) {
		return o
	}
	return nil
}

// byBirth returns the known file that a row has met under another link, after someone
// else changed it. The disk must show that its number has not been used again.
func (h *history) byBirth(s *slot, state *disk.State) *object {
	o := h.inodes[state.ID()]
	if o == nil || state.Links < 2 || o.kind != state.Type() || o.home == s || o.names == 0 || len(o.changes) == 0 {
		return nil
	}
	for _, link := range []*slot{o.home, s} {
		if name, err := h.cursor.Name(link.path()); err == nil {
			if file := name.Identify(); file.ID == state.ID() && file.Born != 0 && file.Born <= o.changes[len(o.changes)-1].until() {
				return o
			}
		}
	}
	return nil
}

// claim reports whether a file that has lost its known names was written by the
// command that removed them, through a descriptor. That is then part of its change.
func (o *object) claim(state *disk.State) bool {
	if !o.lingers {
		return false
	}
	c := o.changes[len(o.changes)-1]
	if state.Modified < c.entry.At-tick || state.Modified > c.entry.Until {
		return false
	}
	c.after = &manifest.Side{State: *state}
	return true
}

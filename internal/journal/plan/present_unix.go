//go:build unix

package plan

import (
	"math"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// look finds out what is in the folder's slots now.
func (h *history) look(folder *object, path string) {
	for _, s := range folder.content() {
		h.lookAt(s, disk.Join(path, s.name))
	}
}

func (h *history) lookAt(s *slot, path string) {
	state, _ := h.cursor.Look(path)
	if !state.Exists() {
		return
	}
	o := h.recognize(s, &state)
	if o.last != nil && !o.linked && len(o.moves) == 0 && state.IsRegular() && state.Version == o.last.Version && state.SameAccess(*o.last) && state.Mode&0o400 != 0 {
		// A program can set the time of a file, but not that of its inode. To read a
		// file that shuts its owner out sets that too.
		o.touched = o.last.Changed != 0 && state.Changed != o.last.Changed
	}
	for _, c := range o.changes {
		if c.end == math.MaxInt64 { // a job still has it open
			c.after = &manifest.Side{State: state}
		}
	}
	if o.put(s, &state); len(o.inner) == 0 {
		return
	}
	if state.Perm()&0o500 != 0o500 && withinAny(path, h.roots) {
		// A command may have shut itself out of a folder that it has changed.
		var own disk.Cursor
		defer own.Close()
		if name, err := own.Name(path); err == nil {
			defer name.Admit(state)()
		}
	}
	h.look(o, path)
}

func (o *object) put(s *slot, state *disk.State) {
	o.enter(s)
	s.now, s.want, o.now, o.home = o, o, state, s
}

// recognize returns the object that the file in s is.
func (h *history) recognize(s *slot, state *disk.State) *object {
	free := func(o *object) bool {
		return o != nil && o.kind == state.Type() && (o.now == nil || !o.isFolder() && o.now.ID() == state.ID())
	}
	switch o := s.vacated; {
	case free(s.holds) && !s.holds.differsByLinks(state):
		return s.holds
	case free(o) && o.last != nil && o.last.Inode == state.Inode && o.names > 0 && (o.isFolder() || o.last.Version == state.Version) && !h.isAt(o.home, state.Type()):
		return o // someone has moved it back
	case free(o) && o.names == 0 && o.home == s && !o.differsByLinks(state):
		return o
	}
	return h.newObject(state.Type())
}

func (h *history) isAt(s *slot, kind uint32) bool {
	var cursor disk.Cursor
	defer cursor.Close()
	state, _ := cursor.Look(s.path())
	return state.Type() == kind
}

// slotBelow returns the slot at a relative path, which the rows need not have
// named. If a folder on the way is missing, missing is asked for one.
func (h *history) slotBelow(folder *object, path string, missing func(*slot) *object) (s *slot) {
	for name := range strings.SplitSeq(path, "/") {
		if s != nil {
			if folder = s.want; !folder.isFolder() {
				folder = missing(s)
			}
		}
		if folder == nil {
			return nil
		}
		known := folder.inner[name] != nil
		if s = h.slotIn(folder, name); !known && folder.now != nil {
			h.lookAt(s, s.path())
		}
	}
	return s
}

// findStrays searches the roots for chosen objects that are not under the names which
// the rows know: one that had further links, and a new one that someone may have moved.
func (h *history) findStrays() {
	wanted := map[disk.ID]*object{}
	for _, o := range h.objects {
		if o.now == nil && slices.ContainsFunc(o.slots, func(s *slot) bool { return s.chosen }) &&
			(o.lingers || o.names > 0 && (o.kind == disk.Regular || o.isFolder()) && !o.linked && o.isMadeByWork() && h.repositoryOf(o.home.folder) == nil) {
			wanted[o.last.ID()] = o
		}
	}
	search(h.roots, func(name disk.Name, state disk.State) bool {
		switch o := wanted[state.ID()]; {
		case o == nil || o.kind != state.Type():
		case o.lingers && h.adopt(o, name, &state):
			delete(wanted, state.ID())
		case !o.lingers && (state.Version == o.last.Version || name.Born() != 0 && name.Born() <= o.last.Modified):
			o.movedTo = name.Path
			delete(wanted, state.ID())
		}
		return len(wanted) > 0 && name.Path != h.store
	})
}

// search visits what lies at and below some paths. It enters a folder if visit returns true.
func search(tops []string, visit func(disk.Name, disk.State) bool) {
	var walk func(disk.Name) error
	walk = func(name disk.Name) error {
		if state, _ := name.Look(); visit(name, state) && state.IsFolder() {
			defer name.Admit(state)()
			_ = name.Each(walk)
		}
		return nil
	}
	var cursor disk.Cursor
	defer cursor.Close()
	for _, path := range tops {
		if name, err := cursor.Name(path); err == nil {
			_ = walk(name)
		}
	}
}

// adopt makes the file at name the object, unless its inode's number has gone to a new file.
func (h *history) adopt(o *object, name disk.Name, state *disk.State) bool {
	last := o.changes[len(o.changes)-1]
	if born := name.Born(); h.first(state.Version) != h.first(o.last.Version) && (born == 0 || born > last.row.At) {
		return false
	}
	s := h.slotBelow(h.top, name.Path[1:], func(*slot) *object { return nil })
	if s == nil || s.now == nil || s.chosen && s.now == s.holds {
		return false
	}
	if s.now.now = nil; state.Version != o.last.Version {
		o.claim(state)
	}
	o.put(s, state)
	return true
}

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

// findOtherLinks finds a name for each chosen file that has lost those which the
// rows know, but had more. Only for hard links does an undo search the roots.
func (h *history) findOtherLinks() {
	wanted := map[disk.ID]*object{}
	for _, o := range h.objects {
		if o.lingers && o.now == nil && slices.ContainsFunc(o.slots, func(s *slot) bool { return s.chosen }) {
			wanted[o.last.ID()] = o
		}
	}
	var search func(disk.Name) error
	search = func(name disk.Name) error {
		if len(wanted) == 0 || withinAny(h.entries[0].Ref.Dir, []string{name.Path}) && h.isStore(name.Path) {
			return nil
		}
		state, _ := name.Look()
		if state.IsFolder() {
			defer name.Admit(state)()
			_ = name.Each(search)
		} else if o := wanted[state.ID()]; o != nil && h.adopt(o, name, &state) {
			delete(wanted, state.ID())
		}
		return nil
	}
	var cursor disk.Cursor
	defer cursor.Close()
	for _, root := range h.roots {
		if name, err := cursor.Name(root); err == nil {
			_ = search(name)
		}
	}
}

// isStore reports whether a folder above an entry's is the store itself.
func (h *history) isStore(dir string) bool {
	return strings.Count(h.entries[0].Ref.Dir[len(dir):], "/") <= 2
}

// adopt makes the file at name the object, unless its inode's number has gone to a new file.
func (h *history) adopt(o *object, name disk.Name, state *disk.State) bool {
	last := o.changes[len(o.changes)-1]
	if born := name.Born(); o.kind != state.Type() || h.first(state.Version) != h.first(o.last.Version) && (born == 0 || born > last.row.At) {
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

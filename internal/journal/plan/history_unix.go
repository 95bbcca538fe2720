//go:build unix

package plan

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// A role says what an entry is to the undo.
type role byte

const (
	other    role = iota
	work          // it was chosen
	follower      // it is an undo or a redo of chosen entries only
)

type entry struct {
	*Entry
	role     role
	undoneBy []*entry
	wholly   *entry    // the latest undo that took back all of it, unless all of that has been redone
	reverts  bool      // it is a follower that takes work back, and does not redo it
	met      []*object // by row, the one that its Before shows
}

// A slot is a name in a folder, wherever the folder goes.
type slot struct {
	folder  *object
	name    string
	changes []*change

	holds     *object // after the rows that have been read
	vacated   *object // the last one that was removed from it
	now, want *object // on the disk, and after the undo

	chosen bool
	byGit  bool // gitplan decides about it
	left   bool // it is chosen, but cannot go back
	clear  bool // the folder in it goes with all that it holds
}

// An object is a file or a folder. A file that takes another's name by
// replacing it, as editors save, is the same object with a new content.
type object struct {
	changes []*change
	moves   []*change
	slots   []*slot          // all that have held it
	inner   map[string]*slot // of a folder

	last    *disk.State // the latest look at it in a row
	home    *slot       // where it is now, or was last
	now     *disk.State // nil if it is not on the disk
	movedTo string      // where someone has taken it, if the work made it and it is not on the disk
	want    *Content    // nil if it stays as it is
	access  *disk.State // has the mode and owner that go with want

	kind     uint32
	names    int32 // slots that hold it after the rows that have been read
	linked   bool  // it has had several names
	lingers  bool  // its last known name went while it had others
	unsteady bool  // its size and time have been seen to stay while its content changed
	touched  bool  // its inode has changed since the last row, although its size and time have not
	replace  bool  // its content comes back in a new file
}

// A change is what one entry did to a slot or to an object.
type change struct {
	entry         *entry
	slot          *slot
	was, is       *object
	row           *manifest.Row
	index         int            // of the row
	before, after *manifest.Side // nil for nothing
	end           int64          // when a job let go of the file, if one kept it open
	cancelled     bool           // an undo has taken it back
}

// A history is all that is known of the paths that some entries name.
type history struct {
	entries []*entry
	byTime  map[int64]*entry
	roots   []string
	store   string
	top     *object
	slots   []*slot
	objects []*object
	inodes  map[disk.ID]*object
	earlier map[disk.Version]disk.Version // versions with the same content
	cursor  disk.Cursor

	repositories map[*object]*object // the git directory of each folder that has been asked about
	surveyed     map[string]bool     // the paths that were git directories when an entry ended
}

func newHistory(c Choice) *history {
	h := &history{
		top:    &object{kind: disk.Folder, now: &disk.State{Mode: disk.Folder | 0o755}},
		byTime: map[int64]*entry{}, inodes: map[disk.ID]*object{}, earlier: map[disk.Version]disk.Version{},
		repositories: map[*object]*object{}, surveyed: map[string]bool{}, store: c.Store,
	}
	h.cast(c)
	h.read()
	h.cursor.Close()
	for _, o := range h.objects {
		markCancelled(o.changes)
	}
	for _, s := range h.slots {
		markCancelled(s.changes)
	}
	h.inodes = nil
	return h
}

// cast gives each entry its role.
func (h *history) cast(c Choice) {
	byID, chosen, roots := map[string]*entry{}, map[*Entry]bool{}, map[string]bool{}
	for _, e := range c.Work {
		chosen[e] = true
	}
	for _, stored := range c.Entries {
		e := &entry{Entry: stored}
		follows := len(e.Undoes) > 0 && !e.Ref.Open
		partly := map[string]bool{}
		for _, id := range e.Partly {
			partly[id] = true
		}
		for _, id := range e.Undoes {
			target := byID[id]
			if follows = follows && target != nil && target.role != other; target != nil && e.Finished {
				if target.undoneBy = append(target.undoneBy, e); !e.Undone && !partly[id] {
					target.wholly = e
				}
			}
		}
		if chosen[stored] {
			e.role = work
		} else if follows {
			e.role, e.reverts = follower, !byID[e.Undoes[len(e.Undoes)-1]].reverts // the oldest is one that it chose
		}
		for _, root := range e.Roots {
			roots[root] = roots[root] || e.role != other
		}
		for dir := range e.Surveys {
			h.surveyed[dir] = true
		}
		byID[e.Ref.ID], h.byTime[e.At], h.entries = e, e, append(h.entries, e)
	}
	maps.DeleteFunc(roots, func(_ string, used bool) bool { return !used })
	h.roots = slices.Sorted(maps.Keys(roots))
}

// first returns the version in which a content first appeared.
func (h *history) first(version disk.Version) disk.Version {
	earlier, ok := h.earlier[version]
	if ok {
		h.earlier[version] = h.first(earlier)
		return h.earlier[version]
	}
	return version
}

// markCancelled marks the changes for which the last word is an undo, and not the redo of one.
func markCancelled(changes []*change) {
	var stands, redone map[*entry]int // by undo, the place of its change or of its redo's, from 1
	for i, c := range slices.Backward(changes) {
		off, on := 0, 0
		for _, undo := range c.entry.undoneBy {
			off, on = max(off, stands[undo]), max(on, redone[undo])
		}
		if c.cancelled = c.entry.Undone || off > 0 && off >= on || on == 0 && c.isUndoneSilently(); !c.isUndo() {
			continue
		}
		if stands == nil {
			stands, redone = map[*entry]int{}, map[*entry]int{}
		}
		if c.cancelled {
			redone[c.entry] = off
		} else {
			stands[c.entry] = i + 1
		}
	}
}

// isUndoneSilently is for a change of which an undo's rows say nothing. The undo has
// taken it back all the same if it took the whole entry, as when a later entry
// had removed a new file. That holds until the file's part of the undo is redone.
func (c *change) isUndoneSilently() bool {
	isRedone := func(o *object) bool {
		return o != nil && slices.ContainsFunc(o.changes, func(step *change) bool { return step.entry == c.entry.wholly && step.cancelled })
	}
	return c.entry.wholly != nil && !c.isUndo() && !isRedone(c.was) && !isRedone(c.is)
}

func (h *history) newObject(kind uint32) *object {
	o := &object{kind: kind}
	h.objects = append(h.objects, o)
	return o
}

func (h *history) slotIn(folder *object, name string) *slot {
	s := folder.inner[name]
	if s == nil {
		if folder.inner == nil {
			folder.inner = map[string]*slot{}
		}
		s = &slot{folder: folder, name: name}
		folder.inner[name], h.slots = s, append(h.slots, s)
	}
	return s
}

func (o *object) isFolder() bool { return o != nil && o.kind == disk.Folder }

// enter notes that s holds the object at some time.
func (o *object) enter(s *slot) {
	if o.home != s && !slices.Contains(o.slots, s) {
		o.slots = append(o.slots, s)
	}
}

// content returns a folder's slots by name.
func (o *object) content() []*slot {
	return slices.SortedFunc(maps.Values(o.inner), func(a, b *slot) int { return strings.Compare(a.name, b.name) })
}

// path returns where the slot is now. In a folder that is gone, it is where that was last.
func (s *slot) path() string { return s.pathBy(func(o *object) *slot { return o.home }) }

// origin returns where the slot was before any row moved a folder around it.
func (s *slot) origin() string {
	return s.pathBy(func(o *object) *slot {
		if len(o.slots) == 0 {
			return nil
		}
		return o.slots[0]
	})
}

// pathBy returns the slot's path if each folder lies where place says.
func (s *slot) pathBy(place func(*object) *slot) string {
	const maxDepth = 4096 // the last places of folders that are gone can form a loop
	names := make([]string, 0, 16)
	for ; s != nil && len(names) < maxDepth; s = place(s.folder) {
		names = append(names, s.name)
	}
	names = append(names, "")
	slices.Reverse(names)
	return strings.Join(names, "/")
}

// inEffect reports whether the change is chosen work that still stands. What a
// killed undo did is taken back with it.
func (c *change) inEffect() bool {
	return !c.cancelled && (c.entry.role == work || c.entry.role == follower && !c.entry.Finished)
}

// isOthers reports whether the change is a command's that is not chosen, and still stands.
func (c *change) isOthers() bool {
	return !c.cancelled && c.entry.role == other && !c.isUndo() && c.row.Differs()
}

// tick is that of the file clock, at its slowest.
const tick = int64(20 * time.Millisecond)

// until returns the time after which the entry did not touch the file.
func (c *change) until() int64 {
	switch {
	case c.end != 0:
		return c.end
	case c.after == nil:
		return c.row.At
	}
	return min(c.entry.Until, c.after.Changed+tick)
}

func (c *change) isUndo() bool { return len(c.entry.Undoes) > 0 }

func (c *change) isMove() bool { return c.row.Kind == manifest.Move }

func (c *change) verb() string {
	switch {
	case c.isMove() && c.after == nil:
		return "moved " + c.row.From + " to " + c.row.Path
	case c.after == nil:
		return "deleted it"
	case c.before == nil:
		return "put another in its place"
	case c.was != c.is:
		return "replaced it"
	}
	return "changed it"
}

func withinAny(path string, list []string) bool {
	return slices.ContainsFunc(list, func(dir string) bool { return paths.Within(path, dir) })
}

//go:build unix

package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/gitplan"
)

// Side is a file before or after the work. Without a Path there is none.
type Side struct {
	Path string
	file *object
}

// Delta is what the work did to one file.
type Delta struct{ Before, After Side }

// Name returns the path under which the delta is listed.
func (d Delta) Name() string { return cmp.Or(d.After.Path, d.Before.Path) }

// Work is what some entries did, without anybody else's changes.
type Work struct {
	Deltas       []Delta             // by name; those in git directories are left out
	Repositories map[string][]string // what happened in each git directory, in words
	Unlisted     []Moved             // folders that have changed since, so that Deltas may lack some of their files
	Stands       bool                // some of it has not been undone

	h        *history
	until    int64                 // when the last chosen change began
	unlisted map[*object][2]string // each one's paths before the work and after it
}

// Show returns what the chosen work did, whatever has happened since.
func Show(c Choice) *Work {
	undone := len(c.Work) == 1 && c.Work[0].Undone
	if undone {
		c = c.asDone()
	}
	h := newHistory(c)
	defer h.cursor.Close()
	h.look(h.top, "/")
	w := &Work{h: h, Repositories: map[string][]string{}, unlisted: map[*object][2]string{}}
	wanted := c.Paths
	w.Stands = c.Work[0].Dropped || c.Work[0].Gap
	for _, s := range h.slots {
		for _, c := range s.changes {
			if c.entry.role == work {
				w.until = max(w.until, c.row.At)
				w.Stands = w.Stands || !undone && !c.cancelled && (len(wanted) == 0 || c.names(wanted) || h.carriedOff(c, wanted))
			}
		}
	}
	for dir, slots := range h.byRepository() {
		if slices.ContainsFunc(slots, func(s *slot) bool {
			return slices.ContainsFunc(s.changes, (*change).inEffect) && (len(c.Paths) == 0 || withinAny(s.path(), c.Paths))
		}) {
			entries, _ := h.gitWork(dir, slots)
			w.Repositories[dir.home.path()] = gitplan.Describe(dir.home.path(), entries)
		}
	}
	w.Deltas, h.objects = make([]Delta, 0, len(h.slots)), nil
	w.compare("/", [2]*object{h.top, h.top}, [2]*change{})
	w.Unlisted = w.unlistedAt(wanted)
	w.pairMoves()
	w.Deltas = slices.DeleteFunc(w.Deltas, func(d Delta) bool {
		return len(c.Paths) > 0 && !withinAny(d.Before.Path, c.Paths) && !withinAny(d.After.Path, c.Paths)
	})
	slices.SortStableFunc(w.Deltas, func(a, b Delta) int { return strings.Compare(a.Name(), b.Name()) })
	return w
}

// asDone returns the choice of one entry with every undo taken for a command.
func (c Choice) asDone() Choice {
	plain := Choice{Paths: c.Paths}
	for _, e := range c.Entries {
		copied := *e
		copied.Undone, copied.Undoes = false, nil
		if plain.Entries = append(plain.Entries, &copied); e == c.Work[0] {
			plain.Work = []*Entry{&copied}
		}
	}
	return plain
}

// firstLater returns the first change after the work, or nil.
func (w *Work) firstLater(changes []*change) *change {
	if i := slices.IndexFunc(changes, func(c *change) bool { return c.row.At > w.until }); i >= 0 {
		return changes[i]
	}
	return nil
}

// held returns what the slot held before the work and after it.
func (w *Work) held(s *slot) [2]*object {
	if s == nil {
		return [2]*object{}
	}
	if list := s.runs(s.changes); len(list) > 0 {
		return [2]*object{list[0].first.was, list[len(list)-1].last.is}
	}
	o := cmp.Or(s.holds, s.now)
	if c := w.firstLater(s.changes); c != nil {
		o = c.was
	} else if len(s.changes) > 0 {
		o = s.changes[len(s.changes)-1].is
	}
	return [2]*object{o, o}
}

// compare lists the differences between the folders that were at a path before
// the work and after it. moves are those that carried each of them along, or nil.
func (w *Work) compare(dir string, folders [2]*object, moves [2]*change) {
	names, differ := map[string]bool{}, folders[0] != folders[1]
	for i, folder := range folders {
		if !folder.isFolder() || w.h.repositoryOf(folder) != nil {
			folders[i] = &object{}
			continue
		}
		moves[i] = folder.firstMove(moves[i])
		if differ && moves[i] != nil && (len(folder.changes) == 0 || folder.changes[0].before != nil) && !w.h.list(folder, moves[i]) {
			places := w.unlisted[folder]
			places[i] = dir
			w.unlisted[folder] = places
		}
		for name := range folder.inner {
			names[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		path, slots := disk.Join(dir, name), [2]*slot{folders[0].inner[name], folders[1].inner[name]}
		if s := cmp.Or(slots[0], slots[1]); len(s.changes) > 0 && s.changes[0].row.Path == path {
			path = s.changes[0].row.Path // to hold one copy of it
		}
		held := [2]*object{w.held(slots[0])[0], w.held(slots[1])[1]}
		var sides [2]Side
		for i, o := range held {
			if o != nil && !o.isFolder() {
				sides[i] = Side{path, o}
			}
		}
		if sides[0].file != sides[1].file || sides[0].file != nil && slices.ContainsFunc(held[0].changes, (*change).inEffect) {
			w.Deltas = append(w.Deltas, Delta{sides[0], sides[1]})
		}
		if held[0].isFolder() || held[1].isFolder() {
			w.compare(path, held, moves)
		}
	}
}

// pairMoves makes one delta of a regular file's deletion and its creation elsewhere.
func (w *Work) pairMoves() {
	deleted := map[*object]int{}
	for i, d := range w.Deltas {
		if d.After.file == nil && d.Before.file.kind == disk.Regular {
			deleted[d.Before.file] = i
		}
	}
	for i, d := range w.Deltas {
		if from, ok := deleted[d.After.file]; ok && d.Before.file == nil {
			w.Deltas[i].Before, w.Deltas[from] = w.Deltas[from].Before, Delta{}
			delete(deleted, d.After.file)
		}
	}
	w.Deltas = slices.DeleteFunc(w.Deltas, func(d Delta) bool { return d.Name() == "" })
}

// Paths returns every path by which the side's file is known.
func (s Side) Paths() (list []string) {
	if s.file != nil {
		for _, known := range s.file.slots {
			list = append(list, known.path())
		}
		list = append(list, s.Path)
	}
	return list
}

// Edits returns the contents between which the delta leads, as one pair. Where
// someone else's edit between two steps cannot be left out, there is a pair for each.
func (w *Work) Edits(d Delta) [][2]Content {
	before, after := w.edits(d.Before.file), w.edits(d.After.file)
	if d.Before.file == d.After.file {
		return before
	}
	return [][2]Content{{before[0][0], after[len(after)-1][1]}}
}

func (w *Work) edits(o *object) (pairs [][2]Content) {
	if o == nil {
		return [][2]Content{{}}
	}
	for _, r := range contentRuns(o, o.present(), w.h.same) {
		before, after := r.first.old(), r.last.new()
		if n := len(pairs) - 1; n >= 0 && (w.h.same(before, after) || w.h.mergeBack(&pairs[n][1], after, before)) {
			if after.Exists() && pairs[n][1].Exists() && !sameAccess(before, after) {
				state := *pairs[n][1].State
				state.Mode = after.Mode
				pairs[n][1].State = &state
			}
		} else {
			pairs = append(pairs, [2]Content{before, after})
		}
	}
	if len(pairs) > 0 {
		return pairs
	}
	content := o.present()
	if c := w.firstLater(o.changes); c != nil && c.before != nil {
		content = c.old()
	} else if !content.Exists() && o.last != nil {
		content = o.lastSeen()
	}
	return [][2]Content{{content, content}}
}

// Same reports whether two contents are known to be equal.
func (w *Work) Same(a, b Content) bool { return w.h.same(a, b) }

// Read returns a regular file's bytes, or why they are not known.
func (w *Work) Read(c Content) ([]byte, error) { return w.h.bytes(c) }

package entry

import (
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// A reducer turns records into rows. Its nodes are the files and folders that
// the log has named, where they are after the records so far.
type reducer struct {
	header *Header
	isUndo bool
	// unlisted tells that the log does not name what is in the folders it creates.
	// That holds for format 1 and for partial entries.
	unlisted bool

	top    node
	rows   []*row
	now    int64
	before map[disk.ID]*manifest.Side // of the older files that may have other names
	totals manifest.Totals
}

// A node is one file or folder, followed through its moves.
type node struct {
	state *manifest.Side // the latest look at it, or nil
	// rows has its rows since someone else last changed it, and change is the one
	// among them that is no move.
	rows    []*row
	change  *row
	made    bool // change is its creation
	settled bool // the command has finished with it, so state is how it was left

	isFolder bool
	below    map[string]*node
	freed    map[string]*row // by name, the row that took away what was there
	uses     int             // how many rows name something directly in it
}

// A place is a name in a folder.
type place struct {
	folder     *node
	name, path string
}

func (p place) node() *node { return p.folder.below[p.name] }

func (p place) put(n *node) {
	if p.folder.below == nil {
		p.folder.below = map[string]*node{}
	}
	p.folder.below[p.name] = n
}

// free empties the place. by is the row that says so, if there is one.
func (p place) free(by *row) {
	if delete(p.folder.below, p.name); by == nil {
		return
	}
	if p.folder.freed == nil {
		p.folder.freed = map[string]*row{}
	}
	p.folder.freed[p.name] = by
}

func (p place) inner(name string) place { return place{p.node(), name, disk.Join(p.path, name)} }

func (n *node) names() []string { return slices.Sorted(maps.Keys(n.below)) }

func newReducer(h *Header, unlisted bool) *reducer {
	return &reducer{
		header: h, isUndo: len(h.Undoes) > 0, unlisted: unlisted, now: h.At,
		top: node{isFolder: true}, before: map[disk.ID]*manifest.Side{},
	}
}

// place returns the place of a path, and adds the folders on the way.
func (r *reducer) place(path string) place {
	p := place{folder: &r.top}
	for start := 1; ; start = len(p.path) + 1 {
		end := strings.IndexByte(path[start:], '/')
		if end < 0 {
			return place{p.folder, path[start:], path}
		}
		p.name, p.path = path[start:start+end], path[:start+end]
		p.folder = r.nodeAt(p, true)
	}
}

// find returns the place of a path if the log has a node there.
func (r *reducer) find(path string) (p place, ok bool) {
	n := &r.top
	for name := range strings.SplitSeq(path[1:], "/") {
		p = place{n, name, path}
		if n = p.node(); n == nil {
			return p, false
		}
	}
	return p, true
}

// nodeAt returns the node of what a record has found at a place.
func (r *reducer) nodeAt(p place, isFolder bool) *node {
	if n := p.node(); n != nil && n.isFolder == isFolder {
		return n
	}
	if r.unlisted && p.folder.made {
		return r.create(p, isFolder)
	}
	r.vanish(p)
	n := &node{isFolder: isFolder, settled: true}
	p.put(n)
	return n
}

func (r *reducer) create(p place, isFolder bool) *node {
	r.vanish(p)
	n := &node{isFolder: isFolder, made: true}
	n.change = r.add(&row{kind: manifest.Change, path: p.path, folders: [2]*node{p.folder}, previous: p.folder.freed[p.name]})
	n.rows = []*row{n.change}
	p.put(n)
	return n
}

func (r *reducer) apply(records []Record) {
	for i := range records {
		record := &records[i]
		r.now = max(r.now, record.At) // the clock can be set back
		switch record.Kind {
		case Touch, Watch:
			p := r.place(record.Path)
			r.touch(p, record).change.watched = record.Kind == Watch
		case Create:
			r.create(r.place(record.Path), record.State.IsFolder())
		case Remove:
			p := r.place(record.Path)
			r.touch(p, record)
			if r.remove(p, true); record.State.Links < 2 {
				delete(r.before, record.State.ID())
			}
		case Move:
			from := r.place(record.Path)
			r.meet(from, record)
			r.move(from, r.place(record.To))
		case Swap:
			r.swap(record)
		case Skip, Drop:
			r.skip(record)
		case Leave, Late, Hold:
			r.leaveRecord(record)
		case Forget:
			delete(r.before, record.State.ID())
		case Unwatch:
			if p, ok := r.find(record.Path); ok && p.node().change != nil && p.node().change.watched {
				cancel(p.node().change)
				p.free(nil)
			}
		case Release:
			r.release(record.Path, sideOf(record))
		case Lose:
			r.untracked(record.Path, record.Lost)
		case Restore:
			r.add(&row{kind: manifest.Restored, before: &manifest.Side{State: disk.State{Version: record.Same}}, after: sideOf(record)})
		case Absent:
		}
	}
}

func sideOf(record *Record) *manifest.Side {
	return &manifest.Side{
		State: record.State, Copy: record.Copy, Lost: record.Lost,
		Original: record.Kind == Remove && record.Copy != 0, Unknown: record.Kind == Late,
	}
}

func hasContent(side *manifest.Side) bool { return side.Copy != 0 || side.Lost != "" }

func (r *reducer) untracked(path, reason string) {
	r.add(&row{kind: manifest.Untracked, path: path, before: &manifest.Side{Lost: reason}})
}

// meet returns the node that a record is about. If someone else has changed the
// file since the command last did, its rows so far stay as they are.
func (r *reducer) meet(p place, record *Record) *node {
	n, seen := r.nodeAt(p, record.State.IsFolder()), sideOf(record)
	anew := n.settled && n.state != nil && StampOf(n.state.State) != StampOf(seen.State)
	// The recorder copies only what is not the command's own work. A new hard link
	// of an older file is the exception.
	if hasContent(seen) && n.made {
		anew = anew || seen.Links < 2 || r.before[seen.ID()] == nil
	} else if hasContent(seen) && n.change != nil {
		// A change that other links share needs its own row, for this name may go.
		anew = anew || hasContent(n.change.before) || seen.Links > 1 && !seen.SameAccess(n.change.before.State)
	}
	if anew {
		if delete(r.before, seen.ID()); !n.settled {
			n.change.after = &manifest.Side{State: seen.State, Copy: seen.Copy}
		}
		n.rows, n.change, n.made, n.settled = nil, nil, false, true
	}
	n.state = seen
	return n
}

// touch is meet for a file that may change or go.
func (r *reducer) touch(p place, record *Record) *node {
	n := r.meet(p, record)
	seen, id := n.state, record.State.ID()
	before := r.before[id]
	switch {
	case n.change != nil && !n.made:
		before = n.change.before
	case n.made && seen.Links < 2:
		before = nil
	case before != nil && (before.Type() != seen.Type() || hasContent(before) && hasContent(seen)):
		before = nil
	}
	if before != nil && !hasContent(before) && hasContent(seen) {
		before.Copy, before.Lost, before.Original = seen.Copy, seen.Lost, seen.Original
		before.Version, before.Sum, before.Changed = seen.Version, seen.Sum, min(before.Changed, seen.Changed)
	}
	if n.settled = false; n.made {
		return n
	}
	if before == nil {
		before = seen
	}
	if !n.isFolder {
		r.before[id] = before
	}
	if n.change == nil {
		n.change = r.add(&row{kind: manifest.Change, path: p.path, before: before, folders: [2]*node{p.folder}})
		n.rows = append(n.rows, n.change)
	}
	return n
}

// vanish is remove for what is no longer at a place, although no record says so.
func (r *reducer) vanish(p place) {
	if p.node() != nil {
		r.remove(p, false)
	}
}

// remove takes a node away with all below it. What the command had finished with
// was removed by someone else, and its rows stay as they are.
func (r *reducer) remove(p place, byCommand bool) {
	n := p.node()
	for _, name := range n.names() {
		r.remove(p.inner(name), byCommand)
	}
	switch {
	case n.settled:
		p.free(nil)
	case n.made && n.uses == 0:
		cancel(n.rows...)
		p.free(nil)
	case n.isFolder:
		last := &manifest.Side{State: disk.State{Mode: disk.Folder | 0o755}}
		if n.state != nil {
			last = n.state
		}
		if n.change.after = last; byCommand {
			p.free(r.add(&row{kind: manifest.Change, path: p.path, before: last, folders: [2]*node{p.folder}}))
		} else {
			p.free(nil)
		}
	case !byCommand && !hasContent(n.change.before):
		cancel(n.change)
		p.free(nil)
	default:
		// To move a file and then delete it is to delete it where it was.
		first := n.rows[0]
		first.becomeDeletion(n.change.before)
		if cancel(n.rows[1:]...); len(n.rows) > 1 {
			first = nil
		}
		p.free(first)
	}
}

func (r *reducer) move(from, to place) {
	n := from.node()
	r.vanish(to)
	if n.made && !n.isFolder {
		cancel(n.rows...)
		from.free(nil)
		r.create(to, false).state = n.state
		return
	}
	if to.put(n); n.change != nil && !n.isFolder {
		n.settled = false // its change time is new
	}
	// A move back cancels the move away, unless a row since then depends on it.
	if last := len(n.rows) - 1; last >= 0 && n.rows[last].kind == manifest.Move && to.folder.freed[to.name] == n.rows[last] &&
		(!n.isFolder || r.rows[len(r.rows)-1] == n.rows[last]) {
		cancel(n.rows[last])
		n.rows = n.rows[:last]
		from.free(nil)
		return
	}
	moved := r.add(&row{kind: manifest.Move, path: to.path, from: from.path, before: n.state, folders: [2]*node{to.folder, from.folder}})
	if !n.isFolder {
		moved.content = n.change
	}
	n.rows = append(n.rows, moved)
	from.free(moved)
}

func (r *reducer) swap(record *Record) {
	const suffix = ".guardrun-exchange"
	one := r.place(record.Path)
	r.meet(one, record)
	other, ok := r.find(record.To)
	spare := record.Path + suffix
	if !r.header.Covers(spare) {
		spare = record.To + suffix
	}
	if !ok || other.node().state == nil || !r.header.Covers(spare) {
		r.untracked(record.Path, "it was exchanged with "+record.To)
		return
	}
	aside := r.place(spare)
	r.move(one, aside)
	r.move(other, one)
	r.move(aside, other)
}

// skip notes a rebuildable folder, and takes back the rows that it has so far.
func (r *reducer) skip(record *Record) {
	if r.totals.Dropped = r.totals.Dropped || record.Kind == Drop; !slices.Contains(r.totals.Rebuildable, record.Path) {
		r.totals.Rebuildable = append(r.totals.Rebuildable, record.Path)
	}
	p, ok := r.find(record.Path)
	switch {
	case !ok:
	case p.node().allMade():
		p.node().unsettle()
		r.remove(p, false)
	case record.Kind == Skip:
	case p.node().uses > 0: // what was kept in it needs its folder
		r.touch(p, record)
		r.remove(p, true)
	default:
		cancel(p.node().rows...)
		p.free(nil)
	}
}

// allMade reports whether the command made the node and all below it.
func (n *node) allMade() bool {
	for _, inner := range n.below {
		if !inner.allMade() {
			return false
		}
	}
	return n.made
}

func (n *node) unsettle() {
	for _, inner := range n.below {
		inner.unsettle()
	}
	n.settled = false
}

func (r *reducer) leaveRecord(record *Record) {
	p, ok := r.find(record.Path)
	if !ok && r.unlisted && p.folder.made {
		p, ok = r.place(record.Path), true
	}
	if ok {
		r.leave(p, sideOf(record), record.Kind == Hold)
	}
}

// leave notes how the command has left what is at a place.
func (r *reducer) leave(p place, left *manifest.Side, open bool) {
	n := p.node()
	if n == nil || n.isFolder != left.IsFolder() {
		n = r.nodeAt(p, left.IsFolder())
	}
	if !n.settled {
		n.change.after, n.change.open, n.state, n.settled = left, open, left, true
	}
}

func (r *reducer) release(path string, left *manifest.Side) {
	if p, ok := r.find(path); ok && !p.node().isFolder {
		if left.Exists() && !left.IsFolder() {
			r.leave(p, left, false)
		}
		r.vanish(p) // whatever the command does to it next is a new row
	}
	r.add(&row{kind: manifest.Release, path: path, before: left, after: left})
}

// dropUnsettled deals with what was gone when the entry was closed.
func (r *reducer) dropUnsettled(folder *node, path string) {
	for _, name := range folder.names() {
		if n := folder.below[name]; !n.settled {
			r.remove(place{folder, name, disk.Join(path, name)}, false)
		} else if n.isFolder {
			r.dropUnsettled(n, disk.Join(path, name))
		}
	}
}

//go:build unix

package entry

import (
	"slices"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// A reducer turns records into rows. Its nodes are the files and folders that
// the log has named, where they are after the records so far.
type reducer struct {
	header *Header
	isUndo bool
	// unlisted is the path below which the log does not name all that is in the folders
	// it creates. It is / for format 1 and for partial entries.
	unlisted string

	top    node
	rows   []*row
	now    int64
	groups map[disk.ID]*group
	totals manifest.Totals
	revive Record // the latest of its kind

	seals     *seals // nil if all rows are held in memory
	compactAt int    // the number of rows at which the canceled ones are let go
}

func newReducer(h *Header, unlisted string) *reducer {
	return &reducer{
		header: h, isUndo: len(h.Undoes) > 0, unlisted: unlisted, now: h.At,
		top: node{isFolder: true}, groups: map[disk.ID]*group{},
	}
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
			if p := r.place(record.Path); !r.sealRemoval(p, record, len(records) == 1) {
				r.touch(p, record)
				r.remove(p, true)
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
		case Seal:
			r.seal(record)
		case Forget:
			delete(r.groups, record.State.ID())
		case Unwatch:
			if p, ok := r.find(record.Path); ok && !p.node().isFolder && p.node().change != nil && p.node().change.watched {
				cancel(p.node().change)
				p.free(nil)
			}
		case Renumber:
			r.renumber(record)
		case Release:
			r.release(record.Path, sideOf(record))
		case Lose:
			r.untracked(record.Path, record.Lost)
		case Restore:
			r.add(&row{kind: manifest.Restored, before: &manifest.Side{State: disk.State{Version: record.Same}}, after: sideOf(record)})
		case Revive:
			r.revive = *record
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
	if n.state != nil && n.state.Links < 2 {
		delete(r.groups, n.state.ID()) // its number may be used again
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
	// A job's file that was empty when it was watched has nothing to get back either.
	case !byCommand && (!hasContent(n.change.before) || n.change.watched && n.change.before.Size == 0):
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
	n.change = nil // its group must not take it for open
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
		(!n.isFolder || r.isLatest(n.rows[last])) {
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
	case p.node().uses+len(p.node().below) > 0: // what was kept in it needs its folder
		r.touch(p, record)
		r.remove(p, true)
	default:
		cancel(p.node().rows...)
		p.free(nil)
	}
}

// allMade reports whether the command made the node and all below it, and all
// their rows can still be canceled.
func (n *node) allMade() bool {
	for _, inner := range n.below {
		if !inner.allMade() {
			return false
		}
	}
	return n.made && !n.holdsSealed
}

func (n *node) unsettle() {
	for _, inner := range n.below {
		inner.unsettle()
	}
	n.settled = false
}

func (r *reducer) leaveRecord(record *Record) {
	p, ok := r.find(record.Path)
	if !ok && disk.Within(p.path, r.unlisted) && p.folder.made {
		p, ok = r.place(record.Path), true
	}
	left := sideOf(record)
	if ok {
		r.leave(p, left, record.Kind == Hold)
	}
	for _, link := range r.links(left) {
		if !link.settled && record.Kind == Leave {
			link.change.after, link.state, link.settled = left, left, true
		}
	}
}

// leave notes how the command has left what is at a place.
func (r *reducer) leave(p place, left *manifest.Side, open bool) {
	n := p.node()
	if n == nil || n.isFolder != left.IsFolder() {
		n = r.nodeAt(p, left.IsFolder())
	}
	if !n.settled {
		// Only a removal changes a file's type, and the command's own would have ended the row.
		if before := n.change.before; before != nil && before.Type() != left.Type() && !disk.Within(p.path, r.unlisted) {
			left.Unknown = true
		}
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

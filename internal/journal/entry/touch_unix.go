//go:build unix

package entry

import (
	"slices"

	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// A group is an older file under all the names by which the log has met it. Their
// rows share the side before, so a copy that is taken under one name serves all.
type group struct {
	before *manifest.Side
	nodes  []*node
}

// hasOpenRow reports whether a change to the file would show in one of its rows.
func (g *group) hasOpenRow() bool {
	return slices.ContainsFunc(g.nodes, func(n *node) bool { return g.owns(n) && !n.settled })
}

func (g *group) owns(n *node) bool { return n.change != nil && n.change.before == g.before }

// endRows leaves a node's rows as they are: a further change gets a new one. If the
// command had not finished with the file, it has left it as it is seen now.
func (n *node) endRows(seen *manifest.Side) {
	if !n.settled {
		n.change.after = &manifest.Side{State: seen.State, Copy: seen.Copy}
	}
	n.rows, n.change, n.made, n.settled = nil, nil, false, true
}

// meet returns the node that a record is about, whose rows end if someone else has
// changed the file since the command left it.
func (r *reducer) meet(p place, record *Record) *node {
	n, seen := r.nodeAt(p, record.State.IsFolder()), sideOf(record)
	if n.settled && n.state != nil && StampOf(n.state.State) != StampOf(seen.State) {
		n.endRows(seen)
	}
	n.state = seen
	for _, link := range r.links(seen) {
		link.settled = false
	}
	return n
}

// links returns the nodes whose rows are about an older file with several names.
// The command finishes with those, and comes back to them, all at once.
func (r *reducer) links(seen *manifest.Side) []*node {
	g := r.groups[seen.ID()]
	if g == nil || seen.Links < 2 || seen.IsFolder() {
		return nil
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(n *node) bool { return !g.owns(n) })
	return g.nodes
}

// touch is meet for a file that may change or go. It gives the node an open row.
func (r *reducer) touch(p place, record *Record) *node {
	n := r.meet(p, record)
	seen := n.state
	g := r.groupOf(n)
	// The recorder copies nothing that is the command's own work. So a copy of a new
	// file means that it is another's, or a link to an older one.
	if n.made && (g == nil && hasContent(seen) || g != nil && !g.hasOpenRow()) {
		n.endRows(seen)
	}
	if n.settled = false; n.made {
		return n
	}
	if g == nil {
		g = &group{before: seen}
	}
	if n.change == nil {
		n.change = r.add(&row{kind: manifest.Change, path: p.path, before: g.before, folders: [2]*node{p.folder}})
		n.rows, g.nodes = append(n.rows, n.change), append(g.nodes, n)
	}
	if !n.isFolder {
		r.groups[seen.ID()] = g
	}
	return n
}

// groupOf returns the group of a node that has just been seen, if it has one, and
// adds what was seen to it.
func (r *reducer) groupOf(n *node) *group {
	seen := n.state
	g := r.groups[seen.ID()]
	switch {
	case n.isFolder, n.made && seen.Links < 2:
		return nil
	case n.change != nil && !n.made && (g == nil || !g.owns(n)):
		g = &group{before: n.change.before, nodes: []*node{n}} // an overlay has renumbered it
	case g == nil || g.before.Type() != seen.Type():
		return nil
	}
	before := g.before
	// A second copy starts a new row. So does a change of mode that other links
	// share, since this name may go and they stay.
	sameContent := !hasContent(before) || before.Version == seen.Version
	if hasContent(before) && hasContent(seen) || seen.Links > 1 && sameContent && !seen.SameAccess(before.State) {
		if !hasContent(seen) {
			seen.Copy, seen.Lost, seen.Sum = before.Copy, before.Lost, before.Sum
		}
		for _, member := range g.nodes {
			if g.owns(member) {
				member.endRows(seen)
			}
		}
		return &group{before: seen}
	}
	if hasContent(seen) {
		before.Copy, before.Lost, before.Original = seen.Copy, seen.Lost, seen.Original
		before.Version, before.Sum, before.Changed = seen.Version, seen.Sum, min(before.Changed, seen.Changed)
	}
	return g
}

// renumber follows a file to the inode number that its move has given it.
func (r *reducer) renumber(record *Record) {
	p, ok := r.find(record.Path)
	if !ok || p.node().state == nil || p.node().isFolder || record.State.IsFolder() {
		return
	}
	n := p.node()
	n.state = sideOf(record)
	if last := len(n.rows) - 1; last >= 0 && n.rows[last].kind == manifest.Move {
		n.rows[last].after = n.state
	}
}

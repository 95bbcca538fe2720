//go:build unix

package journal

import (
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/journal/entry"
)

// describe lists the changes of the nodes that count.
func (p *past) describe(tree *entry.Tree, counts func(*entry.Node) bool) Entry {
	e := Entry{
		ID: p.id(), Session: p.Session, At: time.Unix(0, p.Header.At), Command: p.Command, Files: []Change{}, Bytes: p.Bytes, Undoes: p.Undoes,
		Undone: p.undone, Running: !p.closed, Killed: p.closed && !p.Finished, Partial: p.Partial, FollowUp: p.FollowUp, Incomplete: p.gap,
	}
	name := func(path string) string { return relative(path, p.Header.Project) }
	add := func(n *entry.Node, kind Kind, path, from string) {
		e.Files = append(e.Files, Change{name(path), kind, from, n.IsFolder()})
	}
	for _, n := range tree.Old() {
		if !counts(n) {
			continue
		}
		switch next := n.Successor(); {
		case n.Moved():
			add(n, Moved, n.Path(), name(n.Origin()))
		case !n.Gone():
			add(n, Modified, n.Path(), "")
		case next != nil && next.Made() && !next.IsFolder() && !n.IsFolder():
			add(n, Modified, next.Path(), "")
		case len(n.Before) == 0 && (next == nil || !next.Made() || !next.IsFolder() || !n.IsFolder()):
			add(n, Deleted, n.Origin(), "")
		}
		if n.File != nil && n.File.Lost != "" && (n.Gone() || n.Rewritten()) {
			e.NotKept = append(e.NotKept, Problem{name(n.Origin()), n.File.Lost})
		}
	}
	for _, n := range tree.Present() {
		if !n.Made() || !counts(n) || len(n.After) > 0 {
			continue
		}
		if was := n.Predecessor(); was == nil || !was.Gone() || was.IsFolder() != n.IsFolder() {
			add(n, Created, n.Path(), "")
		}
	}
	slices.SortStableFunc(e.Files, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	for _, r := range tree.Lost {
		e.NotKept = append(e.NotKept, Problem{name(r.Path), r.Lost})
	}
	for _, path := range tree.Skipped {
		e.Rebuildable = append(e.Rebuildable, name(path))
	}
	return e
}

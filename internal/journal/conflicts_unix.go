//go:build unix

package journal

import (
	"cmp"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// A check compares the disk with how a command left it.
type check struct {
	*plan
	view
	folders      map[*entry.Node]bool // whether each is still a folder
	repositories map[string]*repository
}

func (pl *plan) check(w view) {
	c := check{pl, w, map[*entry.Node]bool{}, map[string]*repository{}}
	pl.findSources(w.versions)
	present := pl.tree.Present()
	for _, n := range present {
		if pl.chosen[n] && c.reachable(n.Is.Folder) {
			c.present(n)
		}
	}
	for _, n := range pl.old {
		if pl.chosen[n] && (n.Gone() || n.Moved()) && c.reachable(n.Was.Folder) {
			c.vacant(n)
		}
	}
	c.spareObjects()
	for _, n := range present {
		if pl.chosen[n] && n.Made() && n.IsFolder() && !merges(n) && (n.Predecessor() != nil || !n.Is.Folder.Made() || !pl.chosen[n.Is.Folder] || merges(n.Is.Folder)) {
			c.emptied(n)
		}
	}
}

func (c check) conflict(path, reason string) {
	c.problem(&c.conflicts, path, reason)
}

// reachable reports whether a folder, and each one above it, is still a folder.
func (c check) reachable(folder *entry.Node) bool {
	if folder == c.tree.Top {
		return true
	}
	if is, known := c.folders[folder]; known {
		return is
	}
	above := folder.Is.Folder
	if folder.Gone() {
		above = folder.Was.Folder
	}
	is := c.reachable(above)
	if is && folder.Gone() {
		next := folder.Successor()
		seen, _ := c.look(folder.Path())
		is = seen.IsFolder() && (next == nil || merges(next))
	} else if is {
		seen, known := c.look(folder.Path())
		// That a folder has gone in which there is only something to remove is no
		// obstacle. One above the roots is made again.
		if is = seen.IsFolder() || !seen.Exists() && !c.Covers(folder.Path()); known && !is && (!folder.Made() || !c.chosen[folder]) && (seen.Exists() || c.needs(folder)) {
			c.conflict(folder.Path(), difference(seen, disk.State{Mode: disk.Folder}))
		}
	}
	c.folders[folder] = is
	return is
}

// needs reports whether something has to be put back or changed in a folder.
func (pl *plan) needs(folder *entry.Node) bool {
	for _, content := range []map[string]*entry.Node{folder.Before, folder.After} {
		for _, inner := range content {
			if pl.chosen[inner] && !inner.Made() || inner.Is.Folder == folder && pl.needs(inner) {
				return true
			}
		}
	}
	return false
}

func difference(seen sight, left disk.State) string {
	switch {
	case !seen.Exists():
		return "it has been deleted or moved since"
	case !left.Exists():
		return "it has been created since"
	case seen.Type() == disk.Symlink && left.Type() != disk.Symlink:
		return "a symlink has been put in its place since"
	case seen.Type() != left.Type():
		return "it has been replaced since"
	}
	return "it has been changed since"
}

// present checks a node that the command left in place.
func (c check) present(n *entry.Node) {
	path := n.Path()
	seen, known := c.look(path)
	was := n
	if n.Made() {
		if was = n.Predecessor(); was == nil && c.isObject(n, path) {
			return
		}
	}
	accessCounts := !seen.IsFolder() || n.AccessChanged()
	switch {
	case !known, !n.Late && n.Left.Exists() && c.same(seen, n.Left) && (seen.SameAccess(n.Left) || !accessCounts):
	case !seen.Exists() && n.Made() && (was == nil || !was.Gone()) && !c.needs(n) && !c.packed(path):
		// Someone has taken it away already.
	case was != nil && !was.Moved() && (was == n || !was.IsFolder()) && c.isBack(was, seen):
		delete(c.chosen, n)
		delete(c.chosen, was)
	default:
		c.conflict(path, difference(seen, n.Left))
	}
}

// isBack reports whether someone has already put back what n was.
func (c check) isBack(n *entry.Node, seen sight) bool {
	if n.File == nil || !seen.SameAccess(n.File.Before) {
		return false
	}
	want := n.File.Before
	if from := c.sources[n.File].path; want.Sum == "" && from != "" && seen.Size == want.Size {
		want.Sum = entry.Sum(disk.ByPath(from), "")
	}
	return c.same(seen, want)
}

// vacant checks the place to which a node is to return.
func (c check) vacant(n *entry.Node) {
	if n.Successor() != nil {
		return // present has seen to it
	}
	path := disk.Join(n.Was.Folder.Path(), n.Was.Name)
	switch seen, _ := c.look(path); {
	case !seen.Exists(), n.Gone() && n.IsFolder() && seen.IsFolder():
	case n.Gone() && (c.isBack(n, seen) || c.repositoryOf(path) != nil && seen.IsRegular()):
		delete(c.chosen, n)
	default:
		c.conflict(path, difference(seen, disk.State{}))
	}
}

// emptied checks that a folder which the command made can go.
func (c check) emptied(n *entry.Node) {
	other := c.stranger(n)
	switch {
	case other == "":
	case c.chosen[n.Predecessor()]:
		c.conflict(n.Path(), "it is in the way, and holds "+relative(other, c.Header.Project)+", which has to stay")
	default:
		if delete(c.chosen, n); c.repositoryOf(other) == nil {
			c.problem(&c.stayed, n.Path(), "it holds "+relative(other, c.Header.Project))
		}
	}
}

// stranger returns something in a made folder that the undo does not take away.
// The folders on the way to any such thing stay, which the plans for earlier
// commands must see.
func (c check) stranger(n *entry.Node) (first string) {
	dir := n.Path()
	for _, name := range c.names(dir) {
		var found string
		if known := n.After[name]; !c.chosen[known] {
			if seen, _ := c.look(disk.Join(dir, name)); seen.Exists() {
				found = disk.Join(dir, name)
			}
		} else if known.Made() && known.IsFolder() {
			if found = c.stranger(known); found != "" {
				delete(c.chosen, known)
			}
		}
		first = cmp.Or(first, found)
	}
	return first
}

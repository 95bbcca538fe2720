//go:build unix

package journal

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// netChanges adds up changes that are given in order, so that each file is listed once.
type netChanges struct {
	changes          []Change
	present, deleted map[string]int  // the change for what is at a path, and for what was
	above            map[string]bool // the folders in which something is present
}

func (n *netChanges) add(c Change) {
	if n.present == nil {
		n.present, n.deleted, n.above = map[string]int{}, map[string]int{}, map[string]bool{}
	}
	source := cmp.Or(c.From, c.Path)
	i, known := n.present[source]
	delete(n.present, source)
	if was, ok := n.deleted[c.Path]; ok && c.Kind == Created && n.changes[was].Folder == c.Folder {
		i, n.changes[was].Kind = was, Modified
		delete(n.deleted, c.Path)
	} else if !known || c.Kind == Created {
		i, n.changes = len(n.changes), append(n.changes, c)
	} else {
		n.changes[i] = n.changes[i].then(c)
	}
	if c.Kind != Deleted {
		n.place(i)
	} else if n.changes[i].Kind != "" {
		n.deleted[n.changes[i].Path] = i
	}
}

func (n *netChanges) has(path string) bool {
	_, known := n.present[path]
	return known
}

// carry renames the changes below a folder that moves.
func (n *netChanges) carry(from, to string) {
	if !n.above[from] {
		return
	}
	for _, path := range slices.Collect(maps.Keys(n.present)) {
		if rest, below := strings.CutPrefix(path, from+"/"); below {
			i := n.present[path]
			delete(n.present, path)
			n.changes[i].Path = to + "/" + rest
			n.place(i)
		}
	}
}

func (n *netChanges) place(i int) {
	n.present[n.changes[i].Path] = i
	for dir := filepath.Dir(n.changes[i].Path); !n.above[dir]; dir = filepath.Dir(dir) {
		n.above[dir] = true
	}
}

// then returns what the change and a later one to the same file come to. Nothing has no Kind.
func (c Change) then(later Change) Change {
	origin := cmp.Or(c.From, c.Path)
	switch {
	case later.Kind == Modified:
	case c.Kind == Created && later.Kind == Deleted:
		c.Kind = ""
	case c.Kind == Created:
		c.Path = later.Path
	case later.Kind == Deleted:
		c.Kind, c.Path, c.From = Deleted, origin, ""
	case later.Path == origin:
		c.Kind, c.Path, c.From = Modified, origin, ""
	default:
		c.Kind, c.Path, c.From = Moved, later.Path, origin
	}
	return c
}

func (n *netChanges) list() []Change {
	return append([]Change{}, slices.DeleteFunc(n.changes, func(c Change) bool { return c.Kind == "" })...)
}

//go:build unix

package entry

import (
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// A node is one file or folder, followed through its moves.
type node struct {
	state *manifest.Side // the latest look at it, or nil
	// rows has its rows since someone else last changed it, and change is the one
	// among them that is no move.
	rows    []*row
	change  *row
	made    bool // change is its creation
	settled bool // the command has finished with it, so state is how it was left

	isFolder    bool
	holdsSealed bool // a file directly in it has a row that is not held in memory
	below       map[string]*node
	freed       map[string]*row // by name, the row that took away what was there
	uses        int             // how many rows name something directly in it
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
	if disk.Within(p.path, r.unlisted) && p.folder.made {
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
	if n.rows = []*row{n.change}; p.path == r.revive.Path {
		n.change.origin, r.revive = r.revive.Origin, Record{}
	}
	p.put(n)
	return n
}

//go:build unix

package journal

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// A repository is a git directory to which the command added objects. Later work
// can depend on them without having touched any path of the entry.
type repository struct {
	objects []*entry.Node
}

// repositoryOf returns the repository among whose objects path lies, or nil.
func (c check) repositoryOf(path string) *repository {
	at := strings.LastIndex(path, "/objects/")
	if at < 0 {
		return nil
	}
	dir := path[:at]
	found, known := c.repositories[dir]
	if !known {
		head, _ := c.look(dir + "/HEAD")
		if refs, _ := c.look(dir + "/refs"); head.Exists() && refs.IsFolder() {
			found = &repository{}
		}
		c.repositories[dir] = found
	}
	return found
}

// isObject notes a new object. Its content cannot change, though git renews its
// time and packs it.
func (c check) isObject(n *entry.Node, path string) bool {
	found := c.repositoryOf(path)
	if found != nil && !n.IsFolder() {
		found.objects = append(found.objects, n)
	}
	return found != nil
}

// spareObjects leaves the new objects of each repository that has moved on, or
// does not come back whole: a new pack holds what a lost one did. To spare an
// object costs nothing but its space.
func (c check) spareObjects() {
	for dir, found := range c.repositories {
		if found == nil || len(found.objects) == 0 {
			continue
		}
		lost := slices.ContainsFunc(c.unkept, func(n *entry.Node) bool { return paths.Within(n.Origin(), dir) })
		records := []string{"HEAD", "index", "packed-refs", "refs", "reftable", "logs", "worktrees"}
		if lost || slices.ContainsFunc(records, func(name string) bool { return c.movedOn(dir + "/" + name) }) {
			for _, n := range found.objects {
				delete(c.chosen, n)
			}
		}
	}
}

// movedOn reports whether a file at or below path will, after the undo, be newer
// than the command.
func (c check) movedOn(path string) (moved bool) {
	seen, _ := c.look(path)
	if seen.IsFolder() {
		_ = disk.ByPath(path).Each(func(inner disk.Name) error {
			moved = moved || c.movedOn(inner.Path)
			return nil
		})
		return moved
	}
	switch n := c.tree.Find(path); {
	case !seen.Exists():
		return false
	case n != nil && n.Changed():
		return !c.chosen[n]
	case n != nil && n.Left.Exists() && c.same(seen, n.Left):
		return false
	}
	return c.first(seen.Version).Modified > c.Header.At
}

// packed reports whether path is a ref that git has since moved to packed-refs.
func (c check) packed(path string) bool {
	dir, ref, ok := strings.Cut(path, "/refs/")
	if _, _, inGit := gitfile.Dir(path); !ok || !inGit {
		return false
	}
	seen, _ := c.look(dir + "/packed-refs")
	text, _ := content(seen.at)
	return strings.Contains(string(text), " refs/"+ref+"\n")
}

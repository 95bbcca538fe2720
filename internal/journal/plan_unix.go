//go:build unix

package journal

import (
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// A plan is what undoing one entry will do.
type plan struct {
	*past
	tree    *entry.Tree
	old     []*entry.Node
	chosen  map[*entry.Node]bool // the changes to take back
	whole   bool                 // no paths limit it
	sources map[*entry.File]source
	// shared holds the restored files that have several names, by the version in
	// which the command left them.
	shared map[disk.Version]*entry.File
	unkept []*entry.Node // the chosen files whose content cannot come back

	conflicts, lost, stayed []Problem
}

func newPlan(p *past, paths []string) (*plan, error) {
	tree, err := p.tree()
	if err != nil {
		return nil, err
	}
	pl := &plan{past: p, tree: tree, old: tree.Old(), whole: len(paths) == 0}
	for i := len(p.partly) - 1; i >= 0; i-- {
		pl.choose(p.partly[i])
		pl.assumeDone()
	}
	pl.choose(paths)
	return pl, nil
}

// choose picks the changes at and below the paths, or all of them, and with
// them those without which they cannot be taken back.
func (pl *plan) choose(paths []string) {
	pl.chosen = make(map[*entry.Node]bool, len(pl.old))
	named := map[*entry.Node]bool{}
	consider := func(n *entry.Node) {
		if len(paths) > 0 {
			named[n] = named[n.Was.Folder] || named[n.Is.Folder] ||
				!n.Gone() && withinAny(n.Path(), paths) || !n.Made() && withinAny(n.Origin(), paths)
		}
		if len(paths) == 0 || named[n] || n.Moved() && n.IsFolder() && pl.wantsFrom(n.Origin(), paths) {
			pl.include(n)
		}
	}
	for _, n := range pl.old {
		consider(n)
	}
	for _, n := range pl.tree.Present() {
		if n.Made() || len(paths) > 0 {
			consider(n)
		}
	}
	for size := 0; len(paths) > 0 && size < len(pl.chosen); pl.includeLinks() {
		size = len(pl.chosen)
	}
}

// wantsFrom reports whether one of the paths went away with the folder that was at dir.
func (pl *plan) wantsFrom(dir string, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(path string) bool { return paths.Within(path, dir) && pl.tree.Find(path) == nil })
}

// includeLinks adds the other names of the chosen files.
func (pl *plan) includeLinks() {
	inodes := map[uint64]bool{}
	for _, n := range pl.old {
		if pl.chosen[n] && !n.IsFolder() {
			// Without other names, the number of a deleted file may have gone to a new one.
			inodes[n.File.Before.Inode] = !n.Gone() || n.File.Last.Links > 1
			for _, other := range n.File.Names {
				pl.include(other)
			}
		}
	}
	for _, n := range pl.tree.Present() {
		if !n.IsFolder() && inodes[n.Left.Inode] {
			pl.include(n)
		}
	}
}

func (pl *plan) include(n *entry.Node) {
	if n == nil || pl.chosen[n] || !n.Changed() {
		return
	}
	pl.chosen[n] = true
	if n.Made() {
		// Taking away a file's successor alone would leave nothing in its place.
		if was := n.Predecessor(); was != nil && was.Gone() && !n.IsFolder() {
			pl.include(was)
		}
		return
	}
	if !n.Gone() && !n.Moved() {
		return
	}
	for folder := n.Was.Folder; folder != nil; folder = folder.Was.Folder {
		if folder.Gone() || folder.Moved() && n.Moved() && n.IsFolder() {
			pl.include(folder)
			break
		}
	}
	if next := n.Successor(); next != nil && !merges(next) {
		pl.includeTree(next)
	}
}

func (pl *plan) includeTree(n *entry.Node) {
	if pl.include(n); n.Made() {
		for _, inner := range n.After {
			pl.includeTree(inner)
		}
	}
}

// merges reports whether n is a new folder where an old one was removed. It can
// stand for the old one, which spares whoever has it open.
func merges(n *entry.Node) bool {
	was := n.Predecessor()
	return n.Made() && n.IsFolder() && was != nil && was.Gone() && was.IsFolder()
}

// assumeDone changes the tree as the chosen part's undo has changed the disk.
func (pl *plan) assumeDone() {
	merged := map[*entry.Node]*entry.Node{}
	for _, n := range pl.tree.Present() {
		if merges(n) {
			merged[n.Predecessor()] = n
		}
	}
	for n := range pl.chosen {
		if n.Moved() || n.Made() && merged[n.Predecessor()] != n {
			n.Detach()
		}
	}
	for _, n := range pl.old {
		if !pl.chosen[n] {
			continue
		}
		if twin := merged[n]; twin != nil {
			for name, inner := range twin.After {
				inner.Attach(entry.Link{Folder: n, Name: name})
			}
		}
		if n.Attach(n.Was); n.File != nil {
			n.Left = n.File.Before
		}
	}
}

func (pl *plan) problem(list *[]Problem, path, reason string) {
	found := Problem{relative(path, pl.Header.Project), reason}
	if len(*list) == 0 || (*list)[len(*list)-1] != found {
		*list = append(*list, found)
	}
}

package entry

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
)

// Tree is what the records of a log add up to. Each node has a place in the
// tree before the command, one in the tree after it, or both.
type Tree struct {
	Top      *Node
	Files    []*File
	Skipped  []string          // rebuildable folders that were changed
	Dropped  bool              // one of them was removed
	Lost     []Record          // changes that could not be followed
	Restored [][2]disk.Version // pairs with the same content

	inodes map[disk.ID]*File
}

// NewTree returns the tree of an empty log.
func NewTree() *Tree {
	return &Tree{Top: &Node{}, inodes: map[disk.ID]*File{}}
}

// Old returns the nodes from before the command, each folder before its content.
func (t *Tree) Old() []*Node {
	return descend(nil, t.Top, func(n *Node) map[string]*Node { return n.Before })
}

// Present returns the nodes after the command, each folder before its content.
func (t *Tree) Present() []*Node {
	return descend(nil, t.Top, func(n *Node) map[string]*Node { return n.After })
}

func descend(list []*Node, folder *Node, content func(*Node) map[string]*Node) []*Node {
	inner := content(folder)
	if len(inner) == 0 {
		return list
	}
	for _, name := range slices.Sorted(maps.Keys(inner)) {
		list = descend(append(list, inner[name]), inner[name], content)
	}
	return list
}

// Find returns the node at path after the command, or nil.
func (t *Tree) Find(path string) *Node {
	n := t.Top
	for name := range strings.SplitSeq(path[1:], "/") {
		if n = n.After[name]; n == nil {
			return nil
		}
	}
	return n
}

// at returns the node at path. One that the log has not named yet is older than
// the command, unless the command made its folder or has used its name.
func (t *Tree) at(path string) *Node {
	if path == "/" {
		return t.Top
	}
	folder := t.Top
	for name := range strings.SplitSeq(path[1:], "/") {
		folder = t.seenAs(folder, disk.Folder)
		n := folder.After[name]
		if n == nil {
			n = &Node{foreign: folder.foreign}
			n.Attach(Link{folder, strings.Clone(name)})
			if !folder.Made() && folder.Before[name] == nil {
				if folder.Before == nil {
					folder.Before = map[string]*Node{}
				}
				n.Was, folder.Before[n.Is.Name] = n.Is, n
			}
		}
		folder = n
	}
	return folder
}

// seenAs returns the node if it can be of this type. Otherwise someone else has
// replaced it, which counts as the command's work, and it returns the new one.
func (t *Tree) seenAs(n *Node, kind uint32) *Node {
	known := kind
	if n.File != nil {
		known = n.File.Before.Type()
	} else if !n.Made() && len(n.Before)+len(n.After) > 0 {
		known = disk.Folder
	}
	if known == kind {
		return n
	}
	if known == disk.Folder {
		t.lose(n.Origin(), "someone else replaced this folder while the command ran, and what was left in it has no copy")
	}
	next := &Node{Left: disk.State{Mode: kind}, foreign: true}
	next.Attach(n.Is)
	return next
}

func (t *Tree) lose(path, reason string) {
	t.Lost = append(t.Lost, Record{Kind: Lose, Path: path, Lost: reason})
}

// loseForeign reports what the command destroyed of someone else's file, which
// has no place in the tree before the command.
func (t *Tree) loseForeign(r Record) {
	const theirs = "someone else put it there while the command ran; "
	switch {
	case r.Copy != 0:
		t.lose(r.Path, fmt.Sprintf(theirs+"what it held is copy %d of the entry", r.Copy))
	case r.Lost != "":
		t.lose(r.Path, theirs+r.Lost)
	case r.Kind == Remove && r.State.Target != "":
		t.lose(r.Path, theirs+"it led to "+r.State.Target)
	}
}

func (t *Tree) link(path string) Link {
	dir, base := disk.Split(path)
	return Link{t.seenAs(t.at(dir), disk.Folder), strings.Clone(base)}
}

// meet returns the node that a record is about, and notes what it says of the file.
func (t *Tree) meet(r Record) *Node {
	n := t.seenAs(t.at(r.Path), r.State.Type())
	file := n.File
	if same := t.inodes[r.State.ID()]; file == nil && same != nil && same.Before.Type() == r.State.Type() {
		file = same
	}
	if file == nil && n.Made() && (r.Kind != Touch || r.State.Links < 2 || r.State.IsFolder()) {
		if n.foreign {
			t.loseForeign(r)
		}
		return n
	}
	if file == nil {
		file = &File{Before: r.State}
		t.Files = append(t.Files, file)
		if r.State.Links > 1 && !r.State.IsFolder() {
			t.inodes[r.State.ID()] = file
		}
	}
	if n.File == nil && !n.Made() {
		n.File, file.Names = file, append(file.Names, n)
	}
	if file.Last = r.State; file.Copy == 0 && file.Lost == "" && (r.Copy != 0 || r.Lost != "") {
		file.Copy, file.Lost = r.Copy, r.Lost
		file.Before.Version, file.Before.Sum = r.State.Version, r.State.Sum
		file.Before.Changed = min(file.Before.Changed, r.State.Changed)
	}
	return n
}

// Apply adds the records of one frame.
func (t *Tree) Apply(records []Record) {
	for _, r := range records {
		t.apply(r)
	}
}

func (t *Tree) apply(r Record) {
	switch r.Kind {
	case Touch:
		// It may get another name, under which it is changed.
		if n := t.meet(r); n.File != nil && !r.State.IsFolder() {
			t.inodes[r.State.ID()] = n.File
		}
	case Create:
		(&Node{Left: disk.State{Mode: r.State.Type()}}).Attach(t.link(r.Path))
	case Remove:
		if t.meet(r).remove(); r.State.Links < 2 {
			delete(t.inodes, r.State.ID())
		}
	case Move:
		t.meet(r).Attach(t.link(r.To))
	case Swap:
		one, other := t.meet(r), t.at(r.To)
		here, there := one.Is, other.Is
		one.Detach()
		other.Attach(here)
		one.Attach(there)
	case Skip, Drop:
		switch n := t.Find(r.Path); {
		case n == nil, r.Kind == Skip && !n.Made():
		case len(n.Before) > 0: // what was kept in it needs its folder
			t.meet(r).remove()
		default:
			n.Forget()
		}
		if t.Dropped = t.Dropped || r.Kind == Drop; !slices.Contains(t.Skipped, r.Path) {
			t.Skipped = append(t.Skipped, r.Path)
		}
	case Lose:
		t.Lost = append(t.Lost, r)
	case Restore:
		t.Restored = append(t.Restored, [2]disk.Version{r.Same, r.State.Version})
	case Leave, Late:
		n := t.at(r.Path)
		if r.Kind == Leave && n.File != nil {
			n = t.seenAs(n, r.State.Type())
		}
		n.Left, n.Late = r.State, r.Kind == Late
		if file := t.inodes[r.State.ID()]; file != nil {
			file.Last = r.State
		}
	case Reuse:
		if n := t.Find(r.Path); n == nil || !n.Made() {
			delete(t.inodes, r.State.ID())
		}
	case Absent:
	}
}

// End drops what leaves no trace: things that the command made and that were
// not there at its end, sockets, and an index that git only refreshed.
func (t *Tree) End() {
	t.inodes = nil
	for _, n := range t.Present() {
		if n.Made() && n.Left.Links == 0 && !n.holdsOld() {
			n.remove()
		}
	}
	for _, n := range t.Old() {
		if !n.Gone() || n.File == nil {
			continue
		}
		before := n.File.Before
		switch next := n.Successor(); before.Type() {
		case disk.Folder, disk.Symlink, disk.Pipe:
		case disk.Regular:
			if next != nil && next.Made() && len(next.After) == 0 && before.Sum != "" && next.Left.Sum == before.Sum && gitfile.IsIndex(n.Origin()) && !n.Was.Folder.Gone() {
				next.Detach()
				n.File.Before = next.Left
				n.File.Copy, n.Left = 0, next.Left
				n.Attach(n.Was)
			}
		default:
			n.Forget()
		}
	}
}

// Empty reports whether the command made no difference worth an entry.
func (t *Tree) Empty() bool {
	return !t.Dropped && len(t.Lost) == 0 && !slices.ContainsFunc(t.Old(), (*Node).Changed) && !slices.ContainsFunc(t.Present(), (*Node).Made)
}

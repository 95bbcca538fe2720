package entry

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/gitfile"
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

// File is an inode that is older than the command.
type File struct {
	Before disk.State
	Last   disk.State // the latest look at it
	Copy   uint64
	Lost   string
	Names  []*Node // those from before the command that the log knows
}

// Link is a node's place in a folder. The zero value is no place.
type Link struct {
	Folder *Node
	Name   string
}

// Node is a name of a file or a folder, followed through the command.
type Node struct {
	Was, Is       Link
	Before, After map[string]*Node // what is in a folder
	File          *File            // nil if the command made it, or only passed through it
	Left          disk.State       // how the command left it, if that is known
	Late          bool             // Left is someone else's work
}

// NewTree returns the tree of an empty log.
func NewTree() *Tree {
	return &Tree{Top: &Node{}, inodes: map[disk.ID]*File{}}
}

// Made reports whether the command made the node.
func (n *Node) Made() bool { return n.Was.Folder == nil && n.Is.Folder != nil }

// Gone reports whether the command removed the node.
func (n *Node) Gone() bool { return n.Was.Folder != nil && n.Is.Folder == nil }

// Moved reports whether the node itself went to another place.
func (n *Node) Moved() bool { return n.Was.Folder != nil && n.Is.Folder != nil && n.Was != n.Is }

// IsFolder reports whether the node is a folder.
func (n *Node) IsFolder() bool {
	if n.File != nil {
		return n.File.Before.IsFolder()
	}
	return n.Left.IsFolder() || !n.Made()
}

// Path returns where the node is after the command. One that is gone is named
// within what has become of its folder.
func (n *Node) Path() string { return n.path(false) }

// Origin returns where the node was before the command.
func (n *Node) Origin() string { return n.path(true) }

func (n *Node) path(before bool) string {
	var buffer [256]byte
	return cmp.Or(string(n.appendPath(buffer[:0], before)), "/")
}

func (n *Node) appendPath(path []byte, before bool) []byte {
	link := n.Is
	if before || link.Folder == nil {
		link = n.Was
	}
	if link.Folder == nil {
		return path
	}
	return append(append(link.Folder.appendPath(path, before), '/'), link.Name...)
}

// Predecessor returns the older node whose place this one has taken, or nil.
func (n *Node) Predecessor() *Node {
	folder := n.Is.Folder
	if folder != nil && folder.Made() {
		if folder = folder.Predecessor(); folder != nil && !folder.Gone() {
			return nil
		}
	}
	if folder == nil || folder.Before[n.Is.Name] == n {
		return nil
	}
	return folder.Before[n.Is.Name]
}

// Successor returns the node that has taken this one's place, or nil.
func (n *Node) Successor() *Node {
	folder := n.Was.Folder
	if folder != nil && folder.Gone() {
		if folder = folder.Successor(); folder != nil && !folder.Made() {
			return nil
		}
	}
	if folder == nil || folder.After[n.Was.Name] == n {
		return nil
	}
	return folder.After[n.Was.Name]
}

// Rewritten reports whether the content of a node that is still there changed.
func (n *Node) Rewritten() bool {
	return n.File != nil && !n.Gone() && n.File.RewrittenAs(n.Left)
}

// RewrittenAs reports whether the command could write to the file, and state
// shows that it has.
func (f *File) RewrittenAs(state disk.State) bool {
	if f.Copy == 0 && f.Lost == "" {
		return false
	}
	if f.Before.Sum != "" && state.Sum != "" {
		return f.Before.Sum != state.Sum
	}
	return f.Before.Version != state.Version || f.Before.Changed != state.Changed
}

// AccessChanged reports whether the mode or owner of such a node changed.
func (n *Node) AccessChanged() bool {
	return n.File != nil && !n.Gone() && n.Left.Exists() && !n.Left.SameAccess(n.File.Before)
}

// Detach takes the node out of the tree after the command.
func (n *Node) Detach() {
	if n.Is.Folder != nil {
		delete(n.Is.Folder.After, n.Is.Name)
	}
	n.Is = Link{}
}

// Attach gives the node a place in that tree.
func (n *Node) Attach(at Link) {
	n.Detach()
	if other := at.Folder.After[at.Name]; other != nil {
		other.remove()
	}
	if at.Folder.After == nil {
		at.Folder.After = map[string]*Node{}
	}
	n.Is, at.Folder.After[at.Name] = at, n
}

func (n *Node) remove() {
	for _, inner := range n.After {
		inner.remove()
	}
	n.Detach()
}

// Forget makes it as if the log had never named the node, which must have held
// nothing older.
func (n *Node) Forget() {
	if n.remove(); n.Was.Folder != nil {
		delete(n.Was.Folder.Before, n.Was.Name)
	}
	n.Was = Link{}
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
		folder = folder.seenAs(disk.Folder)
		n := folder.After[name]
		if n == nil {
			n = &Node{}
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
func (n *Node) seenAs(kind uint32) *Node {
	known := kind
	if n.File != nil {
		known = n.File.Before.Type()
	} else if !n.Made() && len(n.Before)+len(n.After) > 0 {
		known = disk.Folder
	}
	if known == kind {
		return n
	}
	next := &Node{Left: disk.State{Mode: kind}}
	next.Attach(n.Is)
	return next
}

func (t *Tree) link(path string) Link {
	dir, base := disk.Split(path)
	return Link{t.at(dir).seenAs(disk.Folder), strings.Clone(base)}
}

// meet returns the node that a record is about, and notes what it says of the file.
func (t *Tree) meet(r Record) *Node {
	n := t.at(r.Path).seenAs(r.State.Type())
	file := n.File
	if same := t.inodes[r.State.ID()]; file == nil && same != nil && same.Before.Type() == r.State.Type() {
		file = same
	}
	if file == nil && n.Made() && (r.Kind != Touch || r.State.Links < 2 || r.State.IsFolder()) {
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
			n = n.seenAs(r.State.Type())
		}
		n.Left, n.Late = r.State, r.Kind == Late
		if file := t.inodes[r.State.ID()]; file != nil {
			file.Last = r.State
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

func (n *Node) holdsOld() bool {
	for _, inner := range n.After {
		if !inner.Made() || inner.holdsOld() {
			return true
		}
	}
	return false
}

// Changed reports whether the command made a difference to the node itself.
func (n *Node) Changed() bool {
	return n.Made() || n.Gone() || n.Moved() || n.Rewritten() || n.AccessChanged()
}

// Empty reports whether the command made no difference worth an entry.
func (t *Tree) Empty() bool {
	return !t.Dropped && len(t.Lost) == 0 && !slices.ContainsFunc(t.Old(), (*Node).Changed) && !slices.ContainsFunc(t.Present(), (*Node).Made)
}

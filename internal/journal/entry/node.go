package entry

import (
	"cmp"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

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

	foreign bool // someone else put it there while the command ran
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

// Package entry is the log of what one command changed: its format, how it is
// closed, and the tree of changes that it adds up to. docs/undo.md describes
// the format.
package entry

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
)

// Header opens a log.
type Header struct {
	ID, Session, Command, Project string

	At       int64    // when the first change came, in nanoseconds
	Roots    []string // no path of the log lies outside these
	FollowUp bool     // background jobs made the changes, after the command had ended
	Partial  bool     // only some paths were kept, before the command ran
	Process  int      // of a partial entry's command, or 0
	Undoes   []string // the entries that this one takes back
	Only     []string // the paths to which it limits that
}

// Kind says what a record tells.
type Kind byte

// Records up to Swap are written before their call, with the state before it.
const (
	Touch    Kind = iota + 1 // the file may change in place
	Create                   // something new comes to Path
	Remove                   // the entry goes, with all below it
	Move                     // it goes to To
	Swap                     // it changes places with To
	Absent                   // nothing is at a path of a partial entry
	Skip                     // changes in this rebuildable folder are not kept
	Drop                     // a rebuildable folder was removed
	Lose                     // a change here could not be followed
	Restore                  // an undo gave the content Same the version in State
	Leave                    // how the command left Path
	Late                     // someone changed Path before the entry could be closed
	Reuse                    // the inode's number, which the log has named, now belongs to another file
	lastKind = Reuse
)

// Record is one fact in a log.
type Record struct {
	Kind     Kind
	Path, To string
	State    disk.State
	Copy     uint64 // the number of the file that holds the content, or 0
	Lost     string // why there is no copy, although one was due
	Same     disk.Version
}

// End closes a log.
type End struct {
	Bytes    int64 // that the copies take
	Finished bool  // no kill and no error cut the work short
}

// ErrDamaged is the error for a log that guardrun cannot have written.
var ErrDamaged = errors.New("its log is damaged")

// Covers reports whether a path is clean and lies in one of the roots.
func (h Header) Covers(name string) bool {
	if len(name) < 2 || name[0] != '/' || path.Clean(name) != name || strings.IndexByte(name, 0) >= 0 {
		return false
	}
	for _, root := range h.Roots {
		if within(name, root) {
			return true
		}
	}
	return false
}

// Skips reports whether the entry leaves out a folder as rebuildable. An undo
// keeps everything, and a root is kept wherever it lies.
func (h Header) Skips(dir string, ignorer *gitfile.Ignorer) bool {
	return len(h.Undoes) == 0 && ignorer.Rebuildable(dir) &&
		!slices.ContainsFunc(h.Roots, func(root string) bool { return within(root, dir) })
}

func within(name, dir string) bool {
	return dir != "" && strings.HasPrefix(name, dir) && (len(name) == len(dir) || dir == "/" || name[len(dir)] == '/')
}

// Package entry is the log of what one command changes, and its reduction to a
// manifest. docs/undo-format.md describes both.
package entry

import (
	"slices"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/codec"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// Header opens a log.
type Header = manifest.Header

// Kind says what a record tells.
type Kind byte

// Records up to Swap are written before their call, with the state before it.
const (
	Touch    Kind = iota + 1 // the file may change in place
	Create                   // something new comes to Path
	Remove                   // the entry goes, with all below it
	Move                     // it goes to To
	Swap                     // it changes places with To, whose Touch comes just before
	Absent                   // nothing is at a path of a partial entry
	Skip                     // changes in this rebuildable folder are not kept
	Drop                     // a rebuildable folder was removed
	Lose                     // a change here could not be followed
	Restore                  // an undo gave the content Same the version in State
	Leave                    // the command has finished with Path, and left it so
	Late                     // someone changed Path before a killed entry could be closed
	Forget                   // what the log has said of this inode's number no longer holds
	Hold                     // like Leave, but a job still has the file open for writing
	Release                  // the job has closed such a file
	Watch                    // like Touch, for a file that an earlier command's job has open
	Unwatch                  // that file has turned out to be a log
	Renumber                 // a move has given the file another inode number, as on an overlay
	Seal                     // like Leave, for a new file that counts as older from now on
	Revive                   // what an undo creates at Path next is the file of Origin
	lastKind = Revive
)

// Record is one fact in a log.
type Record struct {
	Kind     Kind
	Path, To string
	State    disk.State
	Copy     uint64 // the number of the file that holds the content, or 0
	Lost     string // why there is no copy, although one was due
	Same     disk.Version
	Origin   manifest.Origin
	At       int64 // in nanoseconds; format 1 has none
}

// End is how an entry ended.
type End struct {
	Bytes    int64 // that the copies take; Close works it out
	Finished bool  // no kill and no error cut the work short
}

// ErrDamaged is the error for a log that guardrun cannot have written.
var ErrDamaged = codec.ErrDamaged

// Skips reports whether an entry leaves out a folder as rebuildable. An undo
// keeps everything, and a root is kept wherever it lies.
func Skips(h *Header, dir string, ignorer *gitfile.Ignorer) bool {
	return len(h.Undoes) == 0 && ignorer.Rebuildable(dir) &&
		!slices.ContainsFunc(h.Roots, func(root string) bool { return disk.Within(root, dir) })
}

// A Stamp is the part of a state that shows whether someone has changed a file.
// The recorder and the reducer must agree on that, so both compare these.
type Stamp struct {
	version        disk.Version
	mode, uid, gid uint32
}

// StampOf returns a state's stamp. That of a folder ignores what is in it.
func StampOf(state disk.State) Stamp {
	if state.IsFolder() {
		state.Version = disk.Version{}
	}
	return Stamp{state.Version, state.Mode, state.UID, state.GID}
}

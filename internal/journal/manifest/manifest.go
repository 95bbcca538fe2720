// Package manifest is what a closed entry says: an immutable list of rows.
//
// Rows are in the order of their times, and each path is as it was named at
// its row's time. Applied in order to the files before the command, the rows
// give the files after it; inverted and in reverse order, they undo it. So a
// folder is created before what comes into it, and is empty when it is removed.
//
// A path has one row for as long as only the command changes it. It gets a
// further one when someone else has changed it in between. What the command
// made and removed again has none.
package manifest

import (
	"path"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// Header says whose work an entry is.
type Header struct {
	ID, Session, Command, Project string

	At       int64    // when the first change came, in nanoseconds
	Roots    []string // no path of the entry lies outside these
	FollowUp bool     // background jobs made the changes, after the command had ended
	Partial  bool     // only some paths were kept, before the command ran
	Process  int      // of a partial entry's command, or 0
	Undo
}

// Undo says what an entry takes back. It is empty for a command's.
type Undo struct {
	Undoes []string // ids
	Partly []string // those among them of which something is left for another undo
	Unmet  []string // those of the rest of which something could not be taken back
}

// Totals is what can be known of an entry without reading its rows.
type Totals struct {
	Rows int
	// Changes counts the rows for which Differs is true. An entry that has rows
	// but no changes only explains new times: it is stored, and not listed.
	Changes     int
	Bytes       int64    // that the copies took when the entry was closed
	Finished    bool     // no kill and no error cut the work short
	Gap         bool     // changes were made that have no row
	Rebuildable []string // folders that were changed and not kept
	Dropped     bool     // one of those was removed
	Until       int64    // when the entry was closed, in nanoseconds
	// Surveys has gitplan.Survey's notes, by git directory. An entry that was
	// killed or migrated has none.
	Surveys map[string][]byte
}

// Listed reports whether the entry is one to a user.
func (t Totals) Listed() bool { return t.Changes > 0 || t.Gap || t.Dropped }

// Empty reports whether the entry is not worth storing. An undo always is.
func (m *Manifest) Empty() bool { return m.Rows == 0 && !m.Listed() && len(m.Undoes) == 0 }

// Kind says what a row tells.
type Kind byte

const (
	// Change takes Path from Before to After. It is a creation if Before does not
	// exist, and a deletion if After does not. If both do, either both are folders
	// (the mode or owner changed) or neither is, and then the file was written in
	// place if the inode is the same, and else replaced.
	Change Kind = iota + 1
	// Move renames From to Path, with all below it. Nothing is at Path then: what
	// the rename replaced has a deletion before it. Before and After both show
	// what moved, and have no copy. An exchange is three moves, by way of a name
	// that never existed.
	Move
	// Release ends what Row.Open began: the job has closed the file. Before and
	// After both show how it left it, and a later change is someone else's.
	Release
	// Untracked is a change at Path that could not be followed. Before.Lost says why.
	Untracked
	// Restored says that an undo gave the content that once had Before.Version
	// the new After.Version. It has no path.
	Restored
)

// Row is one change.
type Row struct {
	Kind          Kind
	At            int64 // when the change began, in nanoseconds; the entry's time in format 1
	Path          string
	From          string // of a Move
	Before, After Side
	// Open tells that a job of the session still had the file open for writing at
	// After. What happens to it from then until its next Release row, which is in
	// the job's follow-up entry, is the session's work too, and no conflict.
	Open bool
	// Origin, where an undo made After, is the row whose Before it brings back.
	Origin Origin
}

// Origin names a row by its entry's At and its place among the rows.
type Origin struct {
	Entry int64
	Row   int
}

// Side is a path's state at one end of a row. The zero value is no file.
//
// Device and Inode group the hard links within one entry. They do not identify
// a file across entries, since numbers are reused and devices are renumbered at
// a reboot. Changed is 0 where it cannot be relied on.
type Side struct {
	disk.State
	// Copy numbers the entry's file with the content, or is 0. Before has one if
	// the content of a regular file was replaced or deleted, unless another of its
	// hard links still has it. After has one for small text files, up to a bound.
	// Sides with equal contents may share a number. The copy has the side's Size,
	// and its Sum if there is one.
	Copy uint64
	// Original tells that the copy is the file itself, renamed or linked into the
	// store, so that it had the side's Modified time when the entry was closed.
	Original bool
	// Unknown, on After, tells that someone changed the path before it could be
	// looked at, as after a kill. The state is theirs, so it is a conflict.
	Unknown bool
	// Lost says why Before has no copy, although one was due.
	Lost string
}

// SameContent reports whether two states are known to have the same type and
// content: by digest where both have one, and else by version.
func SameContent(a, b disk.State) bool {
	switch {
	case a.Type() != b.Type() || a.Target != b.Target:
		return false
	case !a.IsRegular():
		return true
	case a.Sum != "" && b.Sum != "":
		return a.Sum == b.Sum
	}
	return a.Version == b.Version
}

// Differs reports whether the row is a change to a user. One that is not, such
// as a file written again with the same content, still links the version before
// it to the version after it.
func (r Row) Differs() bool {
	switch r.Kind {
	case Change:
		return r.Open || r.Rewrites() || !r.Before.SameAccess(r.After.State)
	case Move, Untracked:
		return true
	case Release, Restored:
	}
	return false
}

// Rewrites reports whether a Change gives the path another type or content.
func (r Row) Rewrites() bool {
	before, after := r.Before, r.After
	if before.IsRegular() && after.IsRegular() && (before.Sum == "" || after.Sum == "") {
		if before.Copy == 0 && before.Lost == "" {
			return before.Inode != after.Inode // it was never opened for writing
		}
		// A program can set a file's time back, but not that of its inode.
		return before.Version != after.Version || before.Changed != after.Changed
	}
	return !SameContent(before.State, after.State)
}

// Covers reports whether a path is clean and lies in one of the roots.
func (h Header) Covers(name string) bool {
	if len(name) < 2 || name[0] != '/' || path.Clean(name) != name || strings.IndexByte(name, 0) >= 0 {
		return false
	}
	for _, root := range h.Roots {
		if disk.Within(name, root) {
			return true
		}
	}
	return false
}

// Package journal lists, shows and takes back what commands have changed.
// Package record writes the entries that it reads.
package journal

import (
	"time"
)

// Entry is what one command changed. Its paths are relative to the project if
// they lie in it.
type Entry struct {
	ID      string    `json:"id"`
	Session string    `json:"session"`
	At      time.Time `json:"at"`
	Command string    `json:"command"`
	Files   []Change  `json:"files"`
	Bytes   int64     `json:"bytes"` // kept in the store

	NotKept     []Problem `json:"not_kept,omitempty"`
	Rebuildable []string  `json:"rebuildable,omitempty"` // changed, and not kept on purpose
	Undoes      []string  `json:"undoes,omitempty"`
	Partly      []string  `json:"-"` // those among Undoes of which something stays in effect

	Undone       bool `json:"undone,omitempty"`
	PartlyUndone bool `json:"partly_undone,omitempty"` // an undo took back all that it could, which was not all
	Running      bool `json:"running,omitempty"`
	Killed       bool `json:"killed,omitempty"`
	Partial      bool `json:"partial,omitempty"`
	FollowUp     bool `json:"follow_up,omitempty"`
	Incomplete   bool `json:"incomplete,omitempty"` // its log lacks some changes
	Expired      bool `json:"expired,omitempty"`    // its copies have gone
}

// Kind is a kind of change.
type Kind string

// The kinds. Modified stands for content, type, mode and owner.
const (
	Created  Kind = "created"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
	Moved    Kind = "moved"
)

// Change is what became of one path. A folder that was created or deleted is
// listed only if nothing in it is.
type Change struct {
	Path   string `json:"path"`
	Kind   Kind   `json:"change"`
	From   string `json:"from,omitempty"` // where a moved one was
	Folder bool   `json:"folder,omitempty"`
}

// Problem is a path that cannot be taken back, and why.
type Problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Selection picks entries: the one with the ID, or that with the id Since and
// the later ones of its session, or all of the Session. Without any of these it
// is the latest that can be undone.
type Selection struct {
	ID, Since, Session string
	Paths              []string // resolved; if there are any, only these count
}

// Options say how to undo.
type Options struct {
	DryRun, Force, SkipConflicts bool
	// ID, Session and Command are those of the undo's own entry.
	ID, Session, Command string
	// Confirm, if set, is asked before the latest entry is undone, if that is not
	// of the latest session.
	Confirm func(Entry) bool
}

// Result is what an undo did, or would do. With Conflicts it did nothing.
type Result struct {
	Entries []Entry  // latest first, each with the changes that were taken back
	Already bool     // the entry had been undone before
	Refs    []string // what became of git's refs, in words
	Merged  []string // files in which someone else's edits stay
	Gone    []string // made by a command, and since deleted or moved out of the project
	Redo    string   // the id of the undo's own entry

	Conflicts []Problem
	Skipped   []Problem // conflicts that were left as they are
	Since     string    // the id for --since that takes along the entries that are in the way
	NotKept   []Problem
	Left      []Problem // refs that someone else has moved on
	Stayed    []Problem // what a command made, and is left on purpose

	Writing []string // the files that a job still has open; these paths are absolute
	JobsRun bool     // jobs of the selection are still changing things
}

// Complete reports whether everything is back.
func (r Result) Complete() bool {
	return len(r.Conflicts)+len(r.Skipped)+len(r.NotKept)+len(r.Left) == 0
}

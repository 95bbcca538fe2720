// Package record keeps what a command is about to change. Each method stands
// around one call on files: it writes down the intent, saves what would be
// lost, and then lets the call be made.
package record

import (
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// FollowUpSuffix makes the id of a command's entry that of its background jobs.
const FollowUpSuffix = ".jobs"

// Spec says what to keep of one command. The zero value keeps nothing.
type Spec struct {
	Store store.Store

	ID, Session, Command, Project string

	// Roots are the kept files and folders, and Except the places in them that
	// are not kept. The innermost counts. All are resolved.
	Roots, Except []string
	// Strict refuses a change that cannot be kept. Otherwise it goes ahead.
	Strict bool
}

// Root returns the kept root in which a resolved path lies, or "".
func (s *Spec) Root(path string) (root string) {
	for _, kept := range s.Roots {
		if len(kept) > len(root) && paths.Within(path, kept) {
			root = kept
		}
	}
	if root == "" || paths.Within(path, s.Store.Dir) {
		return ""
	}
	for _, place := range s.Except {
		if len(place) > len(root) && paths.Within(path, place) {
			return ""
		}
	}
	return root
}

// Loss is a change that cannot be kept. A strict recorder returns it in place
// of making the call.
type Loss struct {
	Path, Reason string
}

func (l *Loss) Error() string { return "cannot keep " + l.Path + ": " + l.Reason }

// Target is a resolved path that something unsupervised is about to change.
type Target struct {
	Path string
	Tree bool // what lies below it may change too
}

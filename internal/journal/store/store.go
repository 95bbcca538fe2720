// Package store is the folder that holds every project's entries: where each
// lies, what may be added, and what goes when room is short. docs/undo-format.md
// describes the layout.
package store

import (
	"cmp"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// Store is the folder, and the limits that the user has set for it.
type Store struct {
	Dir     string
	MaxSize int64 // bytes, for all projects together
	MaxCopy int64 // bytes, for a file that is changed in place
	MaxDays int
}

// Ref names an entry's folder.
type Ref struct {
	Dir, ID string
	Project string // where the project is now, or was last seen
	At      int64  // when the entry began, in nanoseconds
	Open    bool   // its log is not closed
	Expired bool   // it has its manifest, and no contents

	Unreduced bool // its log is closed, and it has no manifest yet
}

// ByAge puts older entries first.
func ByAge(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.At, b.At), strings.Compare(a.ID, b.ID))
}

// Rebase returns where a path of the entry is now. recorded is the project's
// path in the entry's header, which differs from r.Project after a move.
func (r Ref) Rebase(recorded, path string) string {
	if recorded == r.Project || r.Project == "" || !paths.Within(path, recorded) {
		return path
	}
	return r.Project + path[len(recorded):]
}

// OwnContent is the reason for a content that Budget.Admit let go uncopied.
const OwnContent = "there was no room for it, and the session itself had made it"

// Dropped is the error for a content that the store has deleted on purpose.
type Dropped struct{ Reason string }

func (d *Dropped) Error() string { return d.Reason }

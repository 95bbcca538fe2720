package filepolicy

import (
	"path/filepath"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/protected"
)

// Op is a kind of change.
type Op int

// The ops up to Delete change the folder that holds the path.
const (
	Create      Op = iota // a regular file
	MakeDir               // a folder
	MakeSpecial           // a symlink or a FIFO
	Replace               // another file is renamed over it
	Delete                // it is removed, or renamed away
	Append                // it is written at its end only
	Overwrite
	Stamp        // times
	Touch        // owner, attributes, or a mode that leaves the owner's access
	MakeRunnable // a mode that adds the right to run a file
	LockOut      // a mode that takes away the owner's access
)

func (op Op) String() string {
	return [...]string{"create", "create", "create", "replace", "delete", "write", "write", "change", "change", "change", "change"}[op]
}

func (op Op) cosmetic() bool {
	return op == Stamp || op == Touch || op == MakeRunnable
}

// Change is one change to a resolved path.
type Change struct {
	Op    Op
	Path  string
	IsDir bool
	// Tree is set if the change also reaches everything in the folder.
	Tree bool
	// Program returns the executable that makes the change. It is seldom called,
	// and nil stands for any program but git.
	Program func() string
	// Lent reports whether a path is lent to the process that makes the change. nil
	// stands for none.
	Lent func(path string) bool
}

func (c Change) isLent() bool { return c.Lent != nil && c.Lent(c.Path) }

// Subject returns the file that needs to be writable: for a change to a folder's
// entries, that folder.
func (c Change) Subject() string {
	if c.Op <= Delete {
		return filepath.Dir(c.Path)
	}
	return c.Path
}

// Cause says which part of the policy refuses a change.
type Cause int

// The causes.
const (
	Outside          Cause = iota + 1 // the path is not writable
	System                            // it is a device, whose metadata is the system's
	RemovesProtected                  // a protected path would go with it
	InsideProtected                   // it is a protected path, or lies in one
	Denied                            // by a Write rule
	Hidden                            // what cannot be read cannot be changed
)

// Refusal says why a change is not made.
type Refusal struct {
	vocab.Blocked
	Cause Cause
	Entry protected.Entry // for RemovesProtected and InsideProtected
	Rule  *vocab.Rule     // for Denied
	// Program is that of the Change, if one was refused.
	Program func() string
}

func (c Change) refuse(cause Cause, reason, hint string) *Refusal {
	return &Refusal{Cause: cause, Program: c.Program, Blocked: vocab.Blocked{Act: c.Op.String(), Target: c.Path, Reason: reason, Hint: hint}}
}

func (r *Refusal) wanting(want vocab.Want) *Refusal {
	r.Want = want
	return r
}

func (r *Refusal) at(entry protected.Entry) *Refusal {
	if r != nil {
		r.Entry = entry
	}
	return r
}

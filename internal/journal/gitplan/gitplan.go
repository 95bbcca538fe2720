// Package gitplan plans the part of an undo that lies in a git directory. It
// compares refs and the index by what they mean, not by the files that hold them.
// It only reads, and runs no git.
package gitplan

// File is one side of a Row. The zero value stands for no file.
type File struct {
	Exists, Folder bool
	// Read returns a regular file's content, or an error if that was not kept.
	// It is nil for other types of file.
	Read func() ([]byte, error)
}

// Row is one change to one path. A move is two rows.
type Row struct {
	Path          string // relative to the git directory
	Before, After File
	At            int64 // when the change began, in nanoseconds
	// Intact says that nobody changed the path between this row and the next one
	// that is being undone, or the present.
	Intact bool
	Key    int // the caller's name for the row
}

// Entry is what one command did in a git directory.
type Entry struct {
	Rows   []Row  // the earliest first
	Survey []byte // what Survey said at the command's end, if it was asked
}

// Action says what a Step does.
type Action int

// The actions. Restore and Write replace what is there, and make missing folders.
const (
	Restore Action = iota + 1 // put the row's Before at the path, with its mode and time
	Write                     // put the content there, with the mode of the file that it replaces
	Remove                    // a folder goes only if it is empty, and stays without a word
)

// Step is one change that the undo has to make.
type Step struct {
	Action  Action
	Path    string // relative to the git directory
	Key     int    // for Restore, the row
	Content []byte // for Write
}

// RefChange is a ref that the undo gives another value. A value is an object's
// id, or "ref: " and a name; the empty one stands for no ref.
type RefChange struct{ Name, From, To string }

// Problem is a part of the work that the undo does not take back.
type Problem struct{ What, Why string }

// Result is the plan for one git directory.
type Result struct {
	Steps []Step
	// Ordinary has the keys of the rows that are undone like those of any other
	// file: config, hooks and whatever git does not own.
	Ordinary []int
	// Anchors are the .git files of worktrees that the work made, and that stay. Without
	// one, git would prune the worktree, and with it any commit that only its HEAD has.
	Anchors []string
	Refs    []RefChange
	// Left is never a conflict, and no force changes it. The rest is undone, and
	// the undo does not count as complete.
	Left []Problem
	// Remains has the key of a row for each command of which something is left.
	Remains []int
}

package trap

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// Tools knows the particular programs whose calls need more than the usual route. The
// server knows none by name. A nil result means that the usual route applies.
type Tools interface {
	// WriteIfValid returns a writer for a refused open that may go ahead if the text is right.
	WriteIfValid(filepolicy.Change, *filepolicy.Refusal) TextWriter
	// RenameAsWrite returns a function that stands in for the rename of one regular file over
	// an existing one, by writing the file at the given path. The call is judged as that write.
	RenameAsWrite(from, to Name) func(target string) error
	// RenameIfValid returns a function that stands in for an allowed rename of a regular
	// file with the given mode, and may still refuse it for its text.
	RenameIfValid(from, to Name) func(mode uint32) (*filepolicy.Refusal, error)
	// CheckConnect returns why a Unix socket that no grant has opened must not be reached.
	CheckConnect(Connection) *vocab.Blocked
	// NeedsNoLoan reports whether a process that is refused a lent file loses nothing by
	// that, so that the refusal is not worth reporting.
	NeedsNoLoan(pid int) bool
	// IsIncidental reports whether a refusal outside the roots is of a write that its
	// program does without.
	IsIncidental(*filepolicy.Refusal) bool
	// EndDaemons is called when the command has ended, with a test for processes that have a loan.
	EndDaemons(hasCredential func(pid int) bool)
}

// A TextWriter gets an open file and all that the caller wrote for it, or just over
// MaxText of that. It writes the text or refuses it.
type TextWriter func(file int, text []byte) *filepolicy.Refusal

// MaxText is the longest text that a TextWriter gets whole.
const MaxText = 64 << 10

// A Name is an entry of a pinned folder.
type Name struct {
	Dir  int
	Base string
	Path string // where it was when the call was decoded
}

// Pinned returns a path that leads through the pinned folder to the entry.
func (n Name) Pinned() string { return entry{dir: n.Dir, name: n.Base}.pinnedPath() }

func (e entry) exported() Name { return Name{e.dir, e.name, e.path} }

// A Connection is a caller's attempt to reach a Unix socket.
type Connection struct {
	Path          string
	Pinned        string // a path that leads to the same socket, wherever that is moved
	Closed        bool   // it is among the policy's closed sockets
	Program       func() string
	HasCredential func() bool
}

// ClosedSocket is the refusal for a socket whose daemon runs outside the sandbox.
func ClosedSocket(path string) *vocab.Blocked {
	return &vocab.Blocked{
		Act: "connect to", Target: path, Reason: "the daemon behind it would run things outside the sandbox",
		Hint: fmt.Sprintf("the user can open it to one tool: a [[grant]] with match and sockets = [%q]", path),
	}
}

// divertWrite reports whether Tools takes on a refused open. If so, the operation hands
// out a pipe in place of the file, so that only checked text reaches the file.
func (c *call) divertWrite(op *operation, refusal *filepolicy.Refusal) bool {
	if op.flags&unix.O_ACCMODE != unix.O_WRONLY || op.flags&unnamed != 0 {
		return false
	}
	write := c.Tools.WriteIfValid(op.change, refusal)
	if write == nil {
		return false
	}
	open, isNew := op.commit, op.kind == creates
	if !isNew {
		open = c.reopen(op.file, unix.O_WRONLY).commit // the old text stays until there is a new one
	}
	report, path, closeOnExec := c.Blocked, op.change.Path, op.flags&unix.O_CLOEXEC != 0
	op.commit = func() reply {
		r := open()
		if !r.made() {
			return r
		}
		pipe, err := c.appends.addWhole(r.fd, func(file int, text []byte) {
			if refusal := write(file, text); refusal != nil {
				if report(refusal); isNew && isEmpty(file) {
					removeIfSame(path, file)
				}
			}
		})
		if err != nil {
			if isNew {
				r.undoCreate()
			}
			return result(err)
		}
		return give(pipe, closeOnExec)
	}
	return true
}

func isEmpty(file int) bool {
	var stat unix.Stat_t
	return unix.Fstat(file, &stat) != nil || stat.Size == 0
}

// removeIfSame removes path if it still names an open file.
func removeIfSame(path string, file int) {
	var made, found unix.Stat_t
	if unix.Fstat(file, &made) == nil && unix.Lstat(path, &found) == nil && made.Dev == found.Dev && made.Ino == found.Ino {
		_ = unix.Unlink(path)
	}
}

// overwrite decodes a rename as a write to its target.
func (c *call) overwrite(target entry, write func(target string) error) operation {
	f, err := c.file(origin{target.dir, target.name}, false)
	if err != nil {
		return c.undecoded(err)
	}
	if !is(f.stat, unix.S_IFREG) {
		return settle(fail(unix.EACCES))
	}
	return operation{
		kind: writes, change: c.change(filepolicy.Overwrite, f.path, false), file: f, refusal: unix.EACCES,
		commit: func() reply { return result(write(f.pinnedPath())) },
	}
}

package disk

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const searchOnly = unix.O_RDONLY

// Chmod sets the mode of the entry itself.
func (n Name) Chmod(perm uint32) error {
	return unix.Fchmodat(n.Dir, n.Base, perm, unix.AT_SYMLINK_NOFOLLOW)
}

// MakePipe creates a FIFO.
func (n Name) MakePipe() error {
	return unix.Mkfifo(n.Path, 0o600)
}

// Identify returns the entry's identity.
func (n Name) Identify() Identity {
	var stat unix.Stat_t
	_ = unix.Fstatat(n.Dir, n.Base, &stat, unix.AT_SYMLINK_NOFOLLOW)
	state := StateOf(&stat)
	return Identity{state.ID(), state.Type(), stat.Btim.Nano()}
}

// Unused reports whether no process is known to have the file open. This
// system does not tell.
func (Name) Unused() bool { return false }

// Writers returns the file's state. This system does not tell whether any process
// has it open for writing.
func (n Name) Writers() (state State, some, known bool) {
	state, _ = n.Look()
	return state, false, false
}

// OpenForWriting returns the files that processes are known to have open for
// writing. This system does not tell.
func OpenForWriting() map[ID]string { return nil }

// FilesystemOf returns the quirks of the filesystem around path.
func FilesystemOf(string) Filesystem { return Filesystem{} }

// Fill copies the content of from into the empty file to.
func Fill(to, from *os.File) error {
	_, err := io.Copy(to, from)
	return err
}

// clone reports whether it has created the entry as a clone.
func (n Name) clone(from *os.File) bool {
	return unix.Fclonefileat(int(from.Fd()), n.Dir, n.Base, 0) == nil
}

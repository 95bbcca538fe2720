package disk

import (
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const searchOnly = unix.O_PATH

// Chmod sets the mode of the entry itself.
func (n Name) Chmod(perm uint32) error {
	fd, err := unix.Openat(n.Dir, n.Base, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), perm)
}

// MakePipe creates a FIFO.
func (n Name) MakePipe() error {
	return unix.Mkfifoat(n.Dir, n.Base, 0o600)
}

// Born returns when the file was made, or 0 if the filesystem does not say.
func (n Name) Born() int64 {
	var stat unix.Statx_t
	if unix.Statx(n.Dir, n.Base, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}

// Unused reports whether no process has the regular file open or mapped. The
// kernel grants a write lease only then.
func (n Name) Unused() bool {
	fd, err := unix.Openat(n.Dir, n.Base, unix.O_RDONLY|openFlags, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		return false
	}
	// The lease would outlast the close while another process looks at the descriptor.
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	return true
}

// Fill copies the content of from into the empty file to.
func Fill(to, from *os.File) error {
	if unix.IoctlFileClone(int(to.Fd()), int(from.Fd())) == nil {
		return nil
	}
	_, err := io.Copy(to, from)
	return err
}

// clone reports whether it has created the entry as a clone. Here Fill does that.
func (Name) clone(*os.File) bool { return false }

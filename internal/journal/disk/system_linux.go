package disk

import (
	"errors"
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

// Identify returns the entry's identity.
func (n Name) Identify() Identity {
	var stat unix.Statx_t
	if unix.Statx(n.Dir, n.Base, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_BTIME, &stat) != nil {
		return Identity{}
	}
	file := Identity{ID: ID{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino}, Type: uint32(stat.Mode) & typeMask}
	if stat.Mask&unix.STATX_BTIME != 0 {
		file.Born = stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
	}
	return file
}

// Unused reports whether no process has the regular file open or mapped. The
// kernel grants a write lease only then.
func (n Name) Unused() bool {
	fd, err := unix.Openat(n.Dir, n.Base, unix.O_RDONLY|openFlags, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return tryLease(fd, unix.F_WRLCK) == nil
}

// Writers says whether any process has the regular file open for writing, or mapped
// so, and returns the state that it has afterwards. The kernel grants a read lease
// only if none has. It gives no answer for another's file, or on a filesystem
// without leases.
func (n Name) Writers() (state State, some, known bool) {
	fd, err := unix.Openat(n.Dir, n.Base, unix.O_RDONLY|openFlags, 0)
	if err != nil {
		state, _ = n.Look()
		return state, false, false
	}
	defer unix.Close(fd)
	err = tryLease(fd, unix.F_RDLCK)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return State{}, false, false
	}
	some = errors.Is(err, unix.EAGAIN) && !isRemote(fd)
	return StateOf(&stat), some, some || err == nil
}

// isRemote reports whether a file lies on a network share, which also refuses a
// lease because its server has granted none.
func isRemote(fd int) bool {
	var stat unix.Statfs_t
	_ = unix.Fstatfs(fd, &stat)
	return stat.Type == unix.NFS_SUPER_MAGIC || stat.Type == unix.CIFS_SUPER_MAGIC || stat.Type == unix.SMB2_SUPER_MAGIC
}

// OpenForWriting returns the paths of the regular files that processes have open
// for writing, as far as this process may inspect them. It is for the files about
// which Writers has no answer, and misses a mapping whose descriptor is closed.
func OpenForWriting() map[ID]string {
	files := map[ID]string{}
	_ = ByPath("/proc").Each(func(process Name) error {
		if _, err := strconv.Atoi(process.Base); err != nil {
			return nil
		}
		_ = ByPath(process.Path + "/fd").Each(func(link Name) error {
			var stat unix.Stat_t
			// The link's mode shows how the file was opened.
			if state, err := link.Look(); err == nil && state.Perm()&0o200 != 0 && unix.Fstatat(link.Dir, link.Base, &stat, 0) == nil {
				if file := StateOf(&stat); file.IsRegular() {
					files[file.ID()] = state.Target
				}
			}
			return nil
		})
		return nil
	})
	return files
}

// tryLease takes a lease and gives it up. In between, another's open of the file
// waits, or fails if it must not block. So these are raw calls, which unlike others
// never wait for the scheduler on their return. The lease is given up by a call
// because it would outlast the close while another process looks at the descriptor.
// The signal for a broken lease is SIGIO, which the Go runtime ignores.
func tryLease(fd int, kind uintptr) error {
	if _, _, errno := unix.RawSyscall(unix.SYS_FCNTL, uintptr(fd), unix.F_SETLEASE, kind); errno != 0 {
		return errno
	}
	_, _, _ = unix.RawSyscall(unix.SYS_FCNTL, uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	return nil
}

// FilesystemOf returns the quirks of the filesystem around path.
func FilesystemOf(path string) Filesystem {
	var stat unix.Statfs_t
	_ = unix.Statfs(path, &stat)
	overlay := stat.Type == unix.OVERLAYFS_SUPER_MAGIC
	return Filesystem{SilentMaps: stat.Type == unix.TMPFS_MAGIC, HiddenMaps: overlay}
}

// Fill copies the content of from into the empty file to. Holes stay holes.
func Fill(to, from *os.File) error {
	if unix.IoctlFileClone(int(to.Fd()), int(from.Fd())) == nil {
		return nil
	}
	var stat unix.Stat_t
	if unix.Fstat(int(from.Fd()), &stat) != nil || stat.Blocks*512 >= stat.Size {
		_, err := io.Copy(to, from)
		return err
	}
	for end := int64(0); ; {
		start, err := from.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			return to.Truncate(stat.Size)
		} else if err != nil {
			return err
		}
		if end, err = from.Seek(start, unix.SEEK_HOLE); err != nil {
			return err
		}
		for _, file := range []*os.File{from, to} {
			if _, err := file.Seek(start, io.SeekStart); err != nil {
				return err
			}
		}
		if _, err := io.CopyN(to, from, end-start); err != nil {
			return err
		}
	}
}

// clone reports whether it has created the entry as a clone. Here Fill does that.
func (Name) clone(*os.File) bool { return false }

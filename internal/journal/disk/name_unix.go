//go:build unix

package disk

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Name is an entry of an open folder. It need not exist.
type Name struct {
	Dir  int
	Base string
	Path string // absolute and resolved
}

// ByPath returns the Name of a path whose folders can be trusted.
func ByPath(path string) Name {
	return Name{unix.AT_FDCWD, path, path}
}

// StateOf converts the result of a stat call.
func StateOf(stat *unix.Stat_t) State {
	return State{
		Mode: wide32(stat.Mode), UID: stat.Uid, GID: stat.Gid, Device: wide64(stat.Dev), Links: wide64(stat.Nlink),
		Version: Version{stat.Ino, stat.Size, stat.Mtim.Nano()}, Changed: stat.Ctim.Nano(),
	}
}

// The fields of a stat have other widths on each system.
func wide32[T uint16 | uint32](n T) uint32 { return uint32(n) }

func wide64[T int32 | uint16 | uint32 | uint64](n T) uint64 { return uint64(n) }

// Look returns the state of the entry. That there is none is no error.
func (n Name) Look() (State, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(n.Dir, n.Base, &stat, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
		return State{}, nil
	} else if err != nil {
		return State{}, err
	}
	state := StateOf(&stat)
	if state.Type() != Symlink {
		return state, nil
	}
	target := make([]byte, unix.PathMax)
	size, err := unix.Readlinkat(n.Dir, n.Base, target)
	state.Target = string(target[:max(size, 0)])
	return state, err
}

// Born returns when the file was made, or 0 if the filesystem does not say.
func (n Name) Born() int64 { return n.Identify().Born }

const openFlags = unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC

// Open opens the entry itself, and never waits.
func (n Name) Open(flags int, perm uint32) (*os.File, error) {
	fd, err := unix.Openat(n.Dir, n.Base, flags|openFlags, perm)
	if err != nil {
		return nil, err
	}
	// A descriptor that blocks is not offered to the runtime's poller.
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags&unix.O_APPEND)
	return os.NewFile(uintptr(fd), n.Path), nil
}

// OpenAsOwner is Open for a file whose mode may shut its owner out.
func (n Name) OpenAsOwner(flags int) (*os.File, error) {
	file, err := n.Open(flags, 0)
	if !errors.Is(err, unix.EACCES) {
		return file, err
	}
	state, _ := n.Look()
	if !state.IsRegular() || n.Chmod(state.Perm()|0o600) != nil {
		return nil, err
	}
	defer func() { _ = n.Chmod(state.Perm()) }()
	return n.Open(flags, 0)
}

// Admit lets the owner look into a folder whose mode shuts them out, until the
// function that it returns is called.
func (n Name) Admit(state State) (shut func()) {
	if state.Perm()&0o500 == 0o500 || n.Chmod(state.Perm()|0o500) != nil {
		return func() {}
	}
	return func() { _ = n.Chmod(state.Perm()) }
}

// Each calls visit for every entry of the folder. It holds few names at a time.
func (n Name) Each(visit func(Name) error) error {
	folder, err := n.Open(unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	for fd := int(folder.Fd()); ; {
		names, err := folder.Readdirnames(1024)
		for _, base := range names {
			if err := visit(Name{fd, base, Join(n.Path, base)}); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// EachSocket calls visit with the name of every socket in the folder.
func (n Name) EachSocket(visit func(base string)) {
	folder, err := n.Open(unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	defer func() { _ = folder.Close() }()
	for err == nil {
		var entries []os.DirEntry
		entries, err = folder.ReadDir(1024)
		for _, entry := range entries {
			if entry.Type() == os.ModeSocket {
				visit(entry.Name())
			}
		}
	}
}

// SetModified sets the entry's times.
func (n Name) SetModified(nanoseconds int64) error {
	at := unix.NsecToTimespec(nanoseconds)
	return unix.UtimesNanoAt(n.Dir, n.Base, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
}

// Space returns the free and the total bytes of the filesystem around path.
func Space(path string) (free, total int64, err error) {
	var stat unix.Statfs_t
	err = unix.Statfs(path, &stat)
	return int64(stat.Bavail) * blockSize(stat.Bsize), int64(stat.Blocks) * blockSize(stat.Bsize), err
}

func blockSize[T uint32 | int64](n T) int64 { return int64(n) }

// CopyFrom creates the entry with the content and the attributes of from.
func (n Name) CopyFrom(from *os.File) error {
	if n.clone(from) {
		return n.Chmod(0o600)
	}
	to, err := n.Open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	CopyAttributes(to, from)
	if err = errors.Join(Fill(to, from), to.Close()); err != nil {
		_ = unix.Unlinkat(n.Dir, n.Base, 0)
	}
	return err
}

//go:build unix

package store

import (
	"encoding/binary"
	"errors"
	"path"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// usage spares a command the reading of every entry. Prune corrects it.
type usage struct {
	Bytes  int64
	Pruned int64 // when, in seconds
	Left   int64 // the bytes after that pruning
}

// account changes the usage file under its lock, and returns its content.
func (s Store) account(change func(*usage)) (u usage) {
	fd, err := unix.Open(s.Dir+"/usage", unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return u
	}
	defer unix.Close(fd)
	_ = unix.Flock(fd, unix.LOCK_EX)
	defer func() { _ = unix.Flock(fd, unix.LOCK_UN) }()
	data := make([]byte, binary.Size(u))
	_, _ = unix.Pread(fd, data, 0)
	_, _ = binary.Decode(data, binary.LittleEndian, &u)
	if change != nil {
		change(&u)
		_ = unix.Fchmod(fd, 0o600)
		_, _ = binary.Encode(data, binary.LittleEndian, u)
		_, _ = unix.Pwrite(fd, data, 0)
	}
	return u
}

// space is what the store's disk has left.
type space struct {
	free int64
	room int64 // above the floor of 512 MiB, or a twentieth of a small disk
}

func (s Store) space() (space, error) {
	free, total, err := disk.Space(s.Dir)
	// A store that is still to be made will lie in the nearest folder that exists.
	for dir := s.Dir; errors.Is(err, unix.ENOENT) && dir != path.Dir(dir); {
		dir = path.Dir(dir)
		free, total, err = disk.Space(dir)
	}
	if total == 0 && err == nil {
		const unbounded = 1 << 60
		return space{unbounded, unbounded}, nil // the filesystem has no size
	}
	return space{free, free - min(512<<20, total/20)}, err
}

// The reserve is a file that takes up space, so that a full disk still has room
// for the record of a deletion, and for an undo.
const reserveFile = "/reserve"

func (s Store) makeReserve() {
	const size = 1 << 20
	if left, _ := s.space(); left.room < 2*size {
		return
	}
	fd, err := unix.Open(s.Dir+reserveFile, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	_ = allocate(fd, size)
}

// ReleaseReserve frees a little space after a write has met a full disk. It
// reports whether there was any to free.
func (s Store) ReleaseReserve() bool { return unix.Unlink(s.Dir+reserveFile) == nil }

// withReserve calls write, and once more if it fails for space that can be freed.
func (s Store) withReserve(write func() error) error {
	err := write()
	if (errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT)) && s.ReleaseReserve() {
		return write()
	}
	return err
}

// blocks rounds a size up to what it takes on disk.
func blocks(size int64) int64 {
	const block = 4 << 10
	return (size + block - 1) / block * block
}

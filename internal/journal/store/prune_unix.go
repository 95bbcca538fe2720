//go:build unix

package store

import (
	"encoding/binary"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// usage spares a command the reading of every entry. Prune corrects it.
type usage struct {
	bytes  int64
	pruned int64 // when, in seconds
}

// account changes the usage file under its lock.
func (s Store) account(change func(*usage)) (u usage) {
	fd, err := unix.Open(s.Dir+"/usage", unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return u
	}
	defer unix.Close(fd)
	_ = unix.Flock(fd, unix.LOCK_EX)
	var data [16]byte
	_, _ = unix.Pread(fd, data[:], 0)
	u = usage{int64(binary.LittleEndian.Uint64(data[:])), int64(binary.LittleEndian.Uint64(data[8:]))}
	if change != nil {
		change(&u)
		_ = unix.Fchmod(fd, 0o600)
		binary.LittleEndian.PutUint64(data[:], uint64(u.bytes))
		binary.LittleEndian.PutUint64(data[8:], uint64(u.pruned))
		_, _ = unix.Pwrite(fd, data[:], 0)
	}
	return u
}

// weight returns about what a closed entry takes on disk.
func weight(log *entry.Log) int64 {
	const folderAndLog = 8 << 10
	return log.Bytes + log.Size() + folderAndLog
}

// Room returns how many bytes can be added before the disk reaches its floor
// of free space: 512 MiB, or a twentieth of a small disk.
func (s Store) Room() (int64, error) {
	free, total, err := disk.Space(s.Dir)
	if total == 0 && err == nil {
		return s.MaxSize, nil // the filesystem has no size
	}
	return free - min(512<<20, total/20), err
}

// PruneIfDue prunes when the store is over its size, and else once an hour.
func (s Store) PruneIfDue() {
	u := s.account(nil)
	since := time.Since(time.Unix(u.pruned, 0)).Abs()
	if room, _ := s.Room(); u.bytes > s.MaxSize || since > time.Hour || room < 0 && since > time.Minute {
		s.Prune()
	}
}

// Prune deletes what interrupted work has left, the entries that have expired,
// and the oldest ones while the store is too large or the disk too full. Size
// alone never costs the latest entry.
func (s Store) Prune() {
	if _, err := s.version(); err != nil {
		return
	}
	leftovers, _ := os.ReadDir(s.Dir)
	for _, item := range leftovers {
		if info, err := item.Info(); err == nil && strings.HasPrefix(item.Name(), gonePrefix) && (item.IsDir() || time.Since(info.ModTime()) > time.Minute) {
			_ = os.RemoveAll(s.Dir + "/" + item.Name())
		}
	}
	s.expireMarks()
	all := s.All()
	weights, total := weigh(all)
	room, _ := s.Room()
	excess := -room
	if total > s.MaxSize {
		excess = max(excess, total-s.MaxSize/10*9) // so that the next command need not prune again
	}
	for i, ref := range all {
		if (s.expired(ref) || excess > 0 && i < len(all)-1) && s.prune(ref) == nil {
			total, excess = total-weights[i], excess-weights[i]
		}
	}
	s.account(func(u *usage) { *u = usage{total, time.Now().Unix()} })
}

func (s Store) expired(ref Ref) bool {
	info, err := os.Lstat(ref.Dir + "/log")
	if err != nil || info.Size() == 0 {
		return ref.Open // it was killed at its start
	}
	return time.Since(info.ModTime()).Hours() > 24*float64(s.MaxDays)
}

// Size returns the number of entries, and about what they take on disk.
func (s Store) Size() (entries int, bytes int64) {
	all := s.All()
	_, bytes = weigh(all)
	return len(all), bytes
}

func weigh(all []Ref) (weights []int64, total int64) {
	weights = make([]int64, len(all))
	for i, ref := range all {
		if log, err := entry.Open(ref.Dir); err == nil {
			if log.Release(); log.Closed {
				weights[i] = weight(log)
			}
		}
		if weights[i] == 0 {
			weights[i] = entry.SizeOf(ref.Dir)
		}
		total += weights[i]
	}
	return weights, total
}

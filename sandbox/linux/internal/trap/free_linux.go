package trap

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A freeing moves the larger part of deleting a tree to another processor. The
// kernel frees a file's pages and blocks when its last descriptor is closed, so a
// file is pinned while it is removed, and the pin closed in the background: soon,
// and at the latest before the next trapped call that is no removal.
type freeing struct {
	run  atomic.Int32 // removals since any other call
	held atomic.Int32 // pins, from before they are opened until they are closed
	room int32        // how many there may be

	mu      sync.Mutex
	pins    []int
	running bool

	closing sync.Mutex
}

const (
	// longRun is the number of removals in a row after which more are likely.
	longRun = 16
	// With less free space than this, each file is freed at once.
	ampleSpace = 1 << 30
)

// remove is unlinkat.
func (f *freeing) remove(e entry, flags int) error {
	if f.run.Add(1) > longRun && runtime.NumCPU() > 1 {
		if pin, ok := f.pin(e); ok {
			defer f.add(pin)
		}
	}
	return unix.Unlinkat(e.dir, e.name, flags)
}

// pin leaves other filesystems alone. NFS and FUSE would keep the file under another
// name, so that its folder could not be removed.
func (f *freeing) pin(e entry) (int, bool) {
	var disk unix.Statfs_t
	if f.held.Add(1) <= f.room && unix.Fstatfs(e.dir, &disk) == nil &&
		disk.Type == unix.EXT4_SUPER_MAGIC && disk.Bavail*uint64(disk.Bsize) >= ampleSpace {
		if pin, err := unix.Openat(e.dir, strings.TrimRight(e.name, "/"), pinFlags|unix.O_NOFOLLOW, 0); err == nil {
			return pin, true
		}
	}
	f.held.Add(-1)
	return -1, false
}

func (f *freeing) add(pin int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pins = append(f.pins, pin); !f.running {
		f.running = true
		go f.work()
	}
}

func (f *freeing) work() {
	// This is for the kernel to time: the runtime's sleeps last a millisecond.
	pause := unix.NsecToTimespec((200 * time.Microsecond).Nanoseconds())
	for busy := true; busy; {
		_ = unix.Nanosleep(&pause, nil)
		f.mu.Lock()
		busy = len(f.pins) > 0
		f.running = busy
		f.mu.Unlock()
		f.closeAll()
	}
}

// flush ends the run of removals, and returns when its files are freed.
func (f *freeing) flush() {
	if f.run.Store(0); f.held.Load() > 0 {
		f.closeAll()
	}
}

func (f *freeing) closeAll() {
	f.closing.Lock()
	defer f.closing.Unlock()
	f.mu.Lock()
	pins := f.pins
	f.pins = nil
	f.mu.Unlock()
	for _, pin := range pins {
		_ = unix.Close(pin)
		f.held.Add(-1)
	}
}

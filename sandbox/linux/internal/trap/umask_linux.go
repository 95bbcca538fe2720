package trap

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// umasks tells how long a umask that was read from /proc stays true. It changes
// only through umask(2), which is trapped, but takes effect after the answer.
type umasks struct {
	// generation is 0 while every process has the umask that the command started with. It
	// is odd while a change may be under way.
	generation atomic.Uint64
	mu         sync.Mutex
	pending    map[uint32]uint32 // the new umask, by thread

	// known holds the umasks that have been read in knownGeneration, since a recent time.
	known           map[uint32]uint32
	knownGeneration uint64
	since           time.Time
}

// umaskLifetime is too short for a thread id to come round again.
const umaskLifetime = 20 * time.Millisecond

// setUmask lets a change of umask pass.
func (c *call) setUmask(mask uint32) reply {
	u := &c.umasks
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.pending == nil {
		u.pending = map[uint32]uint32{}
	}
	u.pending[c.tid] = mask & 0o777
	u.generation.Store(u.generation.Load() | 1)
	return pass()
}

// settleUmasks starts a new generation once each change has been made, or its thread is gone.
func (c *call) settleUmasks() {
	u := &c.umasks
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.pending, func(tid, mask uint32) bool {
		if tid == c.tid {
			return true // it has returned from that call
		}
		other := call{Server: c.Server, notification: notification{tid: tid}}
		defer other.closeProcFiles()
		text, err := other.readStatus()
		return err != nil || text.field("Umask") == "" || uint32(text.number("Umask", 8)) == mask
	})
	if len(u.pending) == 0 && u.generation.Load()%2 == 1 {
		u.generation.Add(1)
	}
}

func (c *call) callerUmask() (uint32, error) {
	if c.umasks.generation.Load()%2 == 1 {
		c.settleUmasks()
	}
	generation := c.umasks.generation.Load()
	if generation == 0 {
		return c.firstUmask, nil
	}
	if mask, ok := c.umasks.recall(c.tid, generation); ok {
		return mask, nil
	}
	text, err := c.readStatus()
	if err != nil {
		return 0, err
	}
	mask := uint32(text.number("Umask", 8))
	c.umasks.remember(c.tid, generation, mask)
	return mask, nil
}

func (u *umasks) recall(tid uint32, generation uint64) (mask uint32, ok bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if generation != u.knownGeneration || time.Since(u.since) > umaskLifetime {
		u.known, u.knownGeneration, u.since = map[uint32]uint32{}, generation, time.Now()
	}
	mask, ok = u.known[tid]
	return mask, ok
}

func (u *umasks) remember(tid uint32, generation uint64, mask uint32) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if generation == u.knownGeneration && generation%2 == 0 {
		u.known[tid] = mask
	}
}

// useUmask gives this process the caller's umask, so that the kernel applies
// it, or a default ACL instead, as it would have.
func (c *call) useUmask() (r reply, ready bool) {
	mask, err := c.callerUmask()
	switch {
	case err != nil:
		return c.undecoded(err).settled, false
	case mask == c.umask:
	case !c.exclusive:
		return reply{verb: retryExclusive}, false
	default:
		unix.Umask(int(mask))
		c.umask = mask
	}
	return reply{}, true
}

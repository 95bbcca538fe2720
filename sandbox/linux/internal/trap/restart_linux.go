package trap

import (
	"bytes"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Where the kernel lacks SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, a signal can take a
// caller out of a call that a worker is making for it. The kernel then restarts the call,
// and a second mkdir or unlink would fail. So a thread's calls are served in turn, and a
// success that did not reach it answers the same call when that comes next.

// restarts holds the threads that are being served, or have missed a reply.
type restarts struct {
	mu      sync.Mutex
	serving map[uint32]chan struct{}
	missed  map[uint32]missedReply
}

// maxMissed bounds the memory for threads that were killed in a call.
const maxMissed = 1024

type missedReply struct {
	call  notification
	input []excerpt
	value int64
}

// An excerpt is a part of the caller's memory that a call depends on.
type excerpt struct {
	address uint64
	content []byte
}

// A turn is the serving of one call whose caller can be interrupted.
type turn struct {
	over  chan struct{} // nil outside a turn
	input []excerpt
}

// serveOnce is serve, except for a call that has been made already. endTurn must follow the answer.
func (c *call) serveOnce() reply {
	if !c.Interruptible {
		return c.serve()
	}
	c.awaitTurn()
	if !c.callerWaits() {
		return reply{verb: callerGone} // what its thread has missed is for a later call
	}
	if missed, found := c.takeMissed(); found && c.repeats(missed) {
		c.turn.input = missed.input
		return reply{verb: succeeded, value: missed.value}
	}
	c.turn.input = nil
	return c.serve()
}

func (c *call) awaitTurn() {
	r := &c.restarts
	r.mu.Lock()
	defer r.mu.Unlock()
	for earlier := r.serving[c.tid]; earlier != nil; earlier = r.serving[c.tid] {
		r.mu.Unlock()
		<-earlier
		r.mu.Lock()
	}
	if r.serving == nil {
		r.serving, r.missed = map[uint32]chan struct{}{}, map[uint32]missedReply{}
	}
	c.turn.over = make(chan struct{})
	r.serving[c.tid] = c.turn.over
}

func (c *call) takeMissed() (missed missedReply, found bool) {
	c.restarts.mu.Lock()
	defer c.restarts.mu.Unlock()
	missed, found = c.restarts.missed[c.tid]
	delete(c.restarts.missed, c.tid)
	return missed, found
}

// repeats compares the memory too: after EINTR a program may go on to another path in the same buffer.
func (c *call) repeats(missed missedReply) bool {
	if c.nr != missed.call.nr || c.ip != missed.call.ip || c.args != missed.call.args {
		return false
	}
	for _, before := range missed.input {
		now := make([]byte, len(before.content))
		if c.read(before.address, now) != nil || !bytes.Equal(now, before.content) {
			return false
		}
	}
	return true
}

// noteInput remembers what has been read from the caller.
func (c *call) noteInput(address uint64, content []byte) {
	if c.turn.over != nil {
		c.turn.input = append(c.turn.input, excerpt{address, bytes.Clone(content)})
	}
}

// trimInput cuts the last excerpt at the end of its string.
func (c *call) trimInput(size int) {
	if c.turn.over != nil {
		last := &c.turn.input[len(c.turn.input)-1]
		last.content = last.content[:size]
	}
}

// letLeave waits for a caller that a signal has woken. While it is on its way out, the
// kernel takes a reply and then drops it.
func (c *call) letLeave() {
	const pause, tries = 100 * time.Microsecond, 500
	for i := 0; c.turn.over != nil && i < tries && c.isSignaled() && c.callerWaits(); i++ {
		time.Sleep(pause)
	}
}

// noteMissed keeps the result of a call whose caller no longer waited for it.
func (c *call) noteMissed(value int64) {
	if c.turn.over == nil {
		return
	}
	r := &c.restarts
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.missed) >= maxMissed {
		for tid := range r.missed {
			if unix.Kill(int(tid), 0) != nil {
				delete(r.missed, tid)
			}
		}
	}
	r.missed[c.tid] = missedReply{c.notification, c.turn.input, value}
}

func (c *call) endTurn() {
	if c.turn.over == nil {
		return
	}
	c.restarts.mu.Lock()
	defer c.restarts.mu.Unlock()
	delete(c.restarts.serving, c.tid)
	close(c.turn.over)
	c.turn = turn{}
}

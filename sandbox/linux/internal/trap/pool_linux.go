package trap

import (
	"sync"
	"time"
)

const (
	// The kernel wakes every waiting worker for each call, so few may wait. With
	// fewer than three, parallel work keeps ending and starting them.
	maxWaiting = 3
	// After this many calls in a row with none beside them, one worker is enough.
	serialRun = 16
	// growDelay is how long the only worker may be busy before another is started.
	// It is short because a signal can interrupt a call that no worker has received.
	growDelay = time.Millisecond
)

// A pool counts the workers, and says when one is to start or end.
type pool struct {
	mu                   sync.Mutex
	limit, size, waiting int
	// shareProcessor says whether a worker and its caller are to take turns on one processor.
	// That spares two wake-ups for each call. But it crowds parallel readers, such as a compiler's
	// threads, onto one processor.
	shareProcessor func(bool)

	spread bool   // they do not share one now
	looked bool   // the latest call took no more than a look
	caller uint32 // of the latest call
	run    int    // how many calls in a row have come from it
	taken  uint64 // calls received
}

func newPool(limit int, shareProcessor func(bool)) *pool {
	shareProcessor(true)
	return &pool{limit: limit, size: 1, waiting: 1, shareProcessor: shareProcessor}
}

// take notes that a worker has received a call. It reports whether a new one
// must wait in its place, and whether the next check is to be growDelay from now.
func (p *pool) take(caller uint32) (grow, watch bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	parallel := p.taken > 0 && caller != p.caller && p.run < serialRun
	if p.taken++; caller == p.caller {
		p.run++
	} else {
		p.caller, p.run = caller, 0
	}
	if spread := p.looked && (parallel || p.spread && p.run < serialRun); spread != p.spread {
		p.spread = spread
		p.shareProcessor(!spread)
	}
	if p.waiting == 1 && parallel && p.size < p.limit {
		p.size++
		return true, false
	}
	p.waiting--
	// The first call is the command's own execve, and none can come beside it.
	return false, p.waiting == 0 && p.taken > 1
}

// check reports whether a new worker must start, because all are still busy.
func (p *pool) check() (grow bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if grow = p.waiting == 0 && p.size < p.limit; grow {
		p.size, p.waiting = p.size+1, 1
	}
	return grow
}

// finish notes that a worker has served its call. It reports whether that
// worker is to wait for another.
func (p *pool) finish(looked bool) (stay bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.looked = looked
	if p.waiting == maxWaiting || p.waiting > 0 && p.run >= serialRun {
		p.size--
		return false
	}
	p.waiting++
	return true
}

package trap

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// postponed holds the calls that have to wait, such as the open of a FIFO without
// a reader. One goroutine tries them in turn, so however many there are, they hold
// no worker, thread or descriptor.
type postponed struct {
	mu      sync.Mutex
	fresh   []notification
	running bool
}

func (s *Server) postpone(n notification) {
	p := &s.postponed
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fresh = append(p.fresh, n); !p.running {
		p.running = true
		go s.retry()
	}
}

// take returns the newly postponed calls. If there are none, and none is left
// from before, the goroutine is to end.
func (p *postponed) take(left int) []notification {
	p.mu.Lock()
	defer p.mu.Unlock()
	fresh := p.fresh
	p.fresh, p.running = nil, left+len(fresh) > 0
	return fresh
}

func (s *Server) retry() {
	const shortest, longest = 200 * time.Microsecond, 20 * time.Millisecond
	c := &call{Server: s}
	defer c.closeProcFiles()
	var left []notification
	for pause := shortest; ; pause = min(2*pause, longest) {
		if fresh := s.postponed.take(len(left)); len(fresh) > 0 {
			left, pause = append(left, fresh...), shortest
		} else if len(left) == 0 {
			return
		}
		time.Sleep(pause)
		due := left
		left = nil
		for _, c.notification = range due {
			if !c.tryAgain() {
				left = append(left, c.notification)
			}
		}
	}
}

// tryAgain reports whether the call is over.
func (c *call) tryAgain() bool {
	const restart = unix.Errno(512) // ERESTARTSYS
	if !c.callerWaits() {
		return true
	}
	defer c.release()
	r := c.serve()
	if r.verb == retryLater {
		if !c.isSignaled() {
			return false
		}
		// The kernel runs the handler, and then restarts the call or not as it asked.
		r = fail(restart)
	}
	c.answer(r)
	return true
}

package trap

import (
	"math/rand/v2"
	"testing"
)

const maxWorkers = 32

// A crew follows a pool's answers, as the server's workers and its timer do.
type crew struct {
	pool          *pool
	waiting, busy int
	watching      bool
	changing      bool // the calls change files
	sharing       bool
}

func newCrew() *crew {
	c := &crew{waiting: 1}
	c.pool = newPool(maxWorkers, func(on bool) { c.sharing = on })
	c.receive(1) // the command's own execve
	c.finish()
	return c
}

func (c *crew) adjustPool(grow, watch bool) {
	if c.watching = c.watching || watch; grow {
		c.waiting++
	}
}

func (c *crew) receive(caller uint32) {
	c.busy, c.waiting = c.busy+1, c.waiting-1
	c.adjustPool(c.pool.take(caller))
}

func (c *crew) finish() {
	if c.busy--; c.pool.finish(!c.changing) {
		c.waiting++
	}
}

func (c *crew) tick() {
	if c.watching {
		c.watching = false
		c.adjustPool(c.pool.check(), false)
	}
}

func TestPoolNeverLeavesACallWaitingForLong(t *testing.T) {
	random, c := rand.New(rand.NewPCG(1, 2)), newCrew()
	for step := range 100_000 {
		switch callers := uint32(1 + step/1000%4); random.IntN(5) {
		case 0, 1:
			if c.waiting > 0 {
				c.receive(random.Uint32N(callers))
			}
		case 2, 3:
			if c.busy > 0 {
				c.finish()
			}
		default:
			c.tick()
			if c.waiting == 0 && c.busy < maxWorkers {
				t.Fatalf("step %d: %d workers are stuck, and none waits", step, c.busy)
			}
		}
		if c.waiting > maxWaiting || c.waiting+c.busy > maxWorkers || c.waiting+c.busy == 0 {
			t.Fatalf("step %d: %d wait and %d are busy", step, c.waiting, c.busy)
		}
	}
}

func TestPoolServesOneCallerWithOneWorker(t *testing.T) {
	c := newCrew()
	for caller := range uint32(maxWorkers) {
		c.receive(caller + 2)
	}
	for c.busy > 0 {
		c.finish()
	}
	for range 2 * serialRun {
		c.receive(1)
		c.finish()
	}
	c.tick()
	if c.waiting != 1 || c.watching {
		t.Fatalf("%d workers wait, and the timer runs: %v", c.waiting, c.watching)
	}
}

func TestPoolSpreadsOnlyParallelReaders(t *testing.T) {
	c := newCrew()
	serve := func(callers ...uint32) bool {
		for range 2 * serialRun {
			for _, caller := range callers {
				c.receive(caller)
				c.finish()
			}
		}
		return c.sharing
	}
	if first, several, last := serve(1), serve(2, 3), serve(4); !first || several || !last {
		t.Fatalf("shared with one caller: %v, with two: %v, with one again: %v", first, several, last)
	}
	if c.changing = true; !serve(5, 6) {
		t.Fatal("callers that change files do not share a processor")
	}
}

package confine

import (
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/jobs/runaway"
)

// A budget is what the supervisor may use under the limits that it shares with
// the command.
type budget struct {
	workers    int
	processors int
	spareFiles int
	// scarce is set if the command could use up all threads. The Go runtime dies
	// when it cannot start one.
	scarce bool
}

// tasksAreScarce reports whether a low limit on tasks applies to this process.
func tasksAreScarce() bool {
	const manyTasks = 2048
	return runaway.TaskLimit() < manyTasks
}

func newBudget(scarce bool) budget {
	const (
		ownFiles  = 44 // the runtime's, the records, the appends and the journal's
		perWorker = 12 // what it keeps of its caller, and what a rename pins
	)
	b := budget{workers: 32, processors: 8, spareFiles: 32, scarce: scarce}
	var files unix.Rlimit
	if b.scarce {
		b.workers, b.processors = 2, 2
	}
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &files) == nil && files.Cur < uint64(ownFiles+b.spareFiles+b.workers*perWorker) {
		b.workers, b.spareFiles = min(max((int(files.Cur)-ownFiles)/perWorker, 1), b.workers), 0
	}
	return b
}

// reserveThreads has the runtime start threads now, if it may be unable to later.
// It keeps idle ones for good.
func (b budget) reserveThreads(count int) {
	if !b.scarce {
		return
	}
	var locked, ended sync.WaitGroup
	locked.Add(count)
	for range count {
		ended.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	ended.Wait()
}

package confine

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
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

func newBudget() budget {
	const (
		manyTasks = 2048
		ownFiles  = 44 // the runtime's, the records, the appends and the journal's
		perWorker = 12 // what it keeps of its caller, and what a rename pins
	)
	b := budget{workers: 32, processors: 8, spareFiles: 32}
	var tasks, files unix.Rlimit
	b.scarce = unix.Getrlimit(unix.RLIMIT_NPROC, &tasks) == nil && tasks.Cur < manyTasks
	if text, err := os.ReadFile("/sys/fs/cgroup/pids.max"); err == nil { // a container's
		limit, err := strconv.Atoi(strings.TrimSpace(string(text)))
		b.scarce = b.scarce || err == nil && limit < manyTasks
	}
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

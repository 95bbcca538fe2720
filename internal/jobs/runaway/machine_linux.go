package runaway

import (
	"fmt"

	"github.com/guardrun/guardrun/internal/base/bytesize"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

// A machine is what a command could exhaust.
type machine struct {
	memory, tasks []*pool
	disks         disks
	// inherited is the memory that each process shared with others when it was first seen.
	inherited map[int]int64
}

func newMachine(places []string) *machine {
	return &machine{memory: memoryPools(), tasks: taskPools(), disks: newDisks(places)}
}

func (m *machine) check(f *finding, tree process.Table) {
	used, largest := m.memoryOf(tree)
	for _, p := range m.memory {
		if free, exhausts := p.check(f, used, byteRate); exhausts {
			f.cause = vocab.Blocked{
				Target: name(tree, largest), Hint: "look for a leak, or run less at once",
				Reason: fmt.Sprintf("the command was about to exhaust %s memory: it had grown to %s, and %s was left", p.owner, bytesize.Format(used), bytesize.Format(free)),
			}
		}
	}
	tasks, _ := sum(tree, func(pid int) int64 { return int64(tree[pid].Threads) })
	for _, p := range m.tasks {
		if free, exhausts := p.check(f, tasks, taskRate); exhausts {
			f.cause = vocab.Blocked{
				Target: commonest(tree), Hint: "look for a loop that starts processes, or run fewer at once",
				Reason: fmt.Sprintf("the command was about to exhaust %s processes: it had %d, threads included, and %d were left", p.owner, tasks, free),
			}
		}
	}
	m.disks.check(f, tree)
}

func (p *pool) check(f *finding, taken, rate int64) (free int64, exhausts bool) {
	free, known := p.free()
	if !known {
		return 0, false
	}
	if !p.seen {
		p.add(reading{free: free + taken}) // as the command found it, which may have taken all since
	}
	room, grew, exhausts := p.add(reading{free: free, taken: taken})
	if grew {
		f.hurry(room, rate)
	}
	return max(free, 0), exhausts
}

// memoryOf returns what the processes have allocated, so that a fork is no growth. It has
// the kernel walk a process's pages only once.
func (m *machine) memoryOf(tree process.Table) (used int64, largest int) {
	inherited := make(map[int]int64, len(tree))
	var shared int64
	used, largest = sum(tree, func(pid int) int64 {
		status := readProc(pid, "status")
		own := status.sum("RssAnon:", "VmSwap:") << 10
		shared = max(shared, status.sum("RssShmem:")<<10)
		before, seen := m.inherited[pid]
		if !seen && own > 0 {
			before = readProc(pid, "smaps_rollup").sum("Shared_Dirty:") << 10
		}
		inherited[pid] = min(before, own)
		return own - inherited[pid]
	})
	m.inherited = inherited
	return used + shared, largest
}

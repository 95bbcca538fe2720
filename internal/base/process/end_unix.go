//go:build unix

package process

import (
	"maps"
	"syscall"
	"time"
)

// A Table holds processes by their pid.
type Table map[int]Stat

// Running returns those that have not ended. A zombie's other threads may still run.
func (t Table) Running() Table {
	running := maps.Clone(t)
	maps.DeleteFunc(running, func(_ int, stat Stat) bool { return stat.Zombie && stat.Threads <= 1 })
	return running
}

// Has reports whether the table holds that very process.
func (t Table) Has(pid int, stat Stat) bool {
	known, found := t[pid]
	return found && known.Started == stat.Started
}

// Family returns the processes of the table for which isRoot holds, and their descendants.
func (t Table) Family(isRoot func(pid int, stat Stat) bool) Table {
	family, children := Table{}, map[int][]int{}
	var queue []int
	for pid, stat := range t {
		if isRoot(pid, stat) {
			queue = append(queue, pid)
		} else if parent, found := t[stat.Parent]; found && parent.Started <= stat.Started {
			children[stat.Parent] = append(children[stat.Parent], pid)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		family[queue[0]] = t[queue[0]]
		queue = append(queue, children[queue[0]]...)
	}
	return family
}

func (t Table) signal(s syscall.Signal) {
	for pid, stat := range t {
		Signal(pid, stat.Started, s)
	}
}

// Grace is how long a process has to clean up before it is killed.
const Grace = 2 * time.Second

// Terminate asks the processes that list returns to end, and waits for at most Grace.
func Terminate(list func() Table) {
	asked := list()
	asked.signal(syscall.SIGTERM)
	asked.signal(syscall.SIGCONT)
	await(list, func(Table) {})
}

// Kill kills the processes that list returns, and returns those that outlast Grace even so.
// They are stopped first, so that none forks into the room that another leaves. Only child
// is killed at once, since its parent would take a stop for job control.
func Kill(list func() Table, child int) Table {
	stopped := Table{}
	for found, deadline := true, time.Now().Add(Grace); found && time.Now().Before(deadline); {
		found = false
		for pid, stat := range list() {
			if stopped.Has(pid, stat) {
				continue
			}
			if stopped[pid], found = stat, true; pid == child {
				Signal(pid, stat.Started, syscall.SIGKILL)
			} else {
				Signal(pid, stat.Started, syscall.SIGSTOP)
			}
		}
	}
	stopped.signal(syscall.SIGKILL)
	return await(list, func(left Table) { left.signal(syscall.SIGKILL) })
}

func await(list func() Table, each func(left Table)) Table {
	for deadline := time.Now().Add(Grace); ; time.Sleep(10 * time.Millisecond) {
		left := list().Running()
		if each(left); len(left) == 0 || time.Now().After(deadline) {
			return left
		}
	}
}

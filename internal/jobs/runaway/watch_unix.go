//go:build unix

package runaway

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/guardrun/guardrun/internal/base/bytesize"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

// The statuses of a command that was ended.
const (
	timedOut = 124
	killed   = 128 + int(syscall.SIGKILL)
)

const (
	firstLook = 50 * time.Millisecond // most commands have ended by then
	fastest   = 20 * time.Millisecond
	slowest   = time.Second
	// With a limit, a command that wakes up must not get far.
	slowestWithLimit = 250 * time.Millisecond
)

// The fastest growth in a second that the pauses between looks allow for.
const (
	byteRate = 4 << 30
	taskRate = 5000
)

// Terms say what to watch for.
type Terms struct {
	vocab.Limits
	// Places returns paths on the filesystems that the command may fill. If it is nil,
	// only the limits apply, and the machine is not watched.
	Places func() []string
	// Record hears why the command is about to be ended.
	Record func(vocab.Blocked)
}

// A Watch watches the descendants of this process.
type Watch struct {
	terms   Terms
	command int
	isOwn   func(pid int) bool
	earlier process.Table // the children that this process had before the command

	mu        sync.Mutex
	known     process.Table // at the last look
	machine   *machine
	memory    int64 // at the last look
	pause     time.Duration
	returned  bool // the command itself has ended
	cause     vocab.Blocked
	endStatus int // not 0 once all has been ended
}

// Start watches a child that has just started, with all its descendants. This process
// must have no other children. Until the first look, that costs only a timer.
func Start(command int, terms Terms) *Watch { return start(command, terms, nil) }

func start(command int, terms Terms, earlier process.Table) *Watch {
	w := &Watch{terms: terms, command: command, isOwn: sameCommand(command), earlier: earlier, pause: firstLook}
	time.AfterFunc(firstLook, w.look)
	if terms.Timeout > 0 {
		time.AfterFunc(terms.Timeout, w.timeOut)
	}
	return w
}

// Outcome takes the outcome of the command itself, and adds why it was ended, if it was.
// The jobs that it leaves are still watched, but have no timeout.
func (w *Watch) Outcome(outcome vocab.Outcome) vocab.Outcome {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.returned = true; w.endStatus != 0 {
		outcome.Status, outcome.Signal, outcome.Ended = w.endStatus, 0, w.cause
	}
	return outcome
}

// tree returns the command's processes: those with its mark that descend from this one,
// or did so at the last look.
func (w *Watch) tree() process.Table {
	self := os.Getpid()
	w.known = table(w.isOwn).Family(func(pid int, stat process.Stat) bool {
		return stat.Parent == self && !w.earlier.Has(pid, stat) || w.known.Has(pid, stat)
	})
	return w.known
}

func table(wanted func(pid int) bool) process.Table {
	found := process.Table{}
	for _, pid := range process.Pids() {
		if !wanted(pid) {
			continue
		}
		if stat, exists := process.ReadStat(pid); exists {
			found[pid] = stat
		}
	}
	return found
}

func (w *Watch) timeOut() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.returned || w.endStatus != 0 {
		return
	}
	w.end(timedOut, vocab.Blocked{
		Target: "the command", Reason: fmt.Sprintf("it ran for longer than the timeout of %v", w.terms.Timeout),
		Hint: "run it in the background, or the user can raise --timeout, or timeout under [limits]",
	})
}

func (w *Watch) end(status int, cause vocab.Blocked) {
	cause.Act = "end"
	w.endStatus, w.cause = status, cause
	w.terms.Record(cause)
	if status == timedOut {
		process.Terminate(w.tree)
	}
	process.Kill(w.tree, w.command)
}

// A finding is the result of one look: a cause to end the command, or else how soon
// what has grown could give one.
type finding struct {
	cause vocab.Blocked
	soon  time.Duration
}

func (f *finding) hurry(room, rate int64) {
	f.soon = min(f.soon, time.Duration(float64(min(room, rate))/float64(rate)*float64(time.Second)))
}

func (w *Watch) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.endStatus != 0 {
		return
	}
	f := finding{soon: min(2*w.pause, slowest)}
	before, tree := len(w.known), w.tree()
	w.checkProcesses(&f, tree, before)
	w.checkMemory(&f, tree)
	if w.terms.Places != nil && f.cause.Reason == "" {
		if w.machine == nil {
			w.machine = newMachine(w.terms.Places())
		}
		w.machine.check(&f, tree)
	}
	if f.cause.Reason != "" {
		w.end(killed, f.cause)
		return
	}
	w.pause = max(f.soon, fastest)
	time.AfterFunc(w.pause, w.look)
}

func (w *Watch) checkProcesses(f *finding, tree process.Table, before int) {
	limit := w.terms.Processes
	if limit == 0 {
		return
	}
	f.soon = min(f.soon, slowestWithLimit)
	if count := len(tree.Running()); count > limit {
		f.cause = vocab.Blocked{
			Target: commonest(tree), Reason: fmt.Sprintf("the command had %d processes, and the limit is %d", count, limit),
			Hint: "run fewer at once, or the user can raise processes under [limits]",
		}
	} else if len(tree) > before {
		f.hurry(int64(limit-count), taskRate)
	}
}

func (w *Watch) checkMemory(f *finding, tree process.Table) {
	limit := w.terms.Memory
	if limit == 0 {
		return
	}
	f.soon = min(f.soon, slowestWithLimit)
	used, largest := sum(tree, resident)
	grew := used > w.memory
	if w.memory = used; used > limit {
		// That sum counts a shared page for each process. The exact one is slow to get.
		used, largest = sum(tree, proportional)
	}
	if used > limit {
		f.cause = vocab.Blocked{
			Target: name(tree, largest), Reason: fmt.Sprintf("the command used %s of memory, and the limit is %s", bytesize.Format(used), bytesize.Format(limit)),
			Hint: "look for a leak or run less at once, or the user can raise memory under [limits]",
		}
	} else if grew {
		f.hurry(limit-used, byteRate)
	}
}

// sum adds up a measure of the processes, and returns the pid with the most.
func sum(tree process.Table, measure func(pid int) int64) (total int64, largest int) {
	most := int64(-1)
	for pid := range tree {
		amount := measure(pid)
		if total += amount; amount > most {
			most, largest = amount, pid
		}
	}
	return total, largest
}

func name(tree process.Table, pid int) string { return fmt.Sprintf("%s (pid %d)", tree[pid].Name, pid) }

// commonest returns the name of the program that has the most threads.
func commonest(tree process.Table) (program string) {
	threads := map[string]int{}
	for _, stat := range tree {
		if threads[stat.Name] += stat.Threads; threads[stat.Name] > threads[program] {
			program = stat.Name
		}
	}
	return program
}

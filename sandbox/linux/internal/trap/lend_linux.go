package trap

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/roots"
)

// A Lender says of what kind each process is, and which gets what is lent on a line.
type Lender interface {
	// First returns the badge of the command itself, and Next that of a program
	// which a process with a badge starts. Each comes with the causes for a login that it loses.
	First() (vocab.Badge, []vocab.Blocked)
	Next(vocab.Badge, vocab.Start) (vocab.Badge, []vocab.Blocked)
	// IsFinal reports whether all that a process with a badge starts has the same badge.
	IsFinal(vocab.Badge) bool
	// Lacks returns the logins that a program will miss because of who starts it, and IsRedirected
	// reports whether a badge is to have none although it is a tool's.
	Lacks(starter func() vocab.Badge, start vocab.Start) []vocab.Blocked
	IsRedirected(vocab.Badge) bool
	// MayKeep reports whether a program that starts with a badge keeps a lent variable.
	MayKeep(b vocab.Badge, name string) bool
	// Launch returns the command of the line that a process with a badge belongs to, with
	// the kind and the reach of that process.
	Launch(vocab.Badge) vocab.Launch
	// Connects reports whether a badge opens a lent socket to the program in a file.
	Connects(b vocab.Badge, socket string, program func() string) bool
	// MayBind reports whether a badge may serve on a port.
	MayBind(b vocab.Badge, port uint16) bool
	// Covers reports whether a path is lent to anyone.
	Covers(path string) bool
	// Reads and Writes report whether a badge opens a path. planted is set if the
	// way there led through a link that a command could have made.
	Reads(b vocab.Badge, path string, planted bool) bool
	Writes(b vocab.Badge, path string, planted bool) bool
	// HasCredential reports whether a badge has a loan, Trusts whether no code of the project
	// has it, and Exceeds whether it has or can get something that another lacks.
	Trusts(vocab.Badge) bool
	HasCredential(vocab.Badge) bool
	Exceeds(b, other vocab.Badge) bool
}

// labelFirst labels the command itself. If that fails, it is new code with no loans.
func (c *call) labelFirst() {
	if c.Lender != nil {
		_ = c.relabel(label{badge: c.FirstBadge})
	}
}

func (c *call) relabel(l label) error {
	if c.Lender.Trusts(l.badge) && (c.Lender.HasCredential(l.badge) || len(c.Variables) > 0) {
		// Any process could make it dump its memory with a signal.
		if err := unix.Prlimit(int(c.tid), unix.RLIMIT_CORE, &unix.Rlimit{}, nil); err != nil {
			return err
		}
	}
	return l.put(int(c.tid))
}

// labelExec gives a process the badge of the program that it is about to become. The
// arguments cannot change meanwhile: a caller with a badge is trusted with its loans.
func (c *call) labelExec(program at, argvAddress, envAddress uint64) reply {
	if c.Lender == nil {
		return pass()
	}
	if l, _ := labelOf(int(c.tid)); !l.pending && c.Lender.IsFinal(l.badge) && !c.outlivedExec() {
		return pass()
	}
	caller, found := c.labelledProcess(int(c.tid))
	if !found {
		return fail(unix.EACCES)
	}
	o, err := c.origin(program, unix.AT_EMPTY_PATH)
	var f file
	if err == nil {
		f, err = c.file(o, true)
	}
	if err != nil {
		return c.unguarded(err).settled // a search along PATH goes on with the same badge
	}
	if !is(f.stat, unix.S_IFREG) || f.stat.Mode&0o111 == 0 {
		return fail(unix.EACCES)
	}
	if len(c.Withheld) > 0 {
		c.vforks.mu.Lock()
		defer c.vforks.mu.Unlock()
		if c.vforks.mustWait(c.tid) {
			return reply{verb: retryLater}
		}
	}
	args, badArgs := c.texts(argvAddress)
	env, badEnv := c.texts(envAddress)
	next := label{former: caller.program}
	if badArgs == nil && badEnv == nil && len(args) > 0 {
		var blocked []vocab.Blocked
		next.badge, blocked = c.Lender.Next(caller.effectiveBadge(), vocab.Start{Dir: c.procLink("cwd"), Path: o.path, File: f.path, Args: args, Env: env})
		c.report(blocked...)
	}
	if len(c.Withheld) > 0 && (badEnv != nil || c.withholdVariables(envAddress, env, next.badge) != nil) {
		return fail(unix.EACCES)
	}
	if badEnv == nil && c.becomesHeld(caller.effectiveBadge(), next.badge) {
		c.announceHeldProxy(envAddress)
	}
	if next.badge == caller.badge {
		next.former = caller.former
	} else {
		next.pending = shortInode(f.stat.Ino) != caller.program && f.isBinary()
	}
	if !c.callerWaits() {
		return reply{verb: callerGone}
	}
	// A process that has left root's user cannot be relabelled, and would keep its badge.
	if err := c.relabel(next); err != nil && next.badge != caller.badge {
		return result(err)
	}
	return pass()
}

func (f file) isBinary() bool {
	fd, err := unix.Open(f.pinnedPath(), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer func() { _ = unix.Close(fd) }()
	var start [4]byte
	_, _ = unix.Read(fd, start[:])
	return string(start[:]) == "\x7fELF"
}

// lent returns the test for the paths that the caller may change on a loan.
func (c *call) lent() func(path string) bool {
	if !c.Lends {
		return nil
	}
	return func(path string) bool { return c.Lender.Writes(c.badge(), path, c.planted()) }
}

// planted reports whether the call's paths led through a link that a command could have made.
func (c *call) planted() bool {
	return slices.ContainsFunc(c.links, func(link string) bool {
		zone := c.Files.Roots.Zone(link)
		return zone != roots.Outside && zone != roots.Device
	})
}

// mayHoldSecrets reports whether a process may have in its memory, or may come to have,
// what the caller must not see.
func (c *call) mayHoldSecrets(pid int) bool {
	if pid == int(c.tid) {
		return false
	}
	target, found := c.labelledProcess(pid)
	caller, _ := c.labelledProcess(int(c.tid))
	return !found || target != caller && (c.Lends && target.program == target.former || c.Lender.Exceeds(target.badge, caller.effectiveBadge()))
}

// trace answers a call that reads or controls another process. A process that cannot
// hold secrets now never will, so the call can pass.
func (c *call) trace(pid int) reply {
	if pid == 0 || c.Lender == nil || !c.mayHoldSecrets(pid) {
		return pass()
	}
	if pid > 0 && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return fail(unix.ESRCH)
	}
	c.report(vocab.Blocked{
		Act: "trace", Target: "process " + strconv.Itoa(pid), Reason: "it may hold credentials, or have access, that the caller lacks",
		Hint: "let the debugger start the program itself",
	})
	return fail(unix.EPERM)
}

// entryMayHoldSecrets is mayHoldSecrets for the process that a path in /proc belongs to.
func (c *call) entryMayHoldSecrets(entry string) bool {
	owner, _, _ := strings.Cut(paths.Below(entry, "/proc"), "/")
	pid, err := strconv.Atoi(owner)
	return c.Lends && err == nil && c.mayHoldSecrets(pid)
}

// showsMemory reports whether a file in /proc is one for which the kernel checks the
// right to trace at open, and so against the supervisor. For the other sensitive files
// it checks at each read.
func showsMemory(entry string) bool {
	return slices.Contains([]string{"mem", "environ", "auxv", "maps", "smaps", "smaps_rollup", "numa_maps", "pagemap"}, path.Base(entry))
}

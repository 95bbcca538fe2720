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

// A Lender says which process gets the files that are lent on a line.
type Lender interface {
	// First returns the badge of the command itself, and Next that of a program
	// which a process with a badge starts.
	First() vocab.Badge
	Next(vocab.Badge, vocab.Start) vocab.Badge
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

// labelFirst labels the command itself. If that fails, nothing is lent.
func (c *call) labelFirst() {
	if c.Lender != nil {
		_ = c.relabel(label{badge: c.Lender.First()})
	}
}

func (c *call) relabel(l label) error {
	if c.Lender.Trusts(l.badge) && c.Lender.HasCredential(l.badge) {
		// Any process could make it dump its memory with a signal.
		if err := unix.Prlimit(int(c.tid), unix.RLIMIT_CORE, &unix.Rlimit{}, nil); err != nil {
			return err
		}
	}
	return l.put(int(c.tid))
}

// passOn gives a process the badge of the program that it is about to become. The
// arguments cannot change meanwhile: a caller with a badge is trusted with its loans.
func (c *call) passOn(program at, argvAddress, envAddress uint64) reply {
	if c.Lender == nil {
		return pass()
	}
	if l, _ := labelOf(int(c.tid)); l.badge == 0 {
		return pass()
	}
	caller, found := c.standingOf(int(c.tid))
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
	args, badArgs := c.texts(argvAddress)
	env, badEnv := c.texts(envAddress)
	next := label{former: caller.program}
	if badArgs == nil && badEnv == nil && len(args) > 0 {
		next.badge = c.Lender.Next(caller.held(), vocab.Start{Dir: c.procLink("cwd"), Path: o.path, File: f.path, Args: args, Env: env})
	}
	if next.badge == caller.badge {
		next.former = caller.former
	} else {
		next.pending = uint32(f.stat.Ino) != caller.program && f.isBinary()
	}
	if !c.waits() {
		return reply{verb: moot}
	}
	// A process that has left root's user cannot be relabelled, and would keep its badge.
	if err := c.relabel(next); err != nil && next.badge != caller.badge {
		return result(err)
	}
	return pass()
}

func (f file) isBinary() bool {
	fd, err := unix.Open(f.magic(), unix.O_RDONLY|unix.O_CLOEXEC, 0)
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
	if c.Lender == nil {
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

// shielded reports whether a process may have in its memory, or may come to have,
// what the caller must not see.
func (c *call) shielded(pid int) bool {
	if pid == int(c.tid) {
		return false
	}
	target, found := c.standingOf(pid)
	caller, _ := c.standingOf(int(c.tid))
	return !found || target != caller && (target.program == target.former || c.Lender.Exceeds(target.badge, caller.held()))
}

// trace answers a call that reads or controls another process. One that is not
// shielded never will be, so the call can pass.
func (c *call) trace(pid int) reply {
	if pid == 0 || c.Lender == nil || !c.shielded(pid) {
		return pass()
	}
	if pid > 0 && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return fail(unix.ESRCH)
	}
	c.report(vocab.Blocked{
		Act: "trace", Target: "process " + strconv.Itoa(pid), Reason: "it may hold credentials that are lent on this line",
		Hint: "run the debugger on a line of its own",
	})
	return fail(unix.EPERM)
}

// shieldsEntry reports whether a path in /proc belongs to a shielded process.
func (c *call) shieldsEntry(entry string) bool {
	owner, _, _ := strings.Cut(paths.Below(entry, "/proc"), "/")
	pid, err := strconv.Atoi(owner)
	return c.Lender != nil && err == nil && c.shielded(pid)
}

// showsMemory reports whether a file in /proc is one whose opener needs the right to
// trace. For the others that count, the kernel asks it of the reader.
func showsMemory(entry string) bool {
	return slices.Contains([]string{"mem", "environ", "auxv", "maps", "smaps", "smaps_rollup", "numa_maps", "pagemap"}, path.Base(entry))
}

// closesAgent reports whether a socket is that of the user's gpg-agent, and the caller
// holds no loan. Unlike ssh-agent it hands out its keys. A folder d.HASH serves
// another GNUPGHOME.
func (c *call) closesAgent(socket string) bool {
	dir, name := path.Split(socket)
	if name != "S.gpg-agent" || strings.HasPrefix(path.Base(dir), "d.") || c.Files.Roots.Zone(socket) != roots.Outside ||
		c.Lender != nil && c.Lender.HasCredential(c.badge()) {
		return false
	}
	c.report(vocab.Blocked{
		Act: "connect to", Target: socket, Reason: "gpg-agent would hand out the private keys",
		Hint: `git and gpg can sign when the line itself starts them; for another tool the user can add a [[grant]] with match and write = ["~/.gnupg"]`,
	})
	return true
}

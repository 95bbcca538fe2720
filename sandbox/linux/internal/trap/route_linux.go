package trap

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// An operation is a call on files, decoded: its arguments are copied and its
// files pinned, so nothing that the caller does can change what it means.
type operation struct {
	kind kind
	// settled is the reply to a call that is no operation, because it fails or
	// changes nothing.
	settled reply

	change filepolicy.Change // for the kinds up to alters
	moves  []filepolicy.Move // for renames and links; two for an exchange
	entry  entry             // the name that is created or removed, or moved or linked to
	source entry             // the name that is renamed
	file   file              // the file that is written, altered or linked
	flags  int               // of an open

	// refusal is the error for a call that Landlock does not see. Such a call
	// never passes.
	refusal unix.Errno
	commit  func() reply
}

type kind int

const (
	noOperation kind = iota
	creates
	removes
	writes // opens for writing, or truncates
	alters // changes metadata
	renames
	links
)

func settle(r reply) operation { return operation{settled: r} }

// undecoded is the reply to a call whose arguments lead nowhere. One that cannot
// be inspected is left to Landlock, unless it might read what that cannot hide.
func (c *call) undecoded(err error) operation {
	if errors.Is(err, errUnreadable) {
		if c.explainUnreadable(); c.guardsReads() {
			return settle(fail(unix.EACCES))
		}
		return settle(pass())
	}
	return settle(result(err))
}

// unguarded is undecoded for a call that Landlock does not see.
func (c *call) unguarded(err error) operation {
	if op := c.undecoded(err); op.settled.verb != passed {
		return op
	}
	return settle(fail(unix.EPERM))
}

// serve returns the reply to the call.
func (c *call) serve() reply {
	c.appends.flush()
	c.links = c.links[:0]
	if c.arch != nativeArch {
		return c.refuseForeignArch()
	}
	switch c.nr {
	case unix.SYS_EXECVE:
		return c.execute(cwd, c.args[0], c.args[1], c.args[2])
	case unix.SYS_EXECVEAT:
		return c.execute(c.int(0), c.args[1], c.args[2], c.args[3])
	case unix.SYS_PTRACE, unix.SYS_PERF_EVENT_OPEN:
		return c.trace(c.int(1))
	case unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV:
		return c.trace(c.int(0))
	case unix.SYS_UMASK:
		return c.setUmask(uint32(c.args[0]))
	case unix.SYS_IOCTL:
		return c.filesystemControl()
	}
	if r, served := c.serveOutward(); served {
		return r
	}
	return c.serveFiles()
}

// serveFiles takes a call along the route as its caller's user, as often as it
// has to start again.
func (c *call) serveFiles() reply {
	if err := c.assume(); err != nil {
		return result(err)
	}
	defer c.resume()
	c.exclusive = false
	for range paths.MaxLinks {
		lock := c.treeLock.RLocker()
		if c.exclusive {
			lock = &c.treeLock
		}
		lock.Lock()
		r := c.route()
		lock.Unlock()
		if r.verb != retryNow && r.verb != retryExclusive {
			return r
		}
		c.release()
		c.exclusive = c.exclusive || r.verb == retryExclusive
	}
	return reply{verb: retryLater}
}

// route is the one way of every call on files: decode, judge, keep, commit.
func (c *call) route() reply {
	op := c.decode()
	if op.kind == noOperation {
		return op.settled
	}
	if r, ours := c.judge(&op); !ours {
		return r
	}
	if op.kind == creates {
		if r, ready := c.useUmask(); !ready {
			return r
		}
	}
	if !c.callerWaits() {
		return reply{verb: callerGone}
	}
	r := c.keep(&op)
	if r.made() {
		c.note(&op)
	}
	return r
}

// note tells the file policy what has happened.
func (c *call) note(op *operation) {
	switch op.kind {
	case creates, removes:
		c.Files.Done(op.change)
	case renames:
		for _, m := range op.moves {
			c.Files.Moved(m)
		}
	}
}

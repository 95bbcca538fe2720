package trap

import (
	"errors"

	"golang.org/x/sys/unix"
)

// A reply is what becomes of a trapped call. The zero value fails it.
type reply struct {
	verb  verb
	errno unix.Errno // for failed
	value int64      // for succeeded
	fd    int        // for handOver; answering closes it
	// closeOnExec is the flag of the caller's new descriptor. undoCreate removes
	// the file that was made for it, if the caller has no free descriptor.
	closeOnExec bool
	undoCreate  func()
	mustBeNew   bool // the caller has asked for O_EXCL
}

type verb int

const (
	failed         verb = iota
	succeeded           // the supervisor has made the call
	handOver            // and its result is a descriptor
	passed              // the kernel makes it, under the caller's own Landlock rules
	callerGone          // the caller no longer waits
	retryNow            // the disk has changed since it was decoded
	retryExclusive      // it must start again while no other call is served
	retryLater          // it must start again in a moment
)

func fail(errno unix.Errno) reply { return reply{verb: failed, errno: errno} }

func pass() reply { return reply{verb: passed} }

func give(fd int, closeOnExec bool) reply {
	return reply{verb: handOver, fd: fd, closeOnExec: closeOnExec}
}

// result is the reply to a call that the supervisor has made.
func result(err error) reply {
	if err == nil {
		return reply{verb: succeeded}
	}
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return fail(errno)
	}
	return fail(unix.EIO)
}

// made reports whether the supervisor has made the call with success.
func (r reply) made() bool { return r.verb == succeeded || r.verb == handOver }

// onlyLooked reports whether the supervisor has left the call to the kernel, or found no file.
func (r reply) onlyLooked() bool { return r.verb == passed || r.errno == unix.ENOENT }

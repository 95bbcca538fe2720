// Package jobs knows which processes and servers guarded commands started.
//
// Every command carries a mark in a resource limit that Linux has long ceased to
// enforce, the one on file locks. Its descendants inherit the mark whatever
// becomes of their parents, sessions and variables, anyone can read it, and the
// seccomp filter lets no command change it. So there is no list of pids that could
// go stale or be forged, and a launch pays one system call.
package jobs

import (
	"errors"
	"time"
)

// ErrUnsupported says that this system keeps no track of jobs.
var ErrUnsupported = errors.New("jobs are tracked only on Linux")

// A Job is a running process that a guarded command started.
type Job struct {
	Pid     int
	Parent  int
	Started time.Time
	Args    []string
	Ports   []int // the TCP ports on which it listens
	Key     SessionKey
	Session string // empty until NameSessions has found it

	SinceBoot time.Duration // with Pid, it names one process for good
}

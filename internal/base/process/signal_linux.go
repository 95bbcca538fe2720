package process

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Signal sends a signal to the process that has this pid and start time, and to no other.
func Signal(pid int, started time.Duration, s syscall.Signal) {
	if pid <= 1 {
		return
	}
	// The descriptor pins the process, so the pid cannot pass to another after the check.
	fd, err := unix.PidfdOpen(pid, 0)
	if err == nil {
		defer func() { _ = unix.Close(fd) }()
	}
	if stat, found := ReadStat(pid); !found || stat.Started != started {
		return
	}
	if err == nil {
		err = unix.PidfdSendSignal(fd, s, nil, 0)
	}
	if err != nil && !errors.Is(err, unix.ESRCH) { // some container profiles block pidfds
		_ = unix.Kill(pid, s)
	}
}

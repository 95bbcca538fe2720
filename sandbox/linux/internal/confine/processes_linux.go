package confine

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/process"
)

// closeInherited lets go of the caller's descriptors, so that its pipes close
// when the command's do. The standard streams become /dev/null.
func closeInherited(keep ...int) {
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer func() { _ = unix.Close(null) }()
	for _, fd := range process.Descriptors() {
		switch flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); {
		case err != nil || flags&unix.FD_CLOEXEC != 0 || slices.Contains(keep, fd):
		case fd <= unix.Stderr:
			_ = unix.Dup3(null, fd, 0)
		default:
			_ = unix.Close(fd)
		}
	}
}

// inheritedUpTo returns the descriptors for a child that closes this process's own, up to
// the listener, before its execve. That call traps: with a copy of the listener, the child
// would wait for ever if the supervisor died first.
func inheritedUpTo(listener int) []uintptr {
	const closed = ^uintptr(0)
	files := []uintptr{0, 1, 2}
	for fd := uintptr(len(files)); fd <= uintptr(listener); fd++ {
		if flags, err := unix.FcntlInt(fd, unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			files = append(files, fd)
		} else {
			files = append(files, closed)
		}
	}
	return files
}

// killForeground kills a command, and those of its descendants that have
// stayed in its process group.
func killForeground(command int) {
	group, err := unix.Getpgid(command)
	if err != nil {
		return
	}
	// All are stopped first, so that none forks or loses its parent during the search.
	doomed := []int{command}
	_ = unix.Kill(command, unix.SIGSTOP)
	for found := true; found; {
		found = false
		for _, pid := range process.Pids() {
			stat, _ := process.ReadStat(pid)
			if stat.Group == group && slices.Contains(doomed, stat.Parent) && !slices.Contains(doomed, pid) {
				_ = unix.Kill(pid, unix.SIGSTOP)
				doomed, found = append(doomed, pid), true
			}
		}
	}
	for _, pid := range doomed {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
}

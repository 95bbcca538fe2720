package confine

import (
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A child is a supervisor that waits for its job.
type child struct {
	pid     int
	control *os.File
	scarce  bool            // see budget
	started chan<- struct{} // to be closed once it has started the command
}

// spawn starts this executable again. All its threads get what restricts the
// calling one.
func spawn() (*child, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(pair[1]) }()
	started := &child{control: os.NewFile(uintptr(pair[0]), "supervisor")}
	// The socket keeps its number in the child, since the low ones may be the caller's.
	if _, err = unix.FcntlInt(uintptr(pair[1]), unix.F_SETFD, 0); err == nil {
		started.pid, err = syscall.ForkExec("/proc/self/exe", []string{supervisorName, strconv.Itoa(pair[1])}, &syscall.ProcAttr{
			Env: append(supervisorEnv(), os.Environ()...), Files: []uintptr{0, 1, 2},
		})
	}
	if err != nil {
		_ = started.control.Close()
		return nil, err
	}
	return started, nil
}

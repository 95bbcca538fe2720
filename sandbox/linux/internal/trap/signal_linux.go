package trap

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/jobs"
)

// Signals are trapped only where reach goes by kind. Those to the command's own processes pass, and
// from Linux 6.12 Landlock lets no others pass. The supervisor sends those to the
// project's other jobs, and a known tool's to any process.

const foreignProcess = "it is no job of this project, and the project's code and new code signal only those"

// markJob marks the command's process, before it runs its program. A held command
// is not started unless that can be done.
func (c *call) markJob() {
	_ = jobs.NewMark(c.project(), c.Session).Put(int(c.tid))
}

func (c *call) kill(pid int, signal unix.Signal) reply {
	switch {
	case pid > 0:
		return c.signal(pid, signal, func() error { return c.signalJob(pid, signal, nil) })
	case pid == -1:
		return c.stop("signal", "every process", foreignProcess, unix.EPERM)
	case pid < 0:
		return c.signalGroup(-pid, signal)
	}
	group, err := unix.Getpgid(int(c.tid))
	if err != nil {
		return result(err)
	}
	return c.signalGroup(group, signal)
}

func (c *call) killThread(tid int, signal unix.Signal) reply {
	if tid <= 0 {
		return fail(unix.EINVAL)
	}
	if tid == int(c.tid) {
		return pass()
	}
	return c.signal(tid, signal, func() error {
		if _, _, errno := unix.RawSyscall(unix.SYS_TKILL, uintptr(tid), uintptr(signal), 0); errno != 0 {
			return errno
		}
		return nil
	})
}

// queue serves the calls that send a siginfo with the signal.
func (c *call) queue(pid int, signal unix.Signal, pointer uint64) reply {
	if pid <= 0 {
		return fail(unix.ESRCH)
	}
	return c.signal(pid, signal, func() error {
		if pointer == 0 {
			return c.signalJob(pid, signal, nil)
		}
		info, err := c.siginfo(pointer)
		if err != nil {
			return err
		}
		return c.signalJob(pid, signal, info)
	})
}

func (c *call) siginfo(pointer uint64) (*unix.Siginfo, error) {
	info := new(unix.Siginfo)
	return info, c.read(pointer, unsafe.Slice((*byte)(unsafe.Pointer(info)), unsafe.Sizeof(*info)))
}

func (c *call) killByDescriptor(number int, signal unix.Signal) reply {
	const toGroup = 1 << 2 // PIDFD_SIGNAL_PROCESS_GROUP
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", c.tid, number))
	pid, err := strconv.Atoi(status(text).field("Pid"))
	switch {
	case err != nil && c.Held.Scoped:
		return pass()
	case err != nil:
		return fail(unix.EBADF)
	case pid > 0 && c.int(3)&toGroup != 0:
		return c.signalGroup(pid, signal)
	}
	return c.queue(pid, signal, c.args[2])
}

// signal judges a signal to one process or thread, which send sends to another job.
func (c *call) signal(pid int, signal unix.Signal, send func() error) reply {
	mark := jobs.MarkOf(pid)
	if mark == jobs.MarkOf(int(c.tid)) && mark.In(c.project()) {
		return pass()
	}
	switch exists := unix.Kill(pid, 0); {
	case errors.Is(exists, unix.ESRCH), signal == 0:
		return result(exists)
	case !mark.In(c.project()) && !c.signalsAny():
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
		return c.stop("signal", fmt.Sprintf("process %d (%s)", pid, strings.TrimSpace(string(name))), foreignProcess, unix.EPERM)
	case !c.callerWaits():
		return reply{verb: callerGone}
	}
	return result(send())
}

func (c *call) signalsAny() bool {
	r := c.reach()
	return (r.Unlimited || r.Allowed) && c.isOwnUser()
}

// signalJob pins the process before it reads the mark, so that the signal cannot
// reach a later process with the same pid.
func (c *call) signalJob(pid int, signal unix.Signal, info *unix.Siginfo) error {
	fd, err := unix.PidfdOpen(pid, 0)
	if err == nil {
		defer func() { _ = unix.Close(fd) }()
	} else if !isBlocked(err) {
		return unix.ESRCH
	}
	if !jobs.Has(c.project(), pid) && !c.signalsAny() {
		return unix.ESRCH
	}
	if err == nil {
		err = unix.PidfdSendSignal(fd, signal, info, 0)
	}
	if isBlocked(err) && info == nil {
		return unix.Kill(pid, signal)
	}
	return err
}

// isBlocked reports whether a container's profile may have refused a call.
func isBlocked(err error) bool { return errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) }

// signalGroup reaches the project's jobs in a group and leaves out the rest. A
// command's own group often holds guardrun, and the agent too.
func (c *call) signalGroup(group int, signal unix.Signal) reply {
	if exists := probeGroup(group); errors.Is(exists, unix.ESRCH) || signal == 0 {
		return result(exists)
	}
	own, r := jobs.MarkOf(int(c.tid)), reply{}
	var others []int
	for _, pid := range jobs.Pids(c.project()) {
		switch its, err := unix.Getpgid(pid); {
		case err != nil || its != group:
		case c.Held.Scoped && jobs.MarkOf(pid) == own:
			r = pass()
		default:
			others = append(others, pid)
		}
	}
	if r.verb != passed && len(others) == 0 {
		if errors.Is(probeGroup(group), unix.ESRCH) {
			return fail(unix.ESRCH) // its last member has ended meanwhile
		}
		if c.signalsAny() && group != 1 && c.callerWaits() {
			return result(unix.Kill(-group, signal))
		}
		return c.stop("signal", fmt.Sprintf("process group %d", group), foreignProcess, unix.EPERM)
	}
	if !c.callerWaits() {
		return reply{verb: callerGone}
	}
	for _, pid := range others {
		if err := c.signalJob(pid, signal, nil); r.verb == failed {
			r = result(err)
		}
	}
	return r
}

// probeGroup returns what a signal to a group would fail with.
func probeGroup(group int) error {
	if group == 1 { // which kill reads as every process
		_, err := unix.Getpgid(group)
		return err
	}
	return unix.Kill(-group, 0)
}

func (s *Server) project() string { return s.Files.Roots.Project.Dir }

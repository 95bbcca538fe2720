package confine

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/jobs/runaway"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
	"github.com/guardrun/guardrun/sandbox/linux/internal/wire"
)

const supervisorName = "guardrun-supervisor"

// supervisorEnv sets up the supervisor's runtime. Go starts a process with
// vfork, and that execve traps: until it is answered, a second processor must
// be free and the collector must not wait for the first.
func supervisorEnv() []string {
	return []string{"GOMAXPROCS=2", "GOGC=off", "GOMEMLIMIT=off", "GODEBUG="}
}

// Init runs the supervisor if this process was started as one.
func Init(services Services) (status int, handled bool) {
	if len(os.Args) != 2 || os.Args[0] != supervisorName {
		return 0, false
	}
	fd, _ := strconv.Atoi(os.Args[1])
	unix.CloseOnExec(fd)
	s := supervisor{services: services, control: os.NewFile(uintptr(fd), "front")}
	if err := s.run(); err != nil {
		return 1, true
	}
	return 0, true
}

type supervisor struct {
	services Services
	control  *os.File
	budget   budget
	report   *report
	server   *trap.Server
	watcher  *runaway.Watch
	stored   bool // an entry has been written since the store was pruned

	mu      sync.Mutex
	command int // its pid, until it has been collected
}

func (s *supervisor) run() error {
	var work job
	if err := wire.Read(s.control, reflect.ValueOf(&work)); err != nil {
		return err
	}
	s.budget = newBudget(work.Scarce)
	s.report = newReport(work.Policy.Audit, s.services.Record)
	cuts := takeCuts(work.Policy.Audit)
	pid, err := s.start(work)
	if err != nil {
		failed := start{Failure: err.Error()}
		if errno, ok := errors.AsType[execError](err); ok {
			failed.Errno = int(errno.Errno)
		}
		return errors.Join(err, wire.Write(s.control, reflect.ValueOf(failed)))
	}
	s.command, s.watcher = pid, s.watch(work.Policy, pid)
	_ = wire.Write(s.control, reflect.ValueOf(start{Pid: pid}))
	closeInherited()
	_ = unix.Chdir("/")
	if cuts != nil {
		go s.serveCuts(cuts)
	}
	// The signal relay and the collector start late, since many commands end before they matter.
	time.AfterFunc(10*time.Millisecond, func() {
		own := process.Catch(true)
		debug.SetGCPercent(100)                 // with less, it would run after each megabyte
		runtime.GOMAXPROCS(s.budget.processors) // with idle processors, the runtime takes none from a blocked worker
		s.relay(own)
	})
	s.reap(work.Front)
	s.server.Flush()
	s.closeEntry(false) // that of the background jobs
	s.prune()
	return nil
}

type execError struct{ syscall.Errno }

func (s *supervisor) start(work job) (pid int, err error) {
	if err := errors.Join(
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		// One thread briefly shares the command's Landlock domain, and could then be traced.
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
	); err != nil {
		return 0, err
	}
	files, err := filePolicy(work.Policy)
	if err != nil {
		return 0, err
	}
	tools := s.services.Tools(work.Policy, files, work.Command.Env)
	s.server, err = trap.New(trap.Config{
		Files: files, Direct: work.Direct, Network: work.Policy.Network, BindsSockets: work.BindsSockets,
		Tools: tools, Blocked: func(refusal *filepolicy.Refusal) { s.report.refused(refusal, tools) },
		Exec: s.services.Exec(work.Policy), Journal: newJournal(work.Policy),
		Session: work.Policy.Session, Workers: s.budget.workers, SpareFiles: s.budget.spareFiles,
	})
	if err != nil {
		return 0, err
	}
	// Beside the workers and processors, threads wait for children, for the front,
	// for signals and for timers, and one watches the command.
	s.budget.reserveThreads(s.budget.workers + s.budget.processors + 10)
	env, err := s.connectOut(work)
	if err != nil {
		return 0, err
	}
	env = s.watchReads(work, env)
	err = onSpareThread(func() error {
		last := len(work.Filters) - 1
		for _, program := range work.Filters[:last] {
			if err := program.Install(); err != nil {
				return err
			}
		}
		listener, err := work.Filters[last].Listen()
		if err != nil {
			return err
		}
		if err := trap.Usable(listener.FD); err != nil {
			return fmt.Errorf(`%w; set level = "landlock"`, err)
		}
		s.server.Interruptible = listener.Interruptible
		s.server.Serve(listener.FD, process.Withstand)
		if err := s.confineThread(); err != nil {
			return err
		}
		pid, err = syscall.ForkExec(work.Command.Path, work.Command.Args, &syscall.ProcAttr{Env: env, Files: inheritedUpTo(listener.FD)})
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			return execError{errno}
		}
		return err
	})
	return pid, err
}

// confineThread gives the calling thread the command's ruleset, which the front sends.
func (s *supervisor) confineThread() error {
	fd, err := wire.Take(s.control)
	if err != nil {
		return fmt.Errorf("receive a Landlock ruleset: %w", err)
	}
	defer func() { _ = unix.Close(fd) }()
	return restrictThread(ruleset{fd: fd}, commandCapabilities)
}

// relay passes the front's signals to the command, and ends the command if the
// front dies. A signal to the whole process group, such as Ctrl+C, has already
// reached the command; the supervisor can tell because it gets that one too.
func (s *supervisor) relay(own <-chan os.Signal) {
	process.Relay(process.Receive(s.control), own, func(signal syscall.Signal, toGroup bool) {
		s.withCommand(func(pid int) { process.Pass(pid, signal, toGroup) })
	})
	s.withCommand(killForeground)
}

// withCommand calls act unless the command has ended.
func (s *supervisor) withCommand(act func(pid int)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.command != 0 {
		act(s.command)
	}
}

// reap collects every descendant, and tells the front when the command ends.
func (s *supervisor) reap(front int) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WALL|unix.WUNTRACED, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return
		case err != nil || pid != s.command:
		case !status.Stopped():
			s.finish(status)
		case status>>16 == unix.PTRACE_EVENT_STOP: // the server has stopped it for a moment
		case !process.SharesGroup(pid) && os.Getppid() == front:
			// An interactive shell has suspended itself, and only the front's
			// stop gives the terminal back.
			_ = unix.Kill(front, unix.SIGSTOP)
		}
	}
}

func (s *supervisor) finish(status unix.WaitStatus) {
	s.mu.Lock()
	s.command = 0
	s.mu.Unlock()
	outcome := s.watcher.Outcome(process.Outcome(syscall.WaitStatus(status)))
	s.server.Tools.EndDaemons(s.server.HasCredential)
	s.server.Flush()
	ended := end{Outcome: outcome}
	var usage unix.Rusage
	ended.Costly = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage) == nil && time.Duration(usage.Utime.Nano()+usage.Stime.Nano()) > 10*time.Millisecond
	for collected := 1; collected > 0; {
		var err error
		collected, err = unix.Wait4(-1, nil, unix.WALL|unix.WNOHANG, nil)
		ended.Last = errors.Is(err, unix.ECHILD)
	}
	ended.Outcome.Blocked, ended.Notice = s.report.list(), s.closeEntry(!ended.Last)
	if !ended.Last {
		// The caller may now kill its process group, or close its terminal.
		_, _ = unix.Setsid()
	}
	_ = wire.Write(s.control, reflect.ValueOf(ended))
	s.prune()
}

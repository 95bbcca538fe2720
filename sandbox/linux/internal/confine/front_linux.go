package confine

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/sandbox/linux/internal/filter"
	"github.com/guardrun/guardrun/sandbox/linux/internal/wire"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// A job is what the front sends the supervisor. After it come the command's ruleset,
// and then single bytes, the numbers of the signals that the front receives.
type job struct {
	Front         int // its pid; by the time the supervisor asks, its parent may be another
	Policy        policy.Policy
	Command       policy.Command
	Filters       []filter.Program
	Direct        []string
	BindsSockets  bool
	ScopesSignals bool // Landlock can keep signals within the command
	Scarce        bool // see budget
}

// A start is the supervisor's first answer.
type start struct {
	Pid     int
	Errno   int    // of the execve
	Failure string // of anything before it
}

// An end is the supervisor's second answer.
type end struct {
	Outcome policy.Outcome
	Notice  string // of changes that were not kept
	Last    bool   // no job is left, and the supervisor exits
	Costly  bool   // the command has used processor time that a caller would notice
}

// front runs the command under a supervisor and waits for it.
func (c *Plan) front(command policy.Command) (policy.Outcome, error) {
	supervisor, err := c.startSupervisor(command)
	if err != nil {
		return policy.Outcome{}, fmt.Errorf("start the supervisor: %w", err)
	}
	control := supervisor.control
	defer func() { _ = control.Close() }()

	// Signals are caught and the command's rules built while the supervisor starts.
	caught := make(chan (<-chan os.Signal))
	go func() { caught <- process.Catch(true) }()
	rules, err := c.commandRuleset()
	if err != nil {
		return policy.Outcome{}, err
	}
	received := <-caught
	newBudget(supervisor.scarce).reserveThreads(4)
	// A supervisor that has ended may have said why.
	if err := wire.Give(control, rules.fd); err != nil && !errors.Is(err, unix.EPIPE) && !errors.Is(err, unix.ECONNRESET) {
		return policy.Outcome{}, fmt.Errorf("send the supervisor the command's Landlock rules: %w", err)
	}
	go process.Send(control, received)
	closeInherited(unix.Stderr)

	var started start
	switch err := wire.Read(control, reflect.ValueOf(&started)); {
	case err != nil:
		return supervisor.lost("the supervisor ended before the command had started")
	case started.Errno != 0:
		return policy.Outcome{}, &os.PathError{Op: "run", Path: command.Path, Err: syscall.Errno(started.Errno)}
	case started.Failure != "":
		return policy.Outcome{}, errors.New("supervisor: " + started.Failure)
	}
	close(supervisor.started)
	_ = unix.Close(rules.fd) // freeing its rules would otherwise delay the exit
	var ended end
	if err := wire.Read(control, reflect.ValueOf(&ended)); err != nil {
		// What is left stays confined, and its trapped calls fail with ENOSYS.
		killForeground(started.Pid)
		return supervisor.lost("the supervisor was killed, so the command has been ended")
	}
	if ended.Notice != "" {
		c.services.Notice(ended.Notice)
	}
	// Collecting the supervisor takes a moment, and makes the command's processor
	// time this process's. A container's first process may never collect an orphan.
	const hostNamespace = "pid:[4026531836]"
	if namespace, _ := os.Readlink("/proc/self/ns/pid"); ended.Last && (ended.Costly || namespace != hostNamespace) {
		_, _ = unix.Wait4(supervisor.pid, nil, 0, nil)
	}
	return ended.Outcome, nil
}

// lost collects a supervisor that has ended without its answer. A signal that the process group gets
// before the command exists ends it, as it would have ended the command. Its other threads may
// start the command meanwhile.
func (c *child) lost(otherwise string) (policy.Outcome, error) {
	var status unix.WaitStatus
	_, err := unix.Wait4(c.pid, &status, 0, nil)
	if s := status.Signal(); err == nil && (s == unix.SIGHUP || s == unix.SIGINT || s == unix.SIGTERM) {
		return process.Outcome(syscall.WaitStatus(status)), nil
	}
	return policy.Outcome{}, errors.New(otherwise)
}

// startSupervisor starts a supervisor and gives it its job. Its threads can read the
// command's memory only if they all share one Landlock domain, so the calling thread
// confines itself first and the supervisor inherits that.
func (c *Plan) startSupervisor(command policy.Command) (*child, error) {
	rules, err := c.supervisorRuleset()
	if err != nil {
		return nil, err
	}
	runtime.LockOSThread() // it is about to be confined, so it stays locked
	if err := restrictThread(rules, supervisorCapabilities); err != nil {
		return nil, err
	}
	supervisor, err := spawn()
	if err != nil {
		return nil, err
	}
	supervisor.started = preferForOOM(supervisor.pid)
	supervisor.scarce = tasksAreScarce() // while the supervisor's runtime starts
	work := job{Front: os.Getpid(), Scarce: supervisor.scarce, Policy: c.Policy, Command: command, Filters: c.filters(), Direct: c.direct, BindsSockets: c.bindsSockets}
	work.ScopesSignals = c.kernel.scopes(ll.ScopeSignal)
	if err := wire.Write(supervisor.control, reflect.ValueOf(work)); err != nil && !errors.Is(err, unix.EPIPE) {
		return nil, err
	}
	return supervisor, nil // if it has ended already, its status says why
}

//go:build unix

package pipeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// A line such as guardrun diff | head needs guardrun's records, which the sandbox hides. So a
// broker stays outside while that line runs. The guardrun inside hands it its arguments and its
// output streams, and the broker has each call answered by a process of its own. It takes only
// the calls that the gate has read on the line.

// The descriptors with which a broker starts.
const (
	brokerCalls = 3 + iota
	brokerCuts
)

// A brokerOrder is what a broker is told of its line, on its standard input.
type brokerOrder struct {
	Calls    []gate.OwnCall
	Approved bool      // the line has asked, and got a yes
	Entry    vocab.Cut // the line's entry in the journal
	Cuts     bool      // a supervisor keeps that entry
	Line     int       // the process that ends with the line
}

// startBroker starts a broker if the line needs one, and completes the command and the records
// with the ways to it.
func (s *Setup) startBroker(r Request, records *policy.Audit, command *policy.Command) error {
	if s.nested || len(r.Verdict.OwnCalls) == 0 {
		return nil
	}
	options, badOptions := s.Options.With("session", s.Session).With("project", s.Project.Dir).Environ()
	self, noProgram := os.Executable()
	calls, callers, noCalls := socketPair()
	cuts, supervisor, noCuts := socketPair()
	orders, ordered, noOrders := os.Pipe()
	defer closeAll(calls, callers, cuts, supervisor, orders, ordered)
	if err := cmp.Or(badOptions, noProgram, noCalls, noCuts, noOrders); err != nil {
		return err
	}
	// In a session of its own, no signal to the line can end an undo half way.
	broker := exec.Cmd{
		Path: self, Args: []string{BrokerProcess}, Env: withVariables(os.Environ(), options...), Stdin: orders,
		ExtraFiles: []*os.File{calls, cuts}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := broker.Start(); err != nil {
		return err
	}
	order := brokerOrder{
		Calls: r.Verdict.OwnCalls, Approved: r.Verdict.Behavior == config.Ask, Cuts: r.Level == string(config.LevelSupervised), Line: os.Getpid(),
		Entry: vocab.Cut{ID: records.Decision, Command: s.Keeping(r.Text).Command, Session: s.Session, Strict: r.Verdict.MustKeep, KeepsBlocked: true},
	}
	if err := errors.Join(orders.Close(), json.NewEncoder(ordered).Encode(order)); err != nil {
		return err
	}
	// The copies are inherited, at numbers that a line's own redirections leave alone.
	const lowest = 60
	fd, err := unix.FcntlInt(callers.Fd(), unix.F_DUPFD, lowest)
	if err == nil && order.Cuts {
		records.Cuts, err = unix.FcntlInt(supervisor.Fd(), unix.F_DUPFD, lowest)
	}
	command.Env = withVariables(command.Env, brokerVariable+"="+strconv.Itoa(fd))
	return err
}

func socketPair() (one, other *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	unix.CloseOnExec(pair[0])
	unix.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "broker"), os.NewFile(uintptr(pair[1]), "broker"), nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

type broker struct {
	brokerOrder
	cuts *os.File

	mu      sync.Mutex
	entries int   // how many the line has had
	made    []int // the places in Calls of those that were made
}

// RunBroker is the BrokerProcess. With arguments it answers one call.
func RunBroker(args []string, server Server) error {
	if sandbox.Confined() {
		return errors.New(BrokerProcess + " is started only by guardrun")
	}
	if len(args) > 0 {
		return answerCall(args, server)
	}
	unix.CloseOnExec(brokerCalls)
	unix.CloseOnExec(brokerCuts)
	b := broker{cuts: os.NewFile(brokerCuts, "cuts"), entries: 1}
	if err := json.NewDecoder(os.Stdin).Decode(&b.brokerOrder); err != nil {
		return err
	}
	const atOnce = 16
	var serving sync.WaitGroup
	defer serving.Wait()
	slots := make(chan struct{}, atOnce)
	// A job that outlives the line may hold the socket for ever.
	for os.Getppid() == b.Line {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: brokerCalls, Events: unix.POLLIN}}, int(time.Second.Milliseconds())); ready < 1 || os.Getppid() != b.Line {
			continue
		}
		files, err := receiveFiles()
		if err != nil {
			break
		}
		slots <- struct{}{}
		serving.Go(func() {
			if len(files) == 3 {
				status := b.serve(files[0], files[1], files[2])
				closeAll(files[1:]...)
				_, _ = files[0].Write([]byte{byte(status)})
			}
			closeAll(files...)
			<-slots
		})
	}
	return unix.Close(brokerCalls)
}

// receiveFiles returns the descriptors that come with the next byte.
func receiveFiles() (files []*os.File, err error) {
	// No process may start before they are marked, or it would hold another call's output open.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	control := make([]byte, unix.CmsgSpace(3*4))
	size, controlSize, _, _, err := unix.Recvmsg(brokerCalls, make([]byte, 1), control, 0)
	if err != nil || size == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
	for _, message := range messages {
		fds, _ := unix.ParseUnixRights(&message)
		for _, fd := range fds {
			unix.CloseOnExec(fd)
			files = append(files, os.NewFile(uintptr(fd), "call"))
		}
	}
	return files, nil
}

// serve answers the call that arrives on conn, and returns its exit status.
func (b *broker) serve(conn, stdout, stderr *os.File) int {
	const maxCall = 1 << 20
	fail := func(status exit.Status, text string) int {
		fmt.Fprintln(stderr, "guardrun: "+text)
		return int(status)
	}
	var call brokeredCall
	if err := json.NewDecoder(io.LimitReader(conn, maxCall)).Decode(&call); err != nil {
		return fail(exit.Failed, "the call cannot be read: "+err.Error())
	}
	args := call.words()
	entry, listed := b.admit(args, stderr)
	if !listed {
		return fail(exit.Refused, "refused: a script cannot reach guardrun's records\nguardrun: hint: "+SpellItOut)
	}
	self, err := os.Executable()
	answerer := exec.Cmd{Path: self, Args: slices.Concat([]string{BrokerProcess, entry, strconv.FormatBool(b.Approved), string(call.Dir)}, args), Stdout: stdout, Stderr: stderr}
	if err := cmp.Or(err, answerer.Start()); err != nil {
		return fail(exit.Failed, err.Error())
	}
	if args[0] == "undo" {
		defer b.cut(stderr) // what the line changes next comes after the undo
	} else {
		go func() { // audit --follow would outlast its caller
			_, _ = io.Copy(io.Discard, conn)
			_ = answerer.Process.Kill()
		}()
	}
	_ = answerer.Wait() // its state tells
	status, _ := answerer.ProcessState.Sys().(syscall.WaitStatus)
	return process.Outcome(status).Status
}

// admit reports whether the line has such a call. It returns the entry that the call is to pass
// over, as it holds only the call's own redirections and what runs beside it.
func (b *broker) admit(args []string, stderr io.Writer) (entry string, listed bool) {
	b.mu.Lock()
	at := -1
	for i, call := range b.Calls {
		if call.Fits(args) {
			if at = i; !slices.Contains(b.made, i) {
				break
			}
		}
	}
	isRepeat := slices.Contains(b.made, at)
	if !isRepeat {
		b.made = append(b.made, at)
	}
	b.mu.Unlock()
	switch {
	case at < 0:
		return "", false
	case !b.Calls[at].AfterChanges && !isRepeat:
	case b.Cuts:
		b.cut(stderr)
	default:
		return "", true // an undo must not pass over those changes, so it will say that they still run
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.entry().ID, true
}

func (b *broker) entry() vocab.Cut {
	entry := b.Entry
	if b.entries > 1 {
		entry.ID += "." + strconv.Itoa(b.entries)
	}
	return entry
}

// cut has the supervisor close the line's entry, so that a call sees what the line has changed
// so far as it would see an earlier command.
func (b *broker) cut(stderr io.Writer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.Cuts {
		return
	}
	b.entries++
	var report vocab.CutReport
	if json.NewEncoder(b.cuts).Encode(b.entry()) == nil && json.NewDecoder(b.cuts).Decode(&report) == nil && report.Notice != "" {
		fmt.Fprintln(stderr, "guardrun: "+report.Notice)
	}
}

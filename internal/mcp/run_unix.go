//go:build unix

package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// cutsDescriptor is where the confining process finds its end of the socket for cuts.
const cutsDescriptor = 3

// An order is what the relay tells the process that confines the server.
type order struct {
	Server   agent.Helper
	Decision string
}

// Run relays between the standard streams and a server until that ends. f is the launch,
// if there is one.
func Run(o setting.Given, f launchdir.Folder, server agent.Helper) error {
	s, err := pipeline.Load(o)
	if err != nil {
		return err
	}
	s.StoreTrust()
	r := newRelay(s, f, server)
	cmd, err := r.command()
	if err != nil {
		return err
	}
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	ours, theirs := os.NewFile(uintptr(pair[0]), "cuts"), os.NewFile(uintptr(pair[1]), "cuts")
	r.cuts, r.reports = json.NewEncoder(ours), json.NewDecoder(ours)
	if !s.Exempts(server) {
		cmd.ExtraFiles = []*os.File{theirs}
	}
	requests, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	replies, output, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = output, os.Stderr
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	if err := errors.Join(cmd.Start(), theirs.Close(), output.Close()); err != nil {
		return err
	}
	go process.Relay(signals, nil, func(s syscall.Signal, _ bool) { _ = cmd.Process.Signal(s) })
	go func() {
		eachLine(os.Stdin, func(line []byte) { r.fromAgent(line, requests) })
		_ = requests.Close()
	}()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		eachLine(replies, r.fromServer)
		_ = replies.Close()
	}()
	_ = cmd.Wait() // its state tells
	// A process that the server has left may hold the pipe open.
	_ = replies.SetReadDeadline(time.Now().Add(time.Second))
	<-drained
	r.close()
	signal.Stop(signals)
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	return pipeline.EndLike(process.Outcome(status))
}

// command returns the process that is, or that confines, the server.
func (r *relay) command() (*exec.Cmd, error) {
	if r.setup.Exempts(r.server) {
		found, err := pipeline.HelperCommand(r.server.Argv, nil)
		return &exec.Cmd{Path: found.Path, Args: found.Args, Env: r.judge.folder.WithoutLinks(os.Environ())}, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	options, err := r.setup.Options.With("session", r.setup.Session).Environ()
	text, _ := json.Marshal(order{r.server, r.started})
	return &exec.Cmd{Path: self, Args: append([]string{ServerProcess, string(text)}, r.server.Argv...), Env: slices.Concat(os.Environ(), options)}, err
}

// Confine is the ServerProcess. Its arguments are an order and the server's words.
func Confine(args []string) error {
	var o order
	if len(args) < 2 || json.Unmarshal([]byte(args[0]), &o) != nil || sandbox.Confined() {
		return errors.New(ServerProcess + " is started only by guardrun mcp")
	}
	o.Server.Argv = args[1:]
	s, err := pipeline.Load(nil)
	if err != nil {
		return err
	}
	run, err := s.PrepareHelper(o.Server)
	if err != nil {
		return err
	}
	records := policy.Audit{Decision: o.Decision}
	if run.Supervised {
		records.Cuts = cutsDescriptor
	} else if err := syscall.Close(cutsDescriptor); err != nil {
		return err
	}
	outcome, err := run.Run(records, o.Server.Argv)
	if err != nil {
		return err
	}
	for _, line := range s.ExplainHelper(o.Server, o.Decision, outcome.Blocked) {
		fmt.Fprintln(os.Stderr, line)
	}
	if text := s.NoteWithheld(o.Server); text != "" && outcome.Status != 0 && outcome.Signal == 0 {
		notice.Say(text, "the server gets those that its entry sets under launch, and those that guardrun mcp --env NAME names")
	}
	return pipeline.EndLike(outcome)
}

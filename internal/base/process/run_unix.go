//go:build unix

package process

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

// Run runs a command to its end, in this process's group and with its standard
// streams, and passes signals on to it.
func Run(command vocab.Command) (vocab.Outcome, error) {
	return run(command, func(pid int) int { return pid })
}

// RunAndReap is Run for a process that adopts orphans: it collects all its children.
// It calls started with the command's pid.
func RunAndReap(command vocab.Command, started func(pid int)) (vocab.Outcome, error) {
	const anyChild = -1
	return run(command, func(pid int) int {
		started(pid)
		return anyChild
	})
}

func run(command vocab.Command, waitFor func(pid int) int) (vocab.Outcome, error) {
	received := catch(false, syscall.SIGTSTP)
	defer close(received)
	defer signal.Stop(received)

	child, err := os.StartProcess(command.Path, command.Args, &os.ProcAttr{
		Env: command.Env, Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
	})
	if err != nil {
		return vocab.Outcome{}, err
	}
	pid := child.Pid
	_ = child.Release()
	go Relay(received, nil, func(s syscall.Signal, _ bool) { Pass(pid, s, fromTerminal(s)) })
	for awaited := waitFor(pid); ; {
		var status syscall.WaitStatus
		changed, err := syscall.Wait4(awaited, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return vocab.Outcome{}, err
		case changed != pid:
		case status.Exited(), status.Signaled():
			return Outcome(status), nil
		case inForeground():
			// The person's shell takes the terminal back only when its own child
			// stops, and its fg continues the whole group.
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		}
	}
}

// fromTerminal guesses whether the terminal sent a signal, and so to the whole
// group. Go does not tell who the sender was.
func fromTerminal(s syscall.Signal) bool {
	return slices.Contains([]syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGWINCH}, s) && inForeground()
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

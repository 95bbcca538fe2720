//go:build unix

package agent

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/sandbox/policy"
)

// Run runs the agent to its end, in this process's group and with its standard
// streams, and passes on signals.
func (l *Launch) Run(argv0 string) (policy.Outcome, error) {
	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTSTP} {
		// Catching a signal would undo nohup for the agent.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer close(signals)
	defer signal.Stop(signals)

	cmd := exec.Command(l.Path, l.Args...)
	cmd.Args[0], cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = argv0, l.Env, os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return policy.Outcome{}, err
	}
	go func() {
		for s := range signals {
			// The terminal sends the signal of a key to the whole group.
			if isKey := s == unix.SIGINT || s == unix.SIGQUIT || s == unix.SIGTSTP; !isKey || !isForeground() {
				_ = cmd.Process.Signal(s)
			}
		}
	}()
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(cmd.Process.Pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return policy.Outcome{}, err
		case status.Signaled():
			return policy.Outcome{Status: 128 + int(status.Signal()), Signal: status.Signal()}, nil
		case status.Exited():
			return policy.Outcome{Status: status.ExitStatus()}, nil
		case isForeground():
			// The person's shell takes the terminal back only when its own child
			// stops, and its fg continues the whole group.
			_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
		}
	}
}

func isForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

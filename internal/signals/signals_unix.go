//go:build unix

// Package signals makes a Go process between a caller and its command behave
// as if it were not there.
package signals

import (
	"os"
	"os/signal"
	"syscall"
)

// passed are the signals that callers send to a command.
var passed = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
	syscall.SIGALRM, syscall.SIGWINCH, syscall.SIGCONT,
}

// Catch returns the signals that are meant for the command. A process that
// has yet to start it leaves ignored signals as they are, to be inherited.
func Catch(ignoredToo bool) <-chan os.Signal {
	received := make(chan os.Signal, 2*len(passed))
	for _, s := range passed {
		if ignoredToo || !signal.Ignored(s) {
			signal.Notify(received, s)
		}
	}
	return received
}

// KeepIgnored ignores again the signals that were ignored when this process
// started. The Go runtime has put handlers on most, which execve would turn
// into the default action.
func KeepIgnored() {
	const ignore = 1 // SIG_IGN
	for _, s := range []syscall.Signal{
		syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGPIPE,
		syscall.SIGXCPU, syscall.SIGXFSZ, syscall.SIGWINCH,
	} {
		if inherited()[s] == ignore {
			signal.Ignore(s)
		}
	}
}

// inherited returns the start of the runtime's table of the handlers that it
// found. No API offers it.
func inherited() *[32]uintptr

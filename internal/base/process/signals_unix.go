//go:build unix

package process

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
func Catch(ignoredToo bool) <-chan os.Signal { return catch(ignoredToo) }

func catch(ignoredToo bool, more ...os.Signal) chan os.Signal {
	// The runtime drops what finds the channel full.
	received := make(chan os.Signal, 64)
	for _, s := range append(more, passed...) {
		if ignoredToo || !signal.Ignored(s) {
			signal.Notify(received, s)
		}
	}
	return received
}

// Withstand keeps the signals that are meant for the command from ending or
// stopping this process. Unlike Catch it starts no thread.
func Withstand() {
	signal.Ignore(passed...)
	signal.Ignore(syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
}

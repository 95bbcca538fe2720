//go:build unix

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

// Withstand keeps the signals that are meant for the command from ending or
// stopping this process. Unlike Catch it starts no thread.
func Withstand() {
	signal.Ignore(passed...)
	signal.Ignore(syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
}

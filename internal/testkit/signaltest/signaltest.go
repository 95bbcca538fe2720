//go:build unix

// Package signaltest frees a test's children from the signals that its caller
// ignores, as nohup and a shell's & do.
package signaltest

import (
	"os"
	"os/signal"
	"syscall"
)

// Reset goes on ignoring those signals, but by catching them: unlike an ignored
// signal, a caught one has its default action in a child.
func Reset() {
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
}

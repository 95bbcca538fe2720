//go:build !linux

package process

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Die ends this process by a signal. It returns for those on which the Go
// runtime would print a trace or go on.
func Die(s syscall.Signal) {
	self, err := os.FindProcess(os.Getpid())
	if err != nil || s != syscall.SIGHUP && s != syscall.SIGINT && s != syscall.SIGTERM && s != syscall.SIGKILL {
		return
	}
	signal.Reset(s)
	if self.Signal(s) == nil {
		time.Sleep(time.Second)
	}
}

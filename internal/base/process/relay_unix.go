//go:build unix

package process

import (
	"io"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	patience = 40 * time.Millisecond // how much later than a signal its copy may come
	memory   = time.Second           // and how much earlier
)

// An arrival is a signal and the time when it came.
type arrival struct {
	signal os.Signal
	at     time.Time
}

// Relay hands each of the signals to pass, in their order, and returns once the
// channel is closed and none is left.
//
// Where another process of this group has caught the signals, copies are those
// that this one catches: a signal that both got was sent to the whole group.
// Each signal then waits for its copy, but never behind the wait of another.
// With nil for copies, none waits.
func Relay(signals, copies <-chan os.Signal, pass func(s syscall.Signal, toGroup bool)) {
	var waiting, seen []arrival
	wait := patience
	if copies == nil {
		wait = 0
	}
	for signals != nil || len(waiting) > 0 {
		var due <-chan time.Time
		if len(waiting) > 0 {
			due = time.After(wait - time.Since(waiting[0].at))
		}
		select {
		case s, open := <-signals:
			if open {
				waiting = append(waiting, arrival{s, time.Now()})
			} else {
				signals = nil
			}
		case s := <-copies:
			seen = append(slices.DeleteFunc(seen, arrival.forgotten), arrival{s, time.Now()})
		case <-due:
			// After a stall, copies that came in time may still be unread.
			if len(copies) > 0 {
				continue
			}
			s := waiting[0].signal
			waiting = waiting[1:]
			i := slices.IndexFunc(seen, func(a arrival) bool { return a.signal == s && !a.forgotten() })
			if i >= 0 {
				seen = slices.Delete(seen, i, i+1)
			}
			pass(s.(syscall.Signal), i >= 0)
		}
	}
}

func (a arrival) forgotten() bool { return time.Since(a.at) > memory }

// Pass sends a signal to a process, unless it has got it as one of this group.
func Pass(pid int, s syscall.Signal, toGroup bool) {
	if !toGroup || !SharesGroup(pid) {
		_ = syscall.Kill(pid, s)
	}
}

// SharesGroup reports whether a process is in the group of this one.
func SharesGroup(pid int) bool {
	group, _ := syscall.Getpgid(pid)
	return group == syscall.Getpgrp()
}

// Send writes each of the signals as one byte.
func Send(w io.Writer, signals <-chan os.Signal) {
	for s := range signals {
		_, _ = w.Write([]byte{byte(s.(syscall.Signal))})
	}
}

// Receive returns the signals that Send writes. The channel closes when r ends.
func Receive(r io.Reader) <-chan os.Signal {
	signals := make(chan os.Signal)
	go func() {
		defer close(signals)
		var number [1]byte
		for {
			if _, err := io.ReadFull(r, number[:]); err != nil {
				return
			}
			signals <- syscall.Signal(number[0])
		}
	}()
	return signals
}

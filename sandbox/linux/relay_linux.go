package linux

import (
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// relay passes the front's signals to the command, and ends the command if the
// front dies. A signal to the whole process group, such as Ctrl+C, has already
// reached the command; the supervisor can tell because it gets that one too.
func (s *supervisor) relay(own <-chan os.Signal) {
	const patience = 40 * time.Millisecond // for the supervisor's own copy
	var seen witness
	go seen.watch(own)
	for {
		var number [1]byte
		if _, err := io.ReadFull(s.control, number[:]); err != nil {
			s.withCommand(killForeground)
			return
		}
		time.Sleep(patience)
		signal := syscall.Signal(number[0])
		s.withCommand(func(pid int) {
			if !seen.take(signal) || !sharesGroup(pid) {
				_ = unix.Kill(pid, signal)
			}
		})
	}
}

// withCommand calls act unless the command has ended.
func (s *supervisor) withCommand(act func(pid int)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.command != 0 {
		act(s.command)
	}
}

func sharesGroup(pid int) bool {
	group, _ := unix.Getpgid(pid)
	return group == unix.Getpgrp()
}

// A witness remembers the signals of the last second.
type witness struct {
	mu     sync.Mutex
	recent []sighting
}

type sighting struct {
	signal os.Signal
	at     time.Time
}

func (s sighting) stale() bool { return time.Since(s.at) > time.Second }

func (w *witness) watch(signals <-chan os.Signal) {
	for signal := range signals {
		w.mu.Lock()
		w.recent = append(slices.DeleteFunc(w.recent, sighting.stale), sighting{signal, time.Now()})
		w.mu.Unlock()
	}
}

// take forgets one sighting of the signal, and reports whether there was one.
func (w *witness) take(signal os.Signal) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.recent, func(s sighting) bool { return s.signal == signal && !s.stale() })
	if i >= 0 {
		w.recent = slices.Delete(w.recent, i, i+1)
	}
	return i >= 0
}

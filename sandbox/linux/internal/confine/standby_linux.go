package confine

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/protected"
)

// A Standby does the slowest step of a launch while the command is still being
// judged: it starts the supervisor, or for a read-only command drafts the rules.
// A nil one does nothing.
type Standby struct {
	mu      sync.Mutex // held while the supervisor starts
	closed  bool
	waiting *child
	draft   func() *draft // nil once it has been asked for
}

// StandBy gets ready in the background for a command that writes, or for one that
// does not. Whatever fails here is done again later, and then reported.
func StandBy(writes func() bool, always func() protected.Paths) *Standby {
	version, err := landlockABI()
	if err != nil || Confined() {
		return nil
	}
	usual := sync.OnceValue(func() *draft {
		plan := Plan{abi: version, readOnly: true}
		plan.Protected = always()
		return version.draft(plan.terms())
	})
	s := &Standby{draft: usual}
	go func() {
		if !writes() {
			_ = usual().fill()
		} else if version >= abiAllThreads { // else it could not confine itself afterwards
			s.startSupervisor()
		}
	}()
	return s
}

func (s *Standby) startSupervisor() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	_ = onSpareThread(func() (err error) {
		if err = dropPrivileges(supervisorCapabilities); err == nil {
			s.waiting, err = spawn()
		}
		return err
	})
}

// supervisor returns the one that waits, or nil. None starts afterwards.
func (s *Standby) supervisor() (taken *child) {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	taken, s.waiting, s.closed = s.waiting, nil, true
	return taken
}

// ready returns the supervisor that waits, unless it has ended. A question may have
// left much time for a signal to reach it alone.
func (s *Standby) ready() *child {
	waiting := s.supervisor()
	if waiting == nil {
		return nil
	}
	var status unix.WaitStatus
	switch pid, err := unix.Wait4(waiting.pid, &status, unix.WNOHANG|unix.WUNTRACED, nil); {
	case err == nil && pid == 0:
	case err == nil && status.Stopped():
		_ = unix.Kill(pid, unix.SIGCONT)
	default:
		_ = waiting.control.Close()
		return nil
	}
	return waiting
}

// drafted returns the draft if it is what the terms would give now, or else nil.
func (s *Standby) drafted(t terms) *draft {
	const stale = 100 * time.Millisecond // a question has been asked since
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	usual := s.draft
	if s.draft = nil; usual == nil {
		return nil
	}
	if d := usual(); time.Since(d.at) < stale && d.terms.equal(t) {
		return d
	}
	return nil
}

// Dismiss ends a supervisor that has got no job.
func (s *Standby) Dismiss() {
	if idle := s.supervisor(); idle != nil {
		_ = unix.Kill(idle.pid, unix.SIGKILL)
		_, _ = unix.Wait4(idle.pid, nil, 0, nil)
		_ = idle.control.Close()
	}
}

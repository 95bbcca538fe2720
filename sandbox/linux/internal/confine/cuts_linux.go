package confine

import (
	"encoding/json"
	"os"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// takeCuts returns the socket of a server's relay or a line's broker, or nil. The command does not inherit it.
func takeCuts(audit policy.Audit) *os.File {
	if audit.Cuts == 0 {
		return nil
	}
	unix.CloseOnExec(audit.Cuts)
	return os.NewFile(uintptr(audit.Cuts), "cuts")
}

// serveCuts starts a new entry of the journal whenever the relay says so.
func (s *supervisor) serveCuts(socket *os.File) {
	defer func() { _ = socket.Close() }()
	requests, replies := json.NewDecoder(socket), json.NewEncoder(socket)
	for {
		var cut vocab.Cut
		if requests.Decode(&cut) != nil {
			return
		}
		var answer vocab.CutReport
		s.withCommand(func(int) {
			s.server.Flush()
			if !cut.KeepsBlocked {
				answer.Blocked = s.report.take()
			}
			if answer.Kept = s.server.Journal != nil; answer.Kept {
				summary := s.server.Journal.ContinueAs(cut)
				s.stored, answer.Notice = s.stored || summary.Stored, summary.Notice()
			}
		})
		if replies.Encode(answer) != nil {
			return
		}
	}
}

// take returns what was blocked, and starts a new list.
func (r *report) take() (blocked []policy.Blocked) {
	r.mu.Lock()
	defer r.mu.Unlock()
	blocked, r.blocked = r.blocked, nil
	return blocked
}

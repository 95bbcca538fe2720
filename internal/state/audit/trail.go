// Package audit records decisions, answers, blocked calls and the ends of commands
// as JSON lines, and reads them back.
//
// Recording takes no lock, starts no goroutine and buffers nothing, so it never
// waits for another process and the caller may exec at any time.
package audit

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/session"
)

// maxBlocked bounds the blocked calls that one Trail records.
const maxBlocked = 50

const extension = ".jsonl"

// Decision is a verdict, and where it was reached.
type Decision struct {
	Tool, Principal, Arguments, Command, Reason, Source string
	Call, Agent, Project, Cwd, Mode, Level              string

	Behavior     vocab.Behavior
	Irreversible bool
}

// Trail appends to a session's file and to the audit_log. It is safe for
// concurrent use. A nil *Trail records nothing.
type Trail struct {
	mutex     sync.Mutex
	session   string
	own, log  sink
	warn      func(error) // nil once it has been called
	blockings int
}

// A sink is a file that is opened for its first line.
type sink struct {
	path string
	open func(path string) (*appender, error)
	file *appender
}

// Open returns the trail of a session, which is copied to log unless that is
// empty. It touches no file yet. warn receives the first failure only.
func Open(sessionID, log string, warn func(error)) *Trail {
	return &Trail{
		session: session.Name(sessionID),
		own:     sink{path: trailPath(sessionID), open: openTrail},
		log:     sink{path: log, open: openLog},
		warn:    warn,
	}
}

// Files returns the only files that a Trail writes once the session has a
// decision.
func Files(sessionID, log string) []string {
	var files []string
	for _, path := range []string{trailPath(sessionID), log} {
		if path != "" {
			files = append(files, path)
		}
	}
	return files
}

// Decision records d and returns its new id.
func (t *Trail) Decision(d Decision) string {
	id := NewID()
	if d.Principal == "Bash("+d.Command+")" || d.Principal == d.Command {
		d.Command = ""
	}
	t.record(Record{
		Kind: KindDecision, ID: id, Tool: d.Tool, Behavior: d.Behavior, Principal: d.Principal, Arguments: d.Arguments,
		Mode: d.Mode, Cwd: d.Cwd, Source: d.Source, Reason: d.Reason, Level: d.Level,
		Command: d.Command, Call: d.Call, Agent: d.Agent, Project: d.Project, Irreversible: d.Irreversible,
	})
	return id
}

// Answer records how the question of decision id ended, the rules that were
// remembered, and who answered.
func (t *Trail) Answer(id string, outcome Outcome, remembered, by string) {
	t.record(Record{Kind: KindAnswer, ID: id, Outcome: outcome, Remembered: remembered, By: by})
}

// Blocked records a call that the sandbox refused to the command of decision id.
func (t *Trail) Blocked(id string, b vocab.Blocked) {
	t.record(Record{Kind: KindBlocked, ID: id, Act: b.Act, Target: b.Target, Reason: b.Reason, Hint: b.Hint})
}

// End records the status with which the command of decision id has ended.
func (t *Trail) End(id string, status int, took time.Duration) {
	t.record(Record{Kind: KindEnd, ID: id, Status: &status, Duration: took.Milliseconds()})
}

// Close releases the files. A later record opens them again.
func (t *Trail) Close() {
	if t == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.own.close()
	t.log.close()
}

func (t *Trail) record(r Record) {
	if t == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if r.Kind == KindBlocked {
		if t.blockings++; t.blockings > maxBlocked {
			return
		}
	}
	r.At = time.Now().UnixMilli()
	if t.own.path == "" {
		t.report(state.ErrNoHome)
	} else {
		t.report(t.own.append(r.Line()))
	}
	if t.log.path != "" {
		r.Session = t.session
		t.report(t.log.append(r.Line()))
	}
}

func (t *Trail) report(err error) {
	if err != nil && t.warn != nil {
		t.warn(fmt.Errorf("audit record not written: %w", err))
		t.warn = nil
	}
}

func (s *sink) append(line []byte) (err error) {
	if s.file == nil {
		s.file, err = s.open(s.path)
	}
	if err == nil {
		err = s.file.append(line)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	return nil
}

func (s *sink) close() {
	if s.file != nil {
		s.file.close()
		s.file = nil
	}
}

// trailPath returns "" without a home.
func trailPath(sessionID string) string {
	return state.Trails.Path(session.Name(sessionID) + extension)
}

// NewID returns an id for a decision or an entry of the journal. It is no secret.
func NewID() string { return fmt.Sprintf("dec_%012x", rand.Uint64()>>16) }

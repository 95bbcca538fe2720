package pipeline

import (
	"errors"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// OpenTrail returns the session's audit trail, or nil if audit is off.
func (s *Setup) OpenTrail() *audit.Trail {
	if !s.Settings.Audit {
		return nil
	}
	return audit.Open(s.Session, s.Settings.AuditLog, notice.Warn)
}

// Decide records a request, and asks about it if its verdict says so. It returns
// the decision's id, and a refusal unless the request may go ahead.
func (s *Setup) Decide(trail *audit.Trail, r Request) (id string, err error) {
	id = s.Record(trail, r)
	switch r.Verdict.Behavior {
	case config.Allow:
		return id, nil
	case config.Ask:
		return id, s.ask(trail, id, r)
	default:
		return id, s.deny(id, r)
	}
}

// Record writes a request's decision, and returns its id.
func (s *Setup) Record(trail *audit.Trail, r Request) string {
	return trail.Decision(audit.Decision{
		Tool: r.Tool, Principal: r.Verdict.Principal, Arguments: r.Arguments, Behavior: r.Verdict.Behavior, Mode: string(s.Settings.Mode),
		Cwd: s.Dir, Reason: r.Verdict.Reason, Source: string(r.Verdict.Source), Level: r.Level,
	})
}

// refusal returns the error for a request that may not go ahead.
func refusal(reason string, hints ...string) error {
	hints = slices.DeleteFunc(hints, func(text string) bool { return text == "" })
	return exit.With(exit.Refused, hint.Wrap(errors.New("refused: "+reason), strings.Join(hints, "; otherwise ")))
}

package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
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
		err = s.ask(trail, id, r)
	default:
		err = s.deny(id, r)
	}
	if err == nil {
		return id, nil
	}
	return id, hint.Wrap(err, joinHints(". Also, ", hint.Of(err), s.waitingSettings()))
}

// Record writes a request's decision, and returns its id.
func (s *Setup) Record(trail *audit.Trail, r Request) string {
	tool, caller := r.Tool, cmp.Or(s.Agent, agent.CallerName())
	if r.isSetup && r.Verdict.Behavior == config.Allow && caller == r.Wrapper.Profile().Name {
		tool = audit.ToolSetup
	}
	return trail.Decision(audit.Decision{
		Tool: tool, Principal: r.Verdict.Principal, Arguments: r.Arguments, Behavior: r.Verdict.Behavior, Mode: string(s.Settings.Mode),
		Cwd: s.Dir, Reason: r.Verdict.Reason, Source: string(r.Verdict.Source), Level: r.Level,
		Call: r.Call, Command: r.command(), Agent: caller, Project: s.Project.Dir, Irreversible: s.isIrreversible(r.Verdict),
	})
}

// command returns the text of a request that is a shell command.
func (r Request) command() string {
	if r.Tool != "bash" {
		return ""
	}
	return r.Text
}

// isIrreversible reports whether a request may do what undo cannot take back: it is known
// to, or a yes gives it more access or runs code that nothing is known about.
func (s *Setup) isIrreversible(v gate.Verdict) bool {
	switch {
	case v.Behavior == config.Deny:
		return false
	case v.Irreversible || v.Behavior == config.Allow:
		return v.Irreversible
	}
	unknown := func(c gate.Command) bool { return c.Class == gate.ClassUnknown && c.Behavior == config.Ask }
	return len(v.Needs) > 0 || s.keeps && v.Source == gate.SourceMode || slices.ContainsFunc(v.Commands, unknown)
}

// waitingSettings returns the hint about what a trusted project's files say and is
// not in force, or "".
func (s *Setup) waitingSettings() string {
	if !s.Settings.Trusted {
		return "" // each question says so
	}
	values, _ := config.Explain(s.Sources) // they were loaded a moment ago
	values = slices.DeleteFunc(values, func(v config.Value) bool { return !v.Waiting })
	if len(values) == 0 {
		return ""
	}
	text := values[0].Key + " in " + values[0].Origin
	if len(values) > 1 {
		text += fmt.Sprintf(", and %d more", len(values)-1)
	}
	return "a project setting is not in force until the user runs guardrun trust (" + text + ")"
}

func joinHints(separator string, hints ...string) string {
	return strings.Join(slices.DeleteFunc(hints, func(text string) bool { return text == "" }), separator)
}

// refusal returns the error for a request that may not go ahead.
func refusal(reason string, hints ...string) error {
	return exit.With(exit.Refused, hint.Wrap(errors.New("refused: "+reason), joinHints("; otherwise ", hints...)))
}

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/approval"
	"github.com/guardrun/guardrun/internal/audit"
	"github.com/guardrun/guardrun/internal/hint"
	"github.com/guardrun/guardrun/internal/trust"
)

// A request is something that the gate has judged.
type request struct {
	Tool    string // as the audit trail names it, such as "bash"
	Text    string // what a person is shown, and what a one-time approval is tied to
	Verdict gate.Verdict
	Level   string // of the sandbox that it would run in, if any

	Unwrapped bool // Text is the model's command, out of an agent's wrapper
}

// storeTrust trusts the project if --trust or bypass mode says so. The request
// goes on without the record, as it must in a read-only home.
func (s *setup) storeTrust() {
	if !s.Sources.AssumeTrust && (s.Settings.Mode != config.ModeBypass || s.Settings.Trusted) {
		return
	}
	if err := trust.Grant(s.Project.Dir, s.Project.Repository); err != nil && s.Sources.AssumeTrust {
		warn(fmt.Errorf("the project is trusted for this command only: %w", err))
	}
}

// openTrail returns the session's audit trail, or nil if audit is off.
func (s *setup) openTrail() *audit.Trail {
	if !s.Settings.Audit {
		return nil
	}
	return audit.Open(s.Session, s.Settings.AuditLog, warn)
}

// decide records a request, and asks about it if its verdict says so. It returns
// the decision's id, and a refusal unless the request may go ahead.
func (s *setup) decide(trail *audit.Trail, r request) (id string, err error) {
	id = s.record(trail, r)
	switch r.Verdict.Behavior {
	case config.Allow:
		return id, nil
	case config.Ask:
		return id, s.ask(trail, id, r)
	default:
		return id, refusal(r.Verdict.Reason, r.Verdict.Hint)
	}
}

// record writes a request's decision, and returns its id.
func (s *setup) record(trail *audit.Trail, r request) string {
	return trail.Decision(audit.Decision{
		Tool: r.Tool, Principal: r.Verdict.Principal, Behavior: r.Verdict.Behavior, Mode: string(s.Settings.Mode),
		Cwd: s.Dir, Reason: r.Verdict.Reason, Source: string(r.Verdict.Source), Level: r.Level,
	})
}

// ask gets and records the answer to decision id. It returns a refusal unless
// that is a yes.
func (s *setup) ask(trail *audit.Trail, id string, r request) error {
	if s.Settings.Automagic {
		trail.Answer(id, audit.Allowed, "", "automagic")
		return nil
	}
	answer := approval.Ask(approval.Request{
		ID: id, Session: s.Session, Project: s.Project.Dir, Dir: s.Dir, Text: r.Text, Verdict: r.Verdict, Asker: s.Settings.Ask,
	})
	var remembered string
	if answer.Remember {
		if err := s.remember(answer, r.Verdict.Remember); err != nil {
			warn(fmt.Errorf("the answer holds for this command only: %w", err))
		} else {
			remembered = strings.Join(r.Verdict.Remember, ", ")
		}
	}
	trail.Answer(id, answer.Outcome, remembered, answer.By)

	reason := r.Verdict.Reason + "; " + answer.Why
	switch {
	case answer.Outcome == audit.Allowed:
		return nil
	case answer.Outcome == audit.Denied:
		return refusal(reason, "do not try it in another form; ask the user what to do instead")
	case answer.Approvable:
		once := "the user can run guardrun approve " + id + " in a terminal of their own; the same command will then run once"
		return refusal(reason+" (decision "+id+")", once, r.Verdict.Hint)
	default:
		return refusal(reason+" (decision "+id+")", r.Verdict.Hint)
	}
}

// remember stores the rules of an answer. An approval that outlasts the session
// trusts the project.
func (s *setup) remember(answer approval.Answer, rules []string) error {
	behavior := config.Deny
	if answer.Outcome == audit.Allowed {
		behavior = config.Allow
	}
	if behavior == config.Allow && answer.Scope != config.ScopeSession {
		if err := trust.Grant(s.Project.Dir, s.Project.Repository); err != nil {
			return err
		}
	}
	return config.AddRules(s.Sources, answer.Scope, behavior, rules...)
}

// refusal returns the error for a request that may not go ahead.
func refusal(reason string, hints ...string) error {
	hints = slices.DeleteFunc(hints, func(text string) bool { return text == "" })
	return failure{hint.Wrap(errors.New("refused: "+reason), strings.Join(hints, "; otherwise ")), statusRefused}
}

package pipeline

import (
	"fmt"
	"os"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/approval"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/internal/state/trust"
)

// ask gets and records the answer to decision id. It returns a refusal unless
// that is a yes.
func (s *Setup) ask(trail *audit.Trail, id string, r Request) error {
	if s.Settings.Automagic {
		trail.Answer(id, audit.Allowed, "", "automagic")
		return nil
	}
	answer := approval.Ask(approval.Request{
		ID: id, Session: s.Session, Project: s.Project.Dir, Dir: s.Dir, Text: r.Text, Verdict: r.Verdict, Asker: s.Settings.Ask,
		Stakes: s.Stakes(r), Launched: os.Getenv(agent.StartVariable) != "",
	})
	rules := r.Verdict.Remember
	if answer.Prefix {
		rules = r.Verdict.Prefixes
	}
	var remembered string
	if answer.Remember {
		if err := s.remember(answer, rules); err != nil {
			notice.Warn(fmt.Errorf("the answer holds for this command only: %w", err))
		} else {
			remembered = strings.Join(rules, ", ")
		}
	}
	trail.Answer(id, answer.Outcome, remembered, answer.By)

	reason := r.Verdict.Reason + "; " + answer.Why
	switch {
	case answer.Outcome == audit.Allowed:
		s.granted = r.Verdict.Needs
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
func (s *Setup) remember(answer approval.Answer, rules []string) error {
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

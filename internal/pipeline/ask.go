package pipeline

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/approval"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/internal/state/scopes"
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
	var remembered string
	if answer.Remember {
		if stored, err := s.remember(answer, r.Verdict); err != nil {
			notice.Warn(fmt.Errorf("the answer holds for this command only: %w", err))
		} else {
			remembered = strings.Join(stored, ", ")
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
		for _, offer := range s.Offers(r) {
			if offer.Keep() == nil {
				once += "; " + offer.Suggestion()
			}
		}
		return refusal(reason+" (decision "+id+")", once, r.Verdict.Hint)
	default:
		return refusal(reason+" (decision "+id+")", r.Verdict.Hint)
	}
}

// Offers returns the scopes whose approval would let a request run for the rest of the session.
func (s *Setup) Offers(r Request) []scopes.Offer {
	return scopes.Of(s.Session, s.Project.Dir, r.Verdict.Scopes...)
}

func (s *Setup) isApproved(scope gate.ActScope) bool {
	return scopes.Of(s.Session, s.Project.Dir, scope)[0].Approved()
}

// remember stores the scopes or the rules of an answer, and returns their texts. An approval
// that outlasts the session trusts the project.
func (s *Setup) remember(answer approval.Answer, v gate.Verdict) (stored []string, err error) {
	behavior, rules := config.Deny, v.Remember
	if answer.Outcome == audit.Allowed {
		behavior = config.Allow
	}
	switch {
	case behavior == config.Deny:
	case answer.Scope != config.ScopeSession:
		if err := trust.Grant(s.Project.Dir, s.Project.Repository); err != nil {
			return nil, err
		}
	case answer.Acts:
		for _, offer := range s.Offers(Request{Verdict: v}) {
			stored, err = append(stored, offer.Scope.String()), errors.Join(err, offer.Approve())
		}
		return stored, err
	}
	if answer.Prefix {
		rules = v.Prefixes
	}
	return rules, config.AddRules(s.Sources, answer.Scope, behavior, rules...)
}

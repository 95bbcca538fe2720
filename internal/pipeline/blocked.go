package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/approval/allow"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/setting/remedy"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// offer keeps for guardrun allow what would lift the blocks of decision id. It
// returns them with their final hints, and the hint that names the steps.
func (s *Setup) offer(id string, r Request, blocked []vocab.Blocked) ([]vocab.Blocked, string) {
	limits := remedy.NewLimits(s.Protected)
	for i, b := range blocked {
		if b.Want.Kind == vocab.WantRead {
			blocked[i].Want.For = widenToTool(s.borrower(r.Verdict, b.Want.Target))
		}
		if b.Want.Kind == vocab.WantLogin {
			blocked[i].Want.For = s.borrower(r.Verdict, b.Want.Target)
		}
		if b.Want.Kind == vocab.WantService {
			blocked[i].Reason = listenerAt(b.Want.Target) + b.Reason
		}
		if b.Want.Kind == vocab.WantCredential {
			blocked[i].Want.For = s.borrower(r.Verdict, b.Want.Target)
			if lends(r.Verdict, b.Want.Target) {
				blocked[i].Hint = "the line's own tool may have it, but not a hook, a script or what those start; " +
					"if one of them needs it, the user can add a [[grant]]"
			}
		}
	}
	offer, hinted := limits.Offer(blocked)
	if err := unconfined(func() error { return allow.Keep(offer, id, r.Text, s.Place()) }); err != nil {
		notice.Warn(fmt.Errorf("guardrun allow will not know this block: %w", err))
		limits.Advise(blocked)
		return blocked, ""
	}
	return hinted, offer.Hint(id)
}

// listenerAt names the program behind a service, as the start of a reason.
func listenerAt(service string) (text string) {
	_ = unconfined(func() error {
		if name := jobs.ListenerAt(service); name != "" {
			text = name + " listens there, and "
		}
		return nil
	})
	return text
}

// deny returns the refusal of decision id, with the way to lift it if there is one.
func (s *Setup) deny(id string, r Request) error {
	v := r.Verdict
	if len(v.Blocked) == 0 {
		return refusal(v.Reason, v.Hint)
	}
	hinted, next := s.offer(id, r, v.Blocked)
	return refusal(v.Reason+" (decision "+id+")", strings.TrimSuffix(v.Hint, ", or ask a person"), cmp.Or(next, hinted[0].Hint))
}

// explain says what the sandbox had to do with the outcome of decision id.
func (s *Setup) explain(id string, r Request, outcome policy.Outcome) {
	var next string
	if r.Level == string(config.LevelSupervised) && !slices.ContainsFunc(r.Verdict.Lost, func(g config.Grant) bool { return s.isNotLent(r, g) }) {
		r.Verdict.Withheld = "" // they were lent
	}
	if outcome.Blocked = s.withoutToldCopies(sandbox.Notable(outcome)); len(outcome.Blocked) > 0 {
		outcome.Blocked, next = s.offer(id, r, outcome.Blocked)
		_ = unconfined(func() error {
			next = joinHints(". Also, ", next, s.waitingSettings())
			return nil
		})
	}
	for _, note := range sandbox.Explain(outcome, r.Verdict) {
		if note.Message != "" {
			note.Message += " (decision " + id + ")"
		}
		notice.Say(note.Message, note.Hint)
	}
	notice.Say("", next)
}

// isNotLent reports whether a grant that the line has lost gives something that no loan does.
func (s *Setup) isNotLent(r Request, grant config.Grant) bool {
	isClosed := func(socket string) bool {
		return slices.ContainsFunc(s.Protected.Sockets, func(closed string) bool { return paths.Within(paths.Real(socket), closed) })
	}
	return slices.ContainsFunc(grant.Sockets, isClosed) || len(grant.Hosts) > 0 && s.Settings.Network == config.NetworkLocal ||
		len(s.notGiven(r, secret.Among(s.withheldNames(), grant.Env))) > 0
}

// Allow takes the steps that were offered for a block, and describes them to out.
func Allow(id string, scope setting.Scope, out io.Writer) error {
	if sandbox.Confined() {
		return exit.With(exit.Refused, hint.Wrap(errors.New("refused: no command can run guardrun allow"), "ask the user to run it"))
	}
	record, err := allow.Find(id)
	if err != nil {
		return err
	}
	// The limits are those of the command's project, wherever the person is.
	place := record.Place()
	guarded := protected.New(roots.New(roots.Project{}, vocab.WorkspaceWrite, nil), agent.Sourced(), nil)
	if place.Project != "" {
		s, err := LoadIn(place.Project, setting.Given{}.With("project", place.Project))
		if err != nil {
			return err
		}
		guarded = s.Protected
	}
	return record.Take(remedy.NewLimits(guarded), scope, out)
}

package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/approval/allow"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/vocab"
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
	if r.Level == string(config.LevelSupervised) && !slices.ContainsFunc(r.Verdict.Lost, givesMoreThanFiles) {
		r.Verdict.Withheld = "" // they were lent
	}
	if outcome.Blocked = sandbox.Notable(outcome); len(outcome.Blocked) > 0 {
		outcome.Blocked, next = s.offer(id, r, outcome.Blocked)
	}
	for _, note := range sandbox.Explain(outcome, r.Verdict) {
		if note.Message != "" {
			note.Message += " (decision " + id + ")"
		}
		notice.Say(note.Message, note.Hint)
	}
	notice.Say("", next)
}

func givesMoreThanFiles(grant config.Grant) bool {
	return len(grant.Sockets)+len(grant.Hosts) > 0 || slices.ContainsFunc(grant.Env, func(name string) bool { return os.Getenv(name) != "" || strings.Contains(name, "*") })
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

package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/command/shellflag"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// run takes a judged request through approval into the sandbox. command.Env
// holds only what is to be added to the environment.
func (s *Setup) run(r Request, command policy.Command, shell shellStart) error {
	r.startup = shell.startup
	s.adoptWorktrees(r.Verdict)
	confined, err := s.confinement(r)
	if err != nil {
		return err
	}
	r.Level = confined.Plan.Level
	standIns := s.standIns(r.Verdict)
	s.noteListeners(r.Verdict)
	trail := s.OpenTrail()
	defer trail.Close()
	records, err := s.admit(trail, r)
	if err == nil && len(s.granted) > 0 {
		confined, err = s.widen(r)
	}
	if err != nil {
		return err
	}
	s.NoteLevel(confined.Plan)
	s.noteMissingVariables(r)
	s.noteRedirects(records.Decision, r)

	command.Env = withVariables(s.environ(r.Verdict), command.Env...)
	leadTo(standIns, &command, &shell)
	if shell.call.Input != shellflag.Line {
		shell.startup = nil // there is no line to put anything before
	}
	if reset := s.resetVariables(r, shell.startup, command.Env); reset != "" {
		shell.call.Text = reset + shell.call.Text
		command.Args = append(command.Args[:1], shell.call.Words()...)
	}
	if confined.Plan.Level != string(config.LevelSupervised) && s.keepAhead(records.Decision, r.Text, r.Verdict, os.Getpid()) {
		defer s.CloseKept()
	}
	if err := s.startBroker(r, &records, &command); err != nil {
		return fmt.Errorf("prepare the line's calls of guardrun: %w", err)
	}
	if err := s.prepareWorktrees(confined.Plan.Level); err != nil {
		return err
	}
	started := time.Now()
	outcome, err := confined.Run(records, command)
	if err == nil && records.Session != "" {
		trail.End(records.Decision, outcome.Status, time.Since(started))
	}
	s.tidyWorktrees()
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "run" {
		return cannotRun(command.Path, err)
	} else if err != nil {
		return err
	}
	s.explain(records.Decision, r, outcome)
	s.explainUngranted(r.Verdict, outcome)
	s.explainWithheld(r, outcome)
	s.noteStops(r.Text, r.Verdict.Covered, outcome.Blocked)
	return EndLike(outcome)
}

// admit returns a refusal, or else where to record the command's blocked calls.
// A nested guardrun asks and records nothing.
func (s *Setup) admit(trail *audit.Trail, r Request) (policy.Audit, error) {
	if s.nested {
		if r.Verdict.Behavior != config.Allow {
			return policy.Audit{}, refusal(r.Verdict.Reason, r.Verdict.Hint)
		}
		return policy.Audit{}, nil
	}
	id, err := s.decideLine(trail, r)
	if err != nil || trail == nil {
		return policy.Audit{Decision: id}, err
	}
	return policy.Audit{Session: s.Session, Log: s.Settings.AuditLog, Decision: id}, nil
}

// EndLike ends guardrun as a command ended: by its signal, or else with the
// status that is returned.
func EndLike(outcome policy.Outcome) error {
	if outcome.Signal != 0 {
		sandbox.Die(outcome.Signal)
		return exit.Status(128 + int(outcome.Signal))
	}
	return exit.Status(outcome.Status)
}

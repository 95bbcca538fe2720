package pipeline

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/sandbox"
)

// RestorePins gives a process that a launch's link started the options of that
// launch. Inside the sandbox, the environment is the command's own affair.
func RestorePins(argv0 string) error {
	if folder := agent.FolderOf(argv0); folder != "" && !sandbox.Confined() {
		return folder.Restore()
	}
	return nil
}

// housekeeping stands in for the two lines that an agent gives its shell and that
// cannot work in the sandbox. Nothing of such a line is run.
func housekeeping(args []string) (handled bool, err error) {
	if len(args) < 2 || args[0] != "-c" || len(args) > 2 && !slices.Equal(args[1:len(args)-1], []string{"-l"}) {
		return false, nil
	}
	line := args[len(args)-1]
	if agent.IsGeminiHook(line) {
		if agent.FolderOf(os.Args[0]).Repeats(line) {
			return true, nil
		}
		return true, Hook(agent.Gemini, nil)
	}
	if path := agent.ClaudeSnapshot(line); path != "" {
		if err := agent.StartSnapshot(path); err != nil {
			return true, fmt.Errorf("the snapshot of Claude Code's shell: %w", err)
		}
		return true, nil
	}
	return false, nil
}

// unwrap returns the model's command in place of an agent's wrapper, whose text
// is long and differs with every call. The verdict stays that of the whole line.
// It is only for a wrapper that does nothing itself and leaves the command's
// meaning alone, so an approval of the command covers no more than the command.
// Only the user's own set-up of the session may act, where it needs no approval.
func (s *Setup) unwrap(ctx gate.Context, r request) request {
	if r.Verdict.Source == gate.SourceParse {
		return r
	}
	wrapped, ok := agent.Unwrap(r.Text)
	if !ok {
		return r
	}
	frame, alone := s.Gate.Line(ctx, wrapped.Frame, nil), s.Gate.Line(ctx, wrapped.Command, nil)
	prologue := sync.OnceValue(agent.Prologue)
	acts := func(c gate.Command) bool {
		return c.Class != gate.ClassNeutral && (c.Behavior != config.Allow || !strings.Contains(prologue(), c.Text))
	}
	if frame.Behavior == config.Deny || frame.AskRule || slices.ContainsFunc(frame.Commands, acts) ||
		!among(r.Verdict.Commands, alone.Commands, acts) ||
		!among(r.Verdict.Changes, alone.Changes, func(c gate.Change) bool { return !slices.Contains(frame.Changes, c) }) {
		return r
	}
	r.Text, r.Verdict.Principal, r.Verdict.Changes, r.Verdict.Remember = wrapped.Command, alone.Principal, alone.Changes, alone.Remember
	r.Verdict.Prefixes = alone.Prefixes
	if alone.Behavior == r.Verdict.Behavior && alone.Access() == r.Verdict.Access() {
		r.Verdict.Reason = alone.Reason
	}
	r.Wrapper = wrapped.Agent
	return r
}

// among reports whether known has each item of list that matters.
func among[T comparable](list, known []T, matters func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return matters(item) && !slices.Contains(known, item) })
}

// decideLine is decide for a line of shell, which may be an agent's wrapper
// around a command that the agent's dialog has asked about already.
func (s *Setup) decideLine(trail *audit.Trail, r request) (id string, err error) {
	if r.Wrapper != "" && r.Verdict.Behavior != config.Deny {
		by, questions := agent.Claude, agent.Questions{Project: s.Project.Dir, Session: os.Getenv("CLAUDE_CODE_SESSION_ID")}
		if r.Wrapper == agent.Gemini {
			by, questions = agent.Gemini, s.geminiQuestions()
		}
		if id, shown, ok := questions.TakeShown(r.Text); ok {
			if shown == r.Verdict.Access() && r.Verdict.Behavior == config.Ask {
				s.granted = r.Verdict.Needs
			}
			trail.Answer(id, audit.Allowed, "", string(by))
			return id, nil
		}
	}
	return s.decide(trail, r)
}

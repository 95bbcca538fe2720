package pipeline

import (
	"fmt"
	"os"
	"slices"

	"github.com/guardrun/guardrun/config"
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

// decideLine is decide for a line of shell, which may be an agent's wrapper
// around a command that the agent's dialog has asked about already.
func (s *Setup) decideLine(trail *audit.Trail, r Request) (id string, err error) {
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

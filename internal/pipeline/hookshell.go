package pipeline

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// hasShell reports whether the agent's commands go through guardrun.
func (h hook) hasShell() bool {
	shell := os.Getenv("CLAUDE_CODE_SHELL")
	switch h.agent {
	case agent.Codex:
		return true
	case agent.Gemini:
		shell, _ = exec.LookPath("bash")
	case agent.Goose:
		shell = os.Getenv("GOOSE_SHELL")
	case agent.Opencode, agent.Pi, agent.Copilot:
		return h.folder != ""
	case agent.Cursor:
		return false
	}
	return slices.Contains([]string{"bash", "zsh"}, filepath.Base(shell)) && agent.IsGuardrun(shell)
}

// shell leaves to guardrun's shell what that can decide and record by itself.
func (h hook) shell(call agent.Call) (agent.Answer, error) {
	h.closeQuestion(call.Command, audit.Denied)
	if call.Dir != "" {
		h.Dir = h.spellings(call.Dir)[0]
	}
	if !h.hasShell() {
		if err := h.withdrawPromise(); err != nil {
			return agent.Answer{}, err
		}
	}
	r := h.Judge(Call{Line: call.Command})
	switch behavior := r.Verdict.Behavior; {
	case behavior == config.Deny || !h.hasShell():
		return h.settle(call, r), nil
	case behavior == config.Ask && h.hasDialog():
		return h.putInDialog(call, r)
	case h.agent == agent.Copilot:
		return agent.Answer{Behavior: config.Allow, Input: call.InputWith("command", agent.CodexLine([]string{h.folder.Program()}, call.Command))}, nil
	case h.agent == agent.Codex:
		words, err := h.codexWords()
		return agent.Answer{Behavior: config.Allow, Command: agent.WithPatchTool(call.Command) + agent.CodexLine(words, call.Command)}, err
	}
	return agent.Answer{Behavior: config.Allow}, nil
}

// putInDialog posts the question about a command, and returns what the dialog is to say.
func (h hook) putInDialog(call agent.Call, r Request) (agent.Answer, error) {
	plan, _ := h.Choose() // the shell reports a failure
	asked := r
	asked.Level = plan.Level
	answer := question(r)
	if stakes := h.stakes(asked); stakes != "" {
		answer.Reason += "\nguardrun: at stake: " + stakes
	}
	return answer, h.questions.PostShown(call.Command, h.record(h.trail, r), r.Verdict.Access())
}

// codexWords returns how Codex is to call guardrun, whatever it leaves of the
// environment.
func (h hook) codexWords() ([]string, error) {
	if h.folder != "" {
		return []string{h.folder.Program()}, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	variables, err := h.Options.Environ()
	return slices.Concat([]string{"/usr/bin/env"}, variables, []string{self}), err
}

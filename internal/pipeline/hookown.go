package pipeline

import (
	"os"
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/paths"
)

// isClaudesOwn reports whether a call is about nothing but Claude Code's plans and
// memory, and no rule or setting speaks against it. Those are left to Claude Code.
func (h hook) isClaudesOwn(call agent.Call, v gate.Verdict) bool {
	if h.agent != agent.Claude || call.Kind != agent.KindFile || v.Behavior == config.Allow || v.AskRule ||
		!slices.Contains([]gate.Source{gate.SourceRoots, gate.SourceMode, gate.SourceTrust}, v.Source) {
		return false
	}
	for _, use := range call.Uses {
		for _, path := range h.spellings(use.Arg) {
			if h.Protected.IsHidden(paths.Real(path)) ||
				!agent.IsClaudesNote(path, use.Tool == "Read", h.Project.Repository, h.Project.Dir, os.Getenv("CLAUDE_PROJECT_DIR")) {
				return false
			}
		}
	}
	return true
}

// geminiQuestions are those that Gemini CLI's own dialog shows. Its commands are
// not told its session.
func (s *Setup) geminiQuestions() agent.Questions {
	return agent.Questions{Project: s.Project.Dir, Session: "gemini " + s.Session}
}

// joinDialog adds guardrun's question to one that Gemini CLI is about to put about
// a command, so that a yes there answers both. Gemini CLI skips a dialog that a
// hook merely demands in some cases, so only one that it announces counts.
func (h hook) joinDialog(call agent.Call) error {
	if call.Command == "" || !h.hasShell() || !h.takesDialogs() {
		return nil
	}
	r := h.Judge(Call{Line: call.Command})
	if r.Verdict.Behavior != config.Ask {
		return nil
	}
	answer, err := h.putInDialog(call, r)
	if err != nil || answer.Behavior != config.Ask {
		return err
	}
	return agent.WriteMessage(answer.Reason, os.Stdout)
}

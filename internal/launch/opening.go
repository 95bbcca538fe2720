package launch

import (
	"fmt"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/pipeline"
)

// open says which mode applies, and what becomes of the agent's own questions.
func open(s *pipeline.Setup, name string) {
	mode := s.Settings.Mode
	meaning := map[config.Mode]string{
		config.ModePlan:        "commands only read",
		config.ModeDefault:     "reading and git run, and the rest asks",
		config.ModeAcceptEdits: "reading, git and edits run, and the rest asks",
		config.ModeAuto:        "routine work runs, and what is risky or unknown asks",
		config.ModeReversible:  "what can be undone runs, and the rest asks",
		config.ModeBypass:      "all that is not denied runs without a question",
	}
	text := meaning[mode]
	if mode == config.ModeReversible {
		if obstacle := s.HoldObstacle(); obstacle != nil {
			text = fmt.Sprintf("here it asks as auto does (%v)", obstacle)
		}
	}
	if s.Settings.Automagic {
		text += "; automagic answers yes"
	}
	notice.Say(fmt.Sprintf("%s runs in %s mode: %s", name, mode, text), "")
	switch agent.Name(name) {
	case agent.Claude, agent.Codex, agent.Copilot:
		notice.Say("a command that guardrun allows skips "+name+"'s own question", "")
	case agent.Gemini, agent.Opencode:
		notice.Say(name+" still asks what its own settings tell it to", "")
	}
}

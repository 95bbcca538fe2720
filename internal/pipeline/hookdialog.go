package pipeline

import (
	"time"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/approval"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// closeQuestions records the answers that an event implies. A question that is
// still open after its call was refused in Claude Code's dialog.
func (h hook) closeQuestions(event agent.Event) {
	switch event.Phase {
	case agent.CallRan:
		h.closeQuestion(event.Calls[0].Key(), audit.Allowed)
	case agent.AfterCalls:
		deadline := time.Now().Add(2 * time.Second)
		for _, call := range event.Calls {
			// The shell of a background command may be only starting.
			for call.Background && h.questions.Open(call.Command) && time.Now().Before(deadline) {
				time.Sleep(10 * time.Millisecond)
			}
			h.closeQuestion(call.Command, audit.Denied)
			h.closeQuestion(call.Key(), audit.Denied)
		}
	default:
		// Codex leaves a command running after its model has stopped waiting for it.
		if h.agent == agent.Codex {
			approval.Withdraw(h.Session)
		}
		for _, id := range h.questions.TakeAll() {
			h.trail.Answer(id, audit.Denied, "", string(h.agent))
		}
	}
}

func (h hook) closeQuestion(key string, outcome audit.Outcome) {
	if id, ok := h.questions.Take(key); ok {
		h.trail.Answer(id, outcome, "", string(h.agent))
	}
}

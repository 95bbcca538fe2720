package hook

import (
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/approval"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/internal/state/scopes"
)

// hasDialog reports whether a question goes to the agent's own dialog.
func (h hook) hasDialog() bool { return h.agent.HasDialog() && h.takesDialogs() }

// takesDialogs reports whether the settings let an agent's dialog answer.
func (h hook) takesDialogs() bool {
	return !h.Settings.Automagic && (h.Settings.Ask == config.AskAuto || h.Settings.Ask == config.AskTerminal)
}

func question(r pipeline.Request) protocol.Answer {
	return protocol.Answer{Behavior: config.Ask, Reason: "guardrun: " + display.Visible(r.Verdict.Reason)}
}

// postQuestion posts the question about a command, and returns what the dialog is to say.
func (h hook) postQuestion(call protocol.Call, r pipeline.Request) (protocol.Answer, error) {
	plan, _ := h.Choose() // the shell reports a failure
	asked := r
	asked.Level = plan.Level
	answer := question(r)
	if stakes := h.Stakes(asked); stakes != "" {
		answer.Reason += "\nguardrun: at stake: " + stakes
	}
	id := h.Record(h.trail, r)
	answer.Reason += h.suggestScopes(id, r)
	return answer, h.questions.Post(call.Command, id, r.Verdict.Access())
}

// suggestScopes returns the lines that tell a person how not to be asked again, as an agent's
// dialog has no such choice.
func (h hook) suggestScopes(id string, r pipeline.Request) (lines string) {
	for _, offer := range scopes.Asked(id, h.Offers(r)) {
		lines += "\nguardrun: in a terminal of your own, " + offer.Suggestion()
	}
	return lines
}

// joinDialog adds guardrun's question to one that the agent is about to put about a
// command, so that a yes there answers both.
func (h hook) joinDialog(call protocol.Call) error {
	if call.Command == "" || !h.usesShell() || !h.takesDialogs() {
		return nil
	}
	r := h.Judge(pipeline.Call{Line: call.Command})
	if r.Verdict.Behavior != config.Ask {
		return nil
	}
	answer, err := h.postQuestion(call, r)
	if err != nil {
		return err
	}
	return h.reply(answer)
}

// closeQuestions records the answers that an event implies. A question that is
// still open after its call was refused in the agent's dialog.
func (h hook) closeQuestions() {
	switch h.event.Phase {
	case protocol.CallRan:
		h.closeQuestion(h.event.Calls[0].Key(), audit.Allowed)
	case protocol.AfterCalls:
		deadline := time.Now().Add(2 * time.Second)
		for _, call := range h.event.Calls {
			// The shell of a background command may be only starting.
			for call.Background && h.questions.Open(call.Command) && time.Now().Before(deadline) {
				time.Sleep(10 * time.Millisecond)
			}
			h.closeQuestion(call.Command, audit.Denied)
			h.closeQuestion(call.Key(), audit.Denied)
		}
	default:
		if h.profile.AbandonsCommands {
			approval.Withdraw(h.Session)
		}
		for _, id := range h.questions.TakeAll() {
			h.trail.Answer(id, audit.Denied, "", h.profile.Name)
		}
	}
}

func (h hook) closeQuestion(key string, outcome audit.Outcome) {
	if id, _, ok := h.questions.Take(key); ok {
		if h.trail.Answer(id, outcome, "", h.profile.Name); outcome == audit.Allowed {
			scopes.SaidYes(id)
		}
	}
}

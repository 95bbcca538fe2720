package pipeline

import (
	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
)

// tool answers for the strictest of a call's uses.
func (h hook) tool(call agent.Call) agent.Answer {
	var fixed bool
	if h.agent == agent.Gemini {
		call, fixed = call.Complete(h.Dir)
	}
	uses := call.Uses
	if call.Kind == agent.KindFile {
		uses = nil
		for _, use := range call.Uses {
			for _, path := range h.spellings(use.Arg) {
				uses = append(uses, agent.Use{Tool: use.Tool, Arg: path})
			}
		}
	}
	r := h.Judge(Call{Uses: uses})
	if r.Verdict.LeftToAgent || h.isClaudesOwn(call, r.Verdict) {
		return agent.Answer{}
	}
	answer := h.settle(call, r)
	if fixed && answer.Behavior == config.Allow {
		answer.Input = call.Input
	}
	return answer
}

func (h hook) spellings(path string) []string { return agent.Spellings(h.agent, h.Dir, path) }

package hook

import (
	"errors"
	"os"
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// shell answers for a command. One that guardrun's shell will get is let through
// unless it is denied, as that shell decides and records it.
func (h hook) shell(call protocol.Call) (protocol.Answer, error) {
	h.closeQuestion(call.Command, audit.Denied)
	if call.Dir != "" {
		h.Dir = agent.CandidatePaths(h.agent, h.Dir, call.Dir)[0]
	}
	confined := h.usesShell()
	if !confined {
		if err := h.WithoutSandbox(); err != nil {
			return protocol.Answer{}, err
		}
	}
	r := h.Judge(pipeline.Call{Line: call.Command})
	switch behavior := r.Verdict.Behavior; {
	case behavior == config.Deny || !confined:
		return h.decide(call, r), nil
	case behavior == config.Ask && h.hasDialog():
		return h.postQuestion(call, r)
	}
	h.folder.ExpectCommand()
	input, err := h.agent.Reroute(call, h.guardrunWords)
	return protocol.Answer{Behavior: config.Allow, Input: input}, err
}

// guardrunWords returns the words that run guardrun with this hook's options, whatever
// the agent leaves of the environment.
func (h hook) guardrunWords() ([]string, error) {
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

// tool answers for the strictest of a call's uses.
func (h hook) tool(call protocol.Call) protocol.Answer {
	id := trailID(call)
	call, resolved := h.agent.ResolveCall(call, h.Dir)
	r, leftToAgent := h.judgeTool(call)
	if r.Call = id; leftToAgent {
		return protocol.Answer{}
	}
	answer := h.decide(call, r)
	if answer.Behavior == config.Allow {
		answer.Input = resolved
	}
	return answer
}

func (h hook) judgeTool(call protocol.Call) (r pipeline.Request, leftToAgent bool) {
	uses := call.Uses
	if call.Kind == protocol.KindFile {
		uses = nil
		for _, use := range call.Uses {
			for _, path := range agent.CandidatePaths(h.agent, h.Dir, use.Arg) {
				uses = append(uses, protocol.Use{Tool: use.Tool, Arg: path})
			}
		}
	}
	r = h.Judge(h.withFacts(call, pipeline.Call{Uses: uses}))
	return r, r.Verdict.LeftToAgent || call.Kind == protocol.KindFile && h.isAgentsOwn(uses, r.Verdict)
}

// isAgentsOwn reports whether a call touches only the agent's own storage, and no rule or
// setting speaks against it. Such a call is left to the agent.
func (h hook) isAgentsOwn(uses []protocol.Use, v gate.Verdict) bool {
	if v.Behavior == config.Allow || v.AskRule || !slices.Contains([]gate.Source{gate.SourceRoots, gate.SourceMode, gate.SourceTrust}, v.Source) {
		return false
	}
	return !slices.ContainsFunc(uses, func(use protocol.Use) bool {
		return !h.agent.OwnsFile(use.Arg, use.Tool == "Read", h.Project) || h.Protected.IsHidden(paths.Real(use.Arg))
	})
}

// decide records a request that guardrun's shell will not see, and gets its answer.
func (h hook) decide(call protocol.Call, r pipeline.Request) protocol.Answer {
	if r.Verdict.Behavior == config.Ask && h.hasDialog() {
		id := h.Record(h.trail, r)
		if err := h.keep(call, id, r.Verdict); err != nil {
			return denial(h.cannotKeep(r, err))
		}
		// No shell will take this question; it is posted so that the trail gets its answer.
		_ = h.questions.Post(call.Key(), id, "")
		h.leavePass(call, id, r.Verdict)
		answer := question(r)
		answer.Reason += h.suggestScopes(id, r)
		return answer
	}
	if r.Verdict.Behavior == config.Ask && call.Kind != protocol.KindShell {
		r.Text += call.Arguments()
	}
	id, err := h.Decide(h.trail, r)
	if err != nil {
		return denial(err)
	}
	if err := h.keep(call, id, r.Verdict); err != nil {
		return denial(h.cannotKeep(r, err))
	}
	h.leavePass(call, id, r.Verdict)
	return protocol.Answer{Behavior: config.Allow}
}

// trailID ties a call's decision to that on its rewrite.
func trailID(call protocol.Call) string { return call.Identity()[:12] }

// cannotKeep refuses a call whose change could not be undone, and makes it ask next time.
func (h hook) cannotKeep(r pipeline.Request, err error) error {
	next := "ask the user to make it, or to raise the limits under [undo]"
	loss, ok := errors.AsType[*record.Loss](err)
	if ok && h.WriteStops(r.Verdict.Principal, vocab.Stop{Tried: "change " + loss.Path, Loss: "undo cannot keep it: " + loss.Reason}) == nil {
		next = "make exactly the same call again: the user will be asked, and a yes lets it through"
	}
	return hint.Wrap(errors.New("refused: "+err.Error()+", so the change could not be undone"), next)
}

func denial(err error) protocol.Answer {
	reason := "guardrun: " + display.Visible(err.Error())
	if next := hint.Of(err); next != "" {
		reason += "\nguardrun: hint: " + display.Visible(next)
	}
	return protocol.Answer{Behavior: config.Deny, Reason: reason}
}

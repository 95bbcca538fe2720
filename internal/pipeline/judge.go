package pipeline

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

// A Call is what a caller wants done: the uses of a tool, else an argument list,
// else a line of shell.
type Call struct {
	Uses []protocol.Use
	Argv []string
	Line string

	Facts     vocab.ToolFacts // about the tool
	Arguments string          // of the tool, for the audit trail

	Args  []string // the line's $0, $1 and so on
	Shell string   // the kind of shell that reads the line, if not that of the settings
	Name  string   // its $0 if there are no Args
	Shown string   // what a person sees in place of the line or the argument list
}

// A Request is a call with its verdict.
type Request struct {
	Tool    string // as the audit trail names it, such as "bash"
	Text    string // what a person is shown, and what a one-time approval is tied to
	Verdict gate.Verdict
	Level   string // of the sandbox that it would run in, if any

	Arguments, Call string // of a tool, for the audit trail

	Wrapper agent.Adapter // if set, Text is the model's command, out of that agent's wrapper

	startup []string // the files that its shell may read first
	isSetup bool     // see agent.Wrapped
	server  bool     // it starts an MCP server
}

// Judge gives the verdict on a call. The wrapper, the hook and check all get
// theirs here, and nothing changes it afterwards.
func (s *Setup) Judge(c Call) Request {
	ctx := s.Context()
	ctx.Shell, ctx.Tool = cmp.Or(c.Shell, ctx.Shell), c.Facts
	if len(c.Uses) > 0 {
		v := s.judgeUses(ctx, c.Uses)
		if ctx.Stops = s.stops(v.Principal); len(ctx.Stops) > 0 {
			v = s.judgeUses(ctx, c.Uses) // only the first verdict names the call
		}
		return Request{Tool: strings.ToLower(c.Uses[0].Tool), Text: v.Principal, Verdict: v, Arguments: c.Arguments}
	}
	if len(c.Argv) > 0 {
		text := cmp.Or(c.Shown, quote.Words(c.Argv...))
		ctx.Stops = s.stops(text)
		return Request{Tool: "bash", Text: text, Verdict: s.Gate.Program(ctx, c.Argv)}
	}

	r, args := Request{Tool: "bash", Text: cmp.Or(c.Shown, c.Line)}, c.Args
	if len(args) > 0 && c.Shown == "" {
		r.Text += "\n# with $0, $1...: " + quote.Words(args...)
	} else if len(args) == 0 && c.Name != "" {
		args = []string{c.Name}
	}
	ctx.Stops = s.stops(r.Text)
	r.Verdict = s.Gate.Line(ctx, c.Line, args)
	if r.Text == c.Line && r.Verdict.Source != gate.SourceParse {
		return s.nameCommand(ctx, r)
	}
	return r
}

// judgeUses returns the strictest verdict, with the changes of them all. A
// question is about all the uses that ask.
func (s *Setup) judgeUses(ctx gate.Context, uses []protocol.Use) gate.Verdict {
	var worst gate.Verdict
	var principals []string // of the verdicts that are as strict as worst
	var changes []gate.Change
	var mustKeep bool
	named, changed := map[string]bool{}, map[gate.Change]bool{}
	for i, use := range uses {
		v := s.Gate.Tool(ctx, use.Tool, use.Arg)
		if i == 0 || strictness(v) > strictness(worst) {
			worst, principals, named = v, []string{v.Principal}, map[string]bool{v.Principal: true}
		} else if strictness(v) == strictness(worst) && !named[v.Principal] {
			principals, named[v.Principal] = append(principals, v.Principal), true
			worst.Remember, worst.AskRule = append(worst.Remember, v.Remember...), worst.AskRule || v.AskRule
			worst.Scopes = nil // they would cover only one of the uses
		}
		mustKeep = mustKeep || v.MustKeep
		for _, change := range v.Changes {
			if !changed[change] {
				changes, changed[change] = append(changes, change), true
			}
		}
	}
	worst.Principal, worst.Changes, worst.MustKeep = strings.Join(principals, ", "), changes, mustKeep
	return worst
}

func strictness(v gate.Verdict) int {
	if v.LeftToAgent {
		return -1
	}
	return v.Behavior.Strictness()
}

// nameCommand makes a request name the model's command in place of an agent's
// wrapper, whose text is long and differs with every call. The decision stays that
// on the whole line. The wrapper must do nothing itself and leave the command's
// meaning alone, so that an approval of the command covers no more than the command.
// Only the user's own set-up of the session may act, where it needs no approval.
func (s *Setup) nameCommand(ctx gate.Context, r Request) Request {
	wrapped, ok := agent.Unwrap(r.Text)
	if !ok {
		return r
	}
	alone := s.Gate.Line(ctx, wrapped.Command, nil)
	ctx.Stops = nil
	frame := s.Gate.Line(ctx, wrapped.Frame, nil)
	prologue := sync.OnceValue(wrapped.Agent.Prologue)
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
	r.Wrapper, r.isSetup = wrapped.Agent, wrapped.IsSetup
	return r
}

// among reports whether known has each item of list that matters.
func among[T comparable](list, known []T, matters func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return matters(item) && !slices.Contains(known, item) })
}

package pipeline

import (
	"os"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// A Caller is a guarded line that asks guardrun about its own session.
type Caller struct {
	*Setup
	Decision string // the id of the decision that allowed it
	// Entry is the id under which the rest of the line is being kept, if the call is a part of one.
	Entry string
}

// BrokerProcess is the name under which guardrun answers the calls of itself on a line.
const BrokerProcess = "guardrun-broker"

// SpellItOut is the hint for a call of guardrun that the gate has not read.
const SpellItOut = "write the call on the command line itself, not in a script, and with its subcommand first"

// HiddenFromCommands reports whether a command would be kept from reading a path.
func (s *Setup) HiddenFromCommands(path string) bool {
	return s.Protected.IsHidden(path) || s.Gate.Tool(s.Context(), "Read", path).Behavior == config.Deny
}

// A Server returns the subcommand of that name, if a guarded line may call it.
// Its args start with the name.
type Server func(name string) func(caller Caller, args []string) error

// serve answers a command that is only a call of such a subcommand. In the
// sandbox it could not read guardrun's records.
func (s *Setup) serve(server Server, r Request, words []string, joined bool) (served bool, err error) {
	if s.nested || len(words) < 2 || words[0] != "guardrun" && !agent.IsGuardrun(words[0]) {
		return false, nil
	}
	subcommand := server(words[1])
	if subcommand == nil {
		return false, nil
	}
	trail := s.OpenTrail()
	defer trail.Close()
	records, err := s.admit(trail, r)
	if err != nil {
		return true, err
	}
	if joined {
		os.Stderr = os.Stdout
	}
	return true, subcommand(Caller{Setup: s, Decision: records.Decision}, words[1:])
}

// serveLine is serve for a line of shell. Of an agent's wrapper it returns the
// rest, which is still to be run.
func (s *Setup) serveLine(server Server, r Request, line string) (served bool, rest string, err error) {
	if !strings.Contains(r.Text, "guardrun") || r.Verdict.Source == gate.SourceParse || r.Verdict.Behavior == config.Deny {
		return false, "", nil
	}
	words, joined := agent.SimpleCommand(r.Text)
	if served, err = s.serve(server, r, words, joined); served && err == nil && r.Wrapper != nil {
		wrapped, _ := agent.Unwrap(line)
		rest = wrapped.Frame
	}
	return served, rest, err
}

// runRest runs that rest, which does nothing but the agent's own bookkeeping and
// has been admitted with its command.
func (s *Setup) runRest(v gate.Verdict, command policy.Command) error {
	confined, err := sandbox.Prepare(sandbox.PolicyFor(s.gatePolicy(), v))
	if err != nil {
		return err
	}
	command.Env = s.environ(v)
	outcome, err := confined.Run(policy.Audit{}, command)
	if err != nil {
		return err
	}
	return EndLike(outcome)
}

// DecideUndo records an undo that a person has asked for, and returns the decision's id.
func (s *Setup) DecideUndo(text string) string {
	trail := s.OpenTrail()
	defer trail.Close()
	verdict := gate.Verdict{Behavior: config.Allow, Source: gate.SourceBuiltin, Principal: text, Reason: "it was run outside the sandbox"}
	return s.Record(trail, Request{Tool: audit.ToolUndo, Verdict: verdict})
}

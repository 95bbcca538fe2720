package agent

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/roots"
)

// defaults is the adapter for an unknown program, and the base of every other.
type defaults struct{}

func (defaults) Profile() Profile                          { return Profile{} }
func (defaults) Inspect(*Launch) (Choices, error)          { return Choices{}, nil }
func (defaults) RuleFiles(*Launch, string) []RuleFile      { return nil }
func (defaults) Decode([]byte, *protocol.RawEvent) error   { return nil }
func (defaults) Tools() []protocol.Tool                    { return nil }
func (defaults) SplitMCP(string) (_, _ string, ok bool)    { return "", "", false }
func (defaults) UsesShell(launched bool) bool              { return launched }
func (defaults) HasDialog() bool                           { return false }
func (defaults) ExpandPath(_, path string) []string        { return []string{path} }
func (defaults) OwnsFile(string, bool, roots.Project) bool { return false }
func (defaults) Unwrap(string) (Wrapped, bool)             { return Wrapped{}, false }
func (defaults) Intercept(string) (Interception, error)    { return NotIntercepted, nil }
func (defaults) Sourced() []string                         { return nil }
func (defaults) Prologue() string                          { return "" }
func (defaults) Sent(rawjson.Object) bool                  { return false }

func (defaults) HelperOf(launchdir.Folder, string, bool) (Helper, bool) { return Helper{}, false }

func (defaults) ResolveCall(call protocol.Call, _ string) (protocol.Call, json.RawMessage) {
	return call, nil
}

func (defaults) Reroute(protocol.Call, func() ([]string, error)) (json.RawMessage, error) {
	return nil, nil
}

// Configure sets every known way to choose a shell. It refuses a known agent behind a
// program that starts another, as that agent needs its own set-up.
func (defaults) Configure(l *Launch) error {
	const runners = "npx npm pnpm pnpx yarn bun bunx node uv uvx pipx mise env nice nohup time timeout stdbuf setsid caffeinate sudo"
	if runner := filepath.Base(l.Path); slices.Contains(strings.Fields(runners), runner) {
		for _, arg := range l.Args {
			if name := adapterFor(arg).Profile().Name; name != "" {
				return hint.Wrap(fmt.Errorf("%s cannot be set up behind %s", name, runner), "name its program itself: guardrun launch -- "+name)
			}
		}
	}
	l.useShell(append(collect(func(p Profile) string { return p.ShellVariable }), "SHELL")...)
	return l.usePath()
}

func (defaults) Reply(_ protocol.Event, a protocol.Answer) rawjson.Object {
	if a.Behavior == "" {
		return rawjson.Object{}
	}
	return rawjson.Object{"decision": rawjson.Of(string(a.Behavior)), "reason": rawjson.Of(a.Reason)}
}

func (defaults) Introduce(text string) rawjson.Object {
	return rawjson.Object{"hookSpecificOutput": rawjson.Of(rawjson.Object{"hookEventName": rawjson.Of(protocol.EventStart), "additionalContext": rawjson.Of(text)})}
}

// Package agent has an Adapter for each coding agent: how it is launched, how it
// speaks to its hook, and how it calls its shell. Each is in the file of its name.
package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/roots"
)

// All returns the adapters.
func All() []Adapter {
	return []Adapter{claude{}, codex{}, gemini{}, &opencode{}, pi{}, copilot{}, aider{}, goose{}, cursor{}}
}

// An Adapter is all that is particular to one agent. Each embeds defaults, and
// overrides the methods in which its agent differs.
type Adapter interface {
	Profile() Profile

	// Inspect reads the agent's own options and settings, and removes the arguments
	// that guardrun replaces. After an error the agent must not be started.
	Inspect(*Launch) (Choices, error)
	// RuleFiles reads the rules that the user has given the agent.
	RuleFiles(l *Launch, project string) []RuleFile
	// Configure changes the arguments and the environment so that the agent's calls go
	// through guardrun. It follows Inspect. After an error the agent must not be started.
	Configure(*Launch) error

	protocol.Dialect
	// Sent reports whether an event is the agent's own, whichever agent's hook has got it.
	Sent(event rawjson.Object) bool
	// UsesShell tells a hook whether the agent's commands go through guardrun.
	UsesShell(launched bool) bool
	// HasDialog tells a hook whether the agent would put a question to its user.
	HasDialog() bool
	// Reroute returns the input that makes a shell call run guardrun, whose words before
	// -c the function gives. It is nil for an agent whose shell is guardrun already.
	Reroute(call protocol.Call, guardrun func() ([]string, error)) (json.RawMessage, error)
	// ExpandPath returns each path that a file tool in dir may make of its argument.
	ExpandPath(dir, path string) []string
	// ResolveCall adds the files that a tool would search for. If it returns an input,
	// the tool must get that one.
	ResolveCall(call protocol.Call, dir string) (protocol.Call, json.RawMessage)
	// OwnsFile reports whether a path outside the project is the agent's own storage.
	OwnsFile(path string, reading bool, project roots.Project) bool
	// Reply encodes the answer to an event. Nil stands for no output.
	Reply(protocol.Event, protocol.Answer) rawjson.Object
	// Introduce encodes text for the model at the start of a session, or returns nil.
	Introduce(text string) rawjson.Object

	// HelperOf describes the hook or server for which a launch's link has been given a line.
	// prefixed is set for the helper link, and else the line has come to the shell.
	HelperOf(f launchdir.Folder, line string, prefixed bool) (Helper, bool)

	// Unwrap finds the model's command in the agent's wrapper; see Wrapped.
	Unwrap(line string) (Wrapped, bool)
	// Intercept recognises a line of the agent's own that cannot work in the sandbox.
	Intercept(line string) (Interception, error)
	// Sourced returns the folders from which the wrapper runs code before every command.
	Sourced() []string
	// Prologue returns the part of that code which the user's hooks have supplied.
	Prologue() string
}

// A Profile holds the constant facts about an agent. Lists are separated by spaces.
type Profile struct {
	Name     string
	Programs string // the programs and packages by which launch recognises it

	ShellVariable   string // chooses its shell
	SessionVariable string // gives its commands the id of its session
	MarkerVariable  string // is set for its commands

	// Settings are the paths in a project from which it takes programs to run outside the
	// sandbox: hooks, MCP servers, plugins, and the skills and subagents that declare those.
	Settings  string
	Worktrees string // the folder in a project where it makes worktrees

	SkipsOwnQuestion bool // it does not ask about a command that guardrun allows
	KeepsOwnQuestion bool // it still asks what its own settings say

	NoHook           bool
	RunsBothHooks    bool // under launch, a guardrun hook in the user's settings runs too
	ReportsFailure   bool // it takes status 2 after a call for an error, not for an order to go on
	SerialCalls      bool // a new call shows that the earlier ones have ended
	AbandonsCommands bool // a command may still wait for approval after its turn has ended
}

// Named returns the adapter of an agent that has a hook.
func Named(name string) (Adapter, bool) {
	for _, a := range All() {
		if p := a.Profile(); p.Name == name && !p.NoHook {
			return a, true
		}
	}
	return nil, false
}

// Sender returns the adapter for an event that has come to the hook of the named agent.
func Sender(named Adapter, text []byte) Adapter {
	event, _ := rawjson.Parse(text) // ParseEvent reports what is wrong with it
	for _, a := range All() {
		if a.Sent(event) {
			return a
		}
	}
	return named
}

// collect joins one list of every profile.
func collect(list func(Profile) string) (all []string) {
	for _, a := range All() {
		all = append(all, strings.Fields(list(a.Profile()))...)
	}
	return all
}

// SessionID returns the calling agent's id for its session, or "".
func SessionID() string {
	return firstSet(append(collect(func(p Profile) string { return p.SessionVariable }), "AGENT_SESSION_ID"))
}

// Calling reports whether the environment shows that an agent started this process.
func Calling() bool {
	return SessionID() != "" || firstSet(append(collect(func(p Profile) string { return p.MarkerVariable }), "AI_AGENT", "AGENT")) != ""
}

// CallerName returns the name of the agent that the environment shows, or "".
func CallerName() string {
	if name := os.Getenv(NameVariable); name != "" {
		return name
	}
	for _, a := range All() {
		if p := a.Profile(); firstSet(strings.Fields(p.SessionVariable+" "+p.MarkerVariable)) != "" {
			return p.Name
		}
	}
	return ""
}

func firstSet(variables []string) (value string) {
	for _, variable := range variables {
		value = cmp.Or(value, os.Getenv(variable))
	}
	return value
}

// IsGuardrun reports whether path leads to the running program.
func IsGuardrun(path string) bool {
	self, err := os.Executable()
	return err == nil && filepath.IsAbs(path) && paths.Real(path) == paths.Real(self)
}

func isGuardrunShell(path string) bool {
	return slices.Contains([]string{"bash", "zsh"}, filepath.Base(path)) && IsGuardrun(path)
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home.Dir(), rest)
	}
	return path
}

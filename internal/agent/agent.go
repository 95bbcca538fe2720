// Package agent knows how coding agents choose their shell, wrap their commands
// and speak to their hooks.
package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/quote"
)

// Name is the usual name of an agent's program.
type Name string

// The agents that have a hook.
const (
	Claude   Name = "claude"
	Codex    Name = "codex"
	Gemini   Name = "gemini"
	Opencode Name = "opencode"
	Pi       Name = "pi"
	Copilot  Name = "copilot"
	Goose    Name = "goose"
	Cursor   Name = "cursor"
)

// A Launch is the start of one agent.
type Launch struct {
	Path     string   // the program
	Args     []string // without its name
	Env      []string // of two entries with one name, the later counts
	Folder   Folder
	Binary   string // guardrun
	Terminal bool   // stdin is a terminal

	OpenCode2 bool // Survey has found OpenCode 2 or later

	// Notice, with its hint, says what the launch leaves unguarded.
	Notice error
}

// A profile is what is known about one agent.
type profile struct {
	name     Name
	packages []string // what a package runner calls it
	wire     func(*Launch) error
}

func profiles() []profile {
	return []profile{
		{Claude, []string{"claude-code"}, wireClaude},
		{Codex, nil, wireCodex},
		{Gemini, []string{"gemini-cli"}, wireGemini},
		{Opencode, []string{"opencode-ai", "opencode2"}, wireOpencode},
		{Pi, []string{"pi-coding-agent"}, wirePi},
		{"aider", []string{"aider-chat"}, wireAider},
		{Goose, nil, wireGoose},
		{Copilot, nil, wireCopilot},
	}
}

// runners start the program that an argument names.
var runners = []string{
	"npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "node", "uv", "uvx", "pipx", "mise",
	"env", "nice", "nohup", "time", "timeout", "stdbuf", "setsid", "caffeinate", "sudo",
}

// Wire changes the arguments and the environment so that the agent's commands
// go through guardrun. After an error the agent must not be started.
func (l *Launch) Wire() error {
	for _, path := range []string{l.Path, paths.Real(l.Path)} {
		if p, ok := profileOf(path); ok {
			return p.wire(l)
		}
	}
	if slices.Contains(runners, filepath.Base(l.Path)) {
		for _, arg := range l.Args {
			if p, ok := profileOf(arg); ok {
				return hint.Wrap(
					fmt.Errorf("%s cannot be set up behind %s", p.name, filepath.Base(l.Path)),
					fmt.Sprintf("name its program itself: guardrun launch -- %s", p.name))
			}
		}
	}
	l.useShell("SHELL", "CLAUDE_CODE_SHELL", "GOOSE_SHELL")
	return l.usePath()
}

// profileOf takes a path or a package, such as @openai/codex@latest.
func profileOf(word string) (profile, bool) {
	name, _, _ := strings.Cut(strings.ToLower(filepath.Base(word)), "@")
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".js")
	for _, p := range profiles() {
		if name == string(p.name) || slices.Contains(p.packages, name) {
			return p, true
		}
	}
	return profile{}, false
}

// Name returns the agent's name, or that of the program if it is no known agent.
func (l *Launch) Name() string {
	if p, ok := profileOf(l.Path); ok {
		return string(p.name)
	}
	return filepath.Base(l.Path)
}

func (l *Launch) getenv(name string) string {
	for _, entry := range slices.Backward(l.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (l *Launch) setenv(name, value string) {
	l.Env = append(l.Env, name+"="+value)
}

func (l *Launch) useShell(variables ...string) {
	for _, variable := range variables {
		l.setenv(variable, l.Folder.Shell())
	}
}

// usePath makes the link the first bash on PATH. That also catches the agent's
// own scripts, so it is only for agents that leave no other way.
func (l *Launch) usePath() error {
	if strings.ContainsRune(string(l.Folder), os.PathListSeparator) {
		return hint.Wrap(fmt.Errorf("%s cannot be put on PATH", l.Folder), "set XDG_STATE_HOME to a path without a colon")
	}
	l.setenv("PATH", strings.Join(append([]string{string(l.Folder)}, filepath.SplitList(l.getenv("PATH"))...), string(os.PathListSeparator)))
	return nil
}

// hookLine returns the shell line that runs an agent's hook. Every status but 2
// would let the call go ahead, that of a missing or killed guardrun too.
func (l *Launch) hookLine(name Name) string {
	return quote.Word(l.Folder.Program()) + " hook " + string(name) + " || exit 2"
}

// option finds the last of the named options among an agent's arguments, and
// returns its index or -1.
func (l *Launch) option(names ...string) int {
	found := -1
	for i, arg := range l.Args {
		if arg == "--" {
			break
		}
		if name, _, _ := strings.Cut(arg, "="); slices.Contains(names, name) {
			found = i
		}
	}
	return found
}

// refuseRemote refuses the options that make commands run elsewhere.
func (l *Launch) refuseRemote(names ...string) error {
	if i := l.option(names...); i >= 0 {
		return hint.Wrap(fmt.Errorf("with %s, commands would run where guardrun is not", l.Args[i]), "leave it out")
	}
	return nil
}

// IsGuardrun reports whether path leads to the running program.
func IsGuardrun(path string) bool {
	self, err := os.Executable()
	return err == nil && filepath.IsAbs(path) && paths.Real(path) == paths.Real(self)
}

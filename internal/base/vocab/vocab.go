// Package vocab holds the plain types that settings, gate and sandbox share. It
// imports nothing, and the public packages export its types as aliases.
package vocab

import "slices"

// Mode says what runs without a question.
type Mode string

// The modes, from the strictest.
const (
	ModePlan        Mode = "plan"
	ModeDefault     Mode = "default"
	ModeAcceptEdits Mode = "acceptEdits"
	ModeAuto        Mode = "auto"
	ModeReversible  Mode = "reversible"
	ModeBypass      Mode = "bypassPermissions"
)

// Workspace says which folders are writable.
type Workspace string

// The workspace modes, from the strictest.
const (
	WorkspaceReadOnly Workspace = "read-only"
	WorkspaceWrite    Workspace = "workspace-write"
	WorkspaceFull     Workspace = "full-access"
)

// Level names a Linux sandbox level.
type Level string

// LevelAuto takes LevelSupervised where it works, else LevelLandlock.
const (
	LevelAuto       Level = "auto"
	LevelLandlock   Level = "landlock"
	LevelSupervised Level = "supervised"
)

// Network says what a command may reach over IP.
type Network string

// The network modes, from the strictest.
const (
	NetworkOff   Network = "off"
	NetworkLocal Network = "local"
	NetworkOpen  Network = "open"
)

// Asker says who is asked when a command needs approval.
type Asker string

// AskAuto takes a running console, else a person's terminal, else nobody.
const (
	AskAuto     Asker = "auto"
	AskTerminal Asker = "terminal"
	AskConsole  Asker = "console"
	AskNever    Asker = "never"
)

// Behavior is what a rule or a verdict does with a command.
type Behavior string

// The behaviors, from the loosest.
const (
	Allow Behavior = "allow"
	Ask   Behavior = "ask"
	Deny  Behavior = "deny"
)

// Strictness ranks a behavior, from 0 for Allow. Any other text gets -1.
func (b Behavior) Strictness() int { return slices.Index([]Behavior{Allow, Ask, Deny}, b) }

// Rule is one entry of a [rules] list.
type Rule struct {
	Behavior Behavior
	Text     string // such as "Bash(git push *)"
	File     string // where it was written
}

// Grant gives the commands that Match covers what is otherwise withheld.
// Paths are absolute.
type Grant struct {
	Match   string
	Read    []string
	Write   []string
	Env     []string
	Sockets []string
	Hosts   []string
}

// Program describes a program to the gate, as its built-in table does.
type Program struct {
	Name        string
	Subcommands []string // the first operands that it is about; any if empty
	Class       string   // neutral, read, edit, routine, risky or unknown
	Operands    string   // none, read, write, modify, delete or run; empty if they only may be files
	Network     bool     // it needs the network

	// Options that take a value, name a file that is read or written or the folder
	// to work in, start another program, make it risky, or make it recursive.
	Values, Reads, Writes, Chdir, Runs, Risky, Tree []string
}

// Reach is how much a request can change, going by its words.
type Reach int

// The zero value promises nothing.
const (
	ReachRoots     Reach = iota // anything in the writable roots
	ReachTemporary              // neutral commands and plain reads, which may write temporary files
	ReachNothing                // the same, and they write no file at all
)

// Blocked is one act that the sandbox refused.
type Blocked struct {
	Act    string // such as "write", "delete", "run" or "connect"
	Target string // a path, a command or a host
	Reason string
	Hint   string   // what would allow it
	Want   Want     // what it lacked, if that can be named
	Argv   []string // the first arguments of a program that was not run
}

// Repeats reports whether both tell of the same act and cause.
func (b Blocked) Repeats(other Blocked) bool {
	return b.Act == other.Act && b.Target == other.Target && b.Reason == other.Reason
}

// Stop is something that a command tried in reversible mode, and that a yes would allow.
type Stop struct {
	Tried string   `json:"tried"`          // for people
	Host  string   `json:"host,omitempty"` // the host or socket that a setting could open too
	Argv  []string `json:"argv,omitempty"` // of the program that it tried to run
	Loss  string   `json:"loss,omitempty"` // why undo could not keep the change
	// Covered is set if allow rules covered the line, and so will not get it further next time.
	Covered bool `json:"covered,omitempty"`
}

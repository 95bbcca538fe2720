// Package config merges guardrun's options, variables and TOML files into one
// value.
package config

// Mode says what runs without a question.
type Mode string

// The modes, from the strictest.
const (
	ModePlan        Mode = "plan"
	ModeDefault     Mode = "default"
	ModeAcceptEdits Mode = "acceptEdits"
	ModeAuto        Mode = "auto"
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

// Settings are the effective values for one command. Paths are absolute, with
// their symlinks not yet resolved.
type Settings struct {
	Mode      Mode
	Workspace Workspace // WorkspaceReadOnly in ModePlan
	AutoGit   bool      // auto_allow holds "git"
	AutoReads bool      // auto_allow holds "reads"
	Automagic bool
	Ask       Asker
	Shell     string // empty for the default
	Audit     bool
	AuditLog  string

	// Rules holds every scope's rules, and the approvals for this session as
	// allow rules.
	Rules []Rule

	Write         []string
	Protect       []string
	Hide          []string
	AllowGitHooks bool
	Level         Level
	Network       Network // NetworkOff in ModePlan
	AllowHosts    []string
	KeepEnv       []string
	DropEnv       []string
	Grants        []Grant

	// Trusted says whether the project is trusted.
	Trusted bool
}

// Package config merges guardrun's options, variables and TOML files into one
// value.
package config

import "github.com/guardrun/guardrun/internal/base/vocab"

// Mode says what runs without a question.
type Mode = vocab.Mode

// The modes, from the strictest.
const (
	ModePlan        = vocab.ModePlan
	ModeDefault     = vocab.ModeDefault
	ModeAcceptEdits = vocab.ModeAcceptEdits
	ModeAuto        = vocab.ModeAuto
	ModeReversible  = vocab.ModeReversible
	ModeBypass      = vocab.ModeBypass
)

// Workspace says which folders are writable.
type Workspace = vocab.Workspace

// The workspace modes, from the strictest.
const (
	WorkspaceReadOnly = vocab.WorkspaceReadOnly
	WorkspaceWrite    = vocab.WorkspaceWrite
	WorkspaceFull     = vocab.WorkspaceFull
)

// Level names a Linux sandbox level.
type Level = vocab.Level

// LevelAuto takes LevelSupervised where it works, else LevelLandlock.
const (
	LevelAuto       = vocab.LevelAuto
	LevelLandlock   = vocab.LevelLandlock
	LevelSupervised = vocab.LevelSupervised
)

// Network says what a command may reach over IP.
type Network = vocab.Network

// The network modes, from the strictest.
const (
	NetworkOff   = vocab.NetworkOff
	NetworkLocal = vocab.NetworkLocal
	NetworkOpen  = vocab.NetworkOpen
)

// Asker says who is asked when a command needs approval.
type Asker = vocab.Asker

// AskAuto takes a running console, else a person's terminal, else nobody.
const (
	AskAuto     = vocab.AskAuto
	AskTerminal = vocab.AskTerminal
	AskConsole  = vocab.AskConsole
	AskNever    = vocab.AskNever
)

// Behavior is what a rule or a verdict does with a command.
type Behavior = vocab.Behavior

// The behaviors, from the loosest.
const (
	Allow = vocab.Allow
	Ask   = vocab.Ask
	Deny  = vocab.Deny
)

// Rule is one entry of a [rules] list: its Behavior, its Text, such as
// "Bash(git push *)", and the File where it was written.
type Rule = vocab.Rule

// Grant gives the commands that Match covers what is otherwise withheld: the
// absolute paths in Read, Write and Sockets, the variables in Env, and Hosts.
type Grant = vocab.Grant

// Program is one [[program]] table: what the user tells the gate about a program.
type Program = vocab.Program

// Limits bound a command with all that it starts: its Memory in bytes, its Processes, and
// its time, with Timeout. Zero means no limit.
type Limits = vocab.Limits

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
	Rules    []Rule
	Programs []Program

	Write         []string
	Read          []string // in the private home
	Caches        []string
	Protect       []string
	Hide          []string
	AllowGitHooks bool
	GitHooks      []string // the hooks that may change even without that
	GitConfig     []string // and git's settings, as key=value
	Level         Level
	Network       Network // NetworkOff in ModePlan
	AllowHosts    []string
	HeldHosts     []string // open to held commands
	Unguarded     []string // rules for the hooks and servers that are exempt
	KeepEnv       []string
	DropEnv       []string
	Grants        []Grant
	// RegistrySettings are the settings of a project with which a package manager still gets its logins.
	RegistrySettings []string

	// Undo says whether changes are kept. The sizes are in bytes: of the store,
	// and of one file that has to be copied.
	Undo                     bool
	UndoMaxSize, UndoMaxCopy int64
	UndoMaxDays              int

	Limits Limits

	// Trusted says whether the project is trusted.
	Trusted bool
}

// Package gate turns a request and a policy into a verdict. It runs nothing,
// prints nothing and stores nothing.
//
// The gate reads arguments, so it guards against mistakes. The boundary is the
// sandbox.
package gate

import (
	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/portquery"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// Policy is what requests are judged by.
type Policy struct {
	Settings  config.Settings
	Roots     roots.Roots
	Protected protected.Paths
	// Keeps promises that every change in the project and the write roots will be
	// kept or else refused, and that a line can be held. Without it, reversible
	// mode judges as auto does.
	Keeps bool
	// Approved tells Exec that a person approved the line, or that its verdict is Covered.
	Approved bool
	// Cleared tells Exec which commands of the line a scope has let through.
	Cleared []vocab.Cleared
	// LendsSockets reports whether a supervisor can connect one process to a closed socket.
	// If it is nil, it can.
	LendsSockets func() bool
	// FallsBack reports whether level "auto" comes to "landlock" on this machine.
	// If it is nil, it does not.
	FallsBack func() bool
}

// Context is where a request is made.
type Context struct {
	Dir string   // the current folder; "" if it is gone
	Env []string // as os.Environ returns it
	// Withheld names the variables that were taken out of Env. A request that uses
	// one asks.
	Withheld []string
	// Shell is "bash", "sh" or "zsh": the shell that will read a line.
	Shell string
	// IsJob reports whether a process was left running by a guarded command of
	// this project. If it is nil, none was.
	IsJob func(pid int) bool
	// InOtherSession reports whether a job is another session's. If it is nil, none is.
	InOtherSession func(pid int) bool
	// IsApproved reports whether a person has approved a scope for the session. If it is
	// nil, none is.
	IsApproved func(ActScope) bool
	// PortOwners returns the processes with which lsof or fuser would answer in the
	// sandbox. If it is nil, they are not known.
	PortOwners func(portquery.Query) []int
	// Stops are what the same request tried when reversible mode last stopped it.
	Stops []vocab.Stop
	// Tool is what Gate.Tool is to know of the tool that it judges.
	Tool vocab.ToolFacts

	inScript bool // the program is started by a script, to which nothing is lent
}

// Source names the step that decided.
type Source string

// The sources.
const (
	SourceBuiltin   Source = "builtin"
	SourceProtected Source = "protected"
	SourceRule      Source = "rule"
	SourceRoots     Source = "roots"
	SourceParse     Source = "parse"
	SourceTrust     Source = "trust"
	SourceMode      Source = "mode"
)

// Class says what kind of thing a command does.
type Class string

// The classes.
const (
	ClassNeutral     Class = "neutral"
	ClassRead        Class = "read"
	ClassReadOutside Class = "read outside"
	ClassGit         Class = "git"
	ClassEdit        Class = "edit"
	ClassRoutine     Class = "routine"
	ClassRisky       Class = "risky"
	ClassUnknown     Class = "unknown"
)

// Reach is how much a request can change, going by its words.
type Reach = vocab.Reach

// The zero value promises nothing.
const (
	ReachRoots     = vocab.ReachRoots     // anything in the writable roots
	ReachTemporary = vocab.ReachTemporary // neutral commands and plain reads, which may write temporary files
	ReachNothing   = vocab.ReachNothing   // the same, and they write no file at all
)

// Verdict is the decision on a whole request: that of its strictest part. Its
// JSON form is what guardrun check --json prints.
type Verdict struct {
	Behavior config.Behavior `json:"behavior"`
	Source   Source          `json:"source"`
	// Reason names the deciding part and the cause, with the rule and its file
	// where there is one.
	Reason   string    `json:"reason"`
	Hint     string    `json:"hint,omitempty"` // what to do instead
	Commands []Command `json:"commands"`

	// Principal is the request in the form of a rule, such as "Bash(npm test)".
	Principal string `json:"-"`
	// Remember holds the most specific rules that cover the parts that ask. It
	// is empty if one of them cannot be put as a rule.
	Remember []string `json:"-"`
	// AskRule is true if an ask rule matched, which no allow rule overrides.
	AskRule bool     `json:"-"`
	Changes []Change `json:"-"`
	Reach   Reach    `json:"-"`
	// Grants are those that apply to the whole request. Lost are those that a command
	// would have had on a line of its own, and Withheld is the text of such a command.
	// Where there is a supervisor, Loans take the place of the files of both.
	Lost     []config.Grant `json:"-"`
	Loans    []Loan         `json:"-"`
	Grants   []config.Grant `json:"-"`
	Withheld string         `json:"-"`

	// Prefixes holds rules that cover the parts that ask with any further
	// arguments. It is empty if that is not safe for one of them.
	Prefixes []string `json:"-"`
	// Scopes are those whose approval would let the request run. It is empty if the
	// request would ask even then.
	Scopes []ActScope `json:"-"`
	// Needs is the access that the request is known to need and does not have.
	// Only a person's yes grants it.
	Needs []Need `json:"-"`
	// Blocked lists the writes outside the roots, and to git hooks, of a request that is denied only for them.
	Blocked []vocab.Blocked `json:"-"`
	// Named is what the request names, and so may read in a private home.
	Named vocab.Named `json:"-"`
	// Sweeps are the changes that git makes to files of its own choice.
	Sweeps []vocab.Sweep `json:"-"`
	// Worktrees are those beside the project that the request adds, moves or removes.
	// The verdict takes them for a part of the project.
	Worktrees []roots.Worktree `json:"-"`
	Launches  Launches         `json:"-"`
	OwnCalls  []OwnCall        `json:"-"`
	// Limited is set if each process is to reach no more than its kind may, apart from the
	// commands that ask. Held is set too if the request is allowed and has new code, which
	// gets no network and no credentials.
	Limited bool `json:"-"`
	Held    bool `json:"held,omitempty"`
	// MustKeep is set if it is allowed only because each change will be kept or
	// else refused. A held request always is.
	MustKeep bool `json:"-"`
	// Irreversible is set if a part is known to do what no undo can take back.
	Irreversible bool `json:"-"`
	// Covered is set if allow rules cover all of it that runs code.
	Covered bool `json:"-"`
	// LeftToAgent is set for an agent's own tool that no rule decides. The verdict
	// allows it, and the agent's own questions still apply.
	LeftToAgent bool `json:"-"`
}

// Need is access beyond the sandbox that one command will need.
type Need struct {
	Grant config.Grant // its Write paths, which need not exist, its Sockets and its Env
	// Files are those of the Write paths that are files written in place, and
	// Locked those replaced by way of NAME.lock. The others are folders.
	Files, Locked []string
	What          string // for the question, such as "write to /home/me/go/bin"
}

// Command is the verdict on one simple command or redirection.
type Command struct {
	Text     string          `json:"text"`
	Class    Class           `json:"class"`
	Behavior config.Behavior `json:"behavior"`
}

// Change is something that a request will do to a file.
type Change struct {
	Act Act
	// Path is resolved. If Unknown is set it is the operand's text instead.
	Path    string
	Unknown bool
}

// Act is a kind of change.
type Act int

// The acts.
const (
	ActWrite  Act = iota // create, or replace the content
	ActModify            // append, edit in place, or change metadata
	ActDelete            // delete, or move away
)

// Package policy holds the plain values that every platform's sandbox is made
// from. Later releases keep only what the examples of package sandbox and
// docs/usage.md show.
package policy

import (
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/policy/readable"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// Policy says what the operating system enforces for one command. Grants are
// already applied to it.
type Policy struct {
	Mode      vocab.Mode
	Level     vocab.Level
	Roots     roots.Roots
	Protected protected.Paths
	// Reads is what code may read in the home folder beyond the usual.
	Reads         readable.Request
	Deny          []vocab.Rule // the deny rules
	AllowGitHooks bool
	GitHooks      []string      // the hooks that may change even without that
	GitConfig     []string      // and git's settings, as key=value
	Network       vocab.Network // on every system, empty or unknown means "off"
	AllowHosts    []string
	// Held limits what each process reaches by its kind. New code gets HeldHosts and the
	// project's own jobs, and the project's code the web too. Only a supervisor can do that.
	Held      bool
	HeldHosts []string
	// Launches give each process its kind. With the zero value all are new code.
	Launches vocab.Launches
	// StopIrreversible refuses irreversible programs as they start, apart from those
	// that a rule in Allow covers. It is a guard, and needs a supervisor too.
	StopIrreversible bool
	Allow            []vocab.Rule
	Programs         []vocab.Program // those that the settings describe, for the same check
	// Reach is how much the gate expects the command to write. A sandbox may
	// confine it to that.
	Reach vocab.Reach
	Audit Audit
	// Limits end a command that passes them. Run then does not replace the process.
	Limits vocab.Limits
	// Session is that of the jobs which the command leaves.
	Session string
	// Lending takes the place of the grants' files where there is a supervisor.
	Lending Lending
	// Undo is what guardrun keeps of the command's changes, under the id in
	// Audit.Decision. It is for guardrun's own use; the zero value keeps nothing.
	Undo record.Spec
}

// Lending gives files to single programs of a command. It is for guardrun's own use;
// with the zero value nothing is lent.
type Lending struct {
	Loans []vocab.Loan
	// Variables are those that the loans name, and Startup the secrets that a shell of the
	// line would export from its start-up files.
	Variables, Startup []vocab.Variable
	// Withheld names all variables that commands do not get, and RegistrySettings is that setting.
	Withheld, RegistrySettings []string
	// These are those of the policy without the grants that Loans stand for.
	Hidden, Sockets, Opened []string
	Roots                   roots.Roots
}

// Audit says where blocked calls are recorded. The zero value records none.
type Audit struct {
	Session  string
	Log      string // the audit_log setting
	Decision string // the id of the decision that allowed the command
	// Cuts, unless it is 0, is an inherited socket on which a supervisor takes cuts of the
	// journal. It is for guardrun's own use, and only for the supervised level.
	Cuts int
}

// Plan is the confinement that this machine will give a policy.
type Plan struct {
	// Level is "supervised", "landlock", "seatbelt", or "none" on Windows.
	Level string
	// Notice says why the level is lower than the best one, if it is, and Remedy what
	// would lift it.
	Notice, Remedy string
}

// A Runner runs one command under a Plan, and records its blocked calls in the Audit.
type Runner func(Audit, Command) (Outcome, error)

// Outcome is how a command ended: its Status as a shell reports it, the Signal that
// killed it or 0, and the acts that were Blocked. On Windows nothing dies by a signal.
type Outcome = vocab.Outcome

// Command is a program to run, in the current folder and with the descriptors of the
// current process: its Path, its Args with Args[0], and its Env.
type Command = vocab.Command

// Blocked is one act that the sandbox refused: the Act, such as "write" or
// "connect", its Target, the Reason, and a Hint at what would allow it.
type Blocked = vocab.Blocked

// Ability is something that the sandbox needs or uses, as found on this machine.
type Ability struct {
	Name    string
	Present bool
	Detail  string // what was found, and what follows from it
	Remedy  string // what would make it present, if a person can do that
}

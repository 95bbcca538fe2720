// Package policy holds the plain values that every platform's sandbox is made
// from.
package policy

import (
	"syscall"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// Policy says what the operating system enforces for one command. Grants are
// already applied to it.
type Policy struct {
	Mode          config.Mode
	Level         config.Level
	Roots         roots.Roots
	Protected     protected.Paths
	Deny          []config.Rule // the deny rules
	AllowGitHooks bool
	Network       config.Network
	AllowHosts    []string
	// Reach is how much the gate expects the command to write. A sandbox may
	// confine it to that.
	Reach gate.Reach
	Audit Audit
}

// Audit says where blocked calls are recorded. The zero value records none.
type Audit struct {
	Session  string
	Log      string // the audit_log setting
	Decision string // the id of the decision that allowed the command
}

// Plan is the confinement that this machine will give a policy.
type Plan struct {
	// Level is "supervised", "landlock", "seatbelt", or "none" on Windows.
	Level string
	// Notice says why the level is lower than the best one, if it is.
	Notice string
}

// Outcome is how a command ended.
type Outcome struct {
	Status  int
	Signal  syscall.Signal // what killed it, or 0
	Blocked []Blocked
}

// Command is a program to run, in the current folder and with the descriptors
// of the current process.
type Command struct {
	Path string
	Args []string // with Args[0]
	Env  []string
}

// Blocked is one act that the sandbox refused.
type Blocked struct {
	Act    string // such as "write", "delete", "run" or "connect"
	Target string // a path, a command or a host
	Reason string
	Hint   string // what would allow it
}

// Ability is something that the sandbox needs or uses, as found on this machine.
type Ability struct {
	Name    string
	Present bool
	Detail  string // what was found, and what follows from it
}

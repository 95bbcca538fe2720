// Package sandbox confines a command with what the operating system offers:
// Landlock and seccomp on Linux, Seatbelt on macOS, and nothing on Windows.
//
// It fails closed: if the confinement that a policy calls for cannot be had,
// the command does not run.
//
// Later releases keep what the example and docs/usage.md show. The other names
// serve guardrun's own packages, and may change.
package sandbox

import (
	"errors"
	"syscall"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Init must be the first call in main. On Linux, Run starts the current
// executable again as the supervisor; there Init does that work, and main must
// then exit with the status.
func Init() (status int, handled bool) { return platform.init() }

// Confined reports whether this process already runs in a guardrun sandbox. It
// asks the kernel, not the environment.
func Confined() bool { return platform.confined() }

// Run runs a command under p, in place of the current process: it either
// replaces the process, or hands over its descriptors and signals and returns
// how the command ended. Either way, nothing is left to do but exit.
//
// It adds the variables that keep the command's build daemons and tmux server
// apart from the user's, and from those of commands under another policy.
func Run(p policy.Policy, command policy.Command) (policy.Outcome, error) {
	confined, err := Prepare(p)
	if err != nil {
		return policy.Outcome{}, err
	}
	return confined.Run(p.Audit, command)
}

// A Confinement is a policy that has been worked out for this machine.
type Confinement struct {
	Plan   policy.Plan
	policy policy.Policy
	run    policy.Runner
}

// Prepare is the first half of Run, for a caller that must know the level before it
// admits a command. It changes nothing, and the command gets what the plan says.
func Prepare(p policy.Policy) (Confinement, error) {
	plan, run, err := platform.prepare(p)
	if err != nil {
		return Confinement{Plan: plan}, err
	}
	return Confinement{plan, p, run}, nil
}

// Run is the second half of the package's Run, with audit in place of the policy's.
func (c Confinement) Run(audit policy.Audit, command policy.Command) (policy.Outcome, error) {
	if c.run == nil {
		return policy.Outcome{}, errors.New("no sandbox has been prepared")
	}
	outcome, err := c.run(audit, command)
	return advised(outcome, c.policy), err
}

// CanHold returns nil if a command can be held at the level, and else the reason.
func CanHold(level config.Level) error {
	if platform.canHold == nil {
		return errors.New("only Linux has a supervisor")
	}
	return platform.canHold(level)
}

// LendsSockets reports whether a supervisor can connect one process to a closed socket.
func LendsSockets() bool { return platform.lendsSockets != nil && platform.lendsSockets() }

// Die ends this process by the signal that ended a command. It returns if that
// is not possible.
func Die(signal syscall.Signal) { process.Die(signal) }

// Abilities lists what this machine offers the sandbox.
func Abilities() []policy.Ability { return platform.abilities() }

type backEnd struct {
	init      func() (int, bool)
	confined  func() bool
	prepare   func(policy.Policy) (policy.Plan, policy.Runner, error)
	abilities func() []policy.Ability
	canHold   func(config.Level) error // nil where there is no supervisor

	lendsSockets func() bool // likewise
}

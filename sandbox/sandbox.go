// Package sandbox confines a command with what the operating system offers:
// Landlock and seccomp on Linux, Seatbelt on macOS, and nothing on Windows.
//
// It fails closed: if the confinement that a policy calls for cannot be had,
// the command does not run.
package sandbox

import (
	"cmp"
	"errors"
	"syscall"

	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Init must be the first call in main. On Linux, Run starts the current
// executable again as the supervisor; there Init does that work, and main must
// then exit with the status.
func Init() (status int, handled bool) { return platform.init() }

// Confined reports whether this process already runs in a guardrun sandbox. It
// asks the kernel, not the environment.
func Confined() bool { return platform.confined() }

// Choose returns the confinement that Run will give p on this machine, or why
// there is none. It changes nothing.
func Choose(p policy.Policy) (policy.Plan, error) { return platform.choose(p) }

// Run runs a command under p, in place of the current process: it either
// replaces the process, or hands over its descriptors and signals and returns
// how the command ended. Either way, nothing is left to do but exit.
//
// It adds the variables that keep the command's build daemons and tmux server
// apart from the user's, and from those of commands under another policy.
func Run(p policy.Policy, command policy.Command) (policy.Outcome, error) {
	outcome, err := platform.run(p, command)
	return advised(outcome, p), err
}

// A Confinement is a policy that has been worked out for this machine.
type Confinement struct {
	Plan policy.Plan
	run  func(policy.Audit, policy.Command) (policy.Outcome, error)
}

// Prepare is Choose for a caller that will then run a command: what the plan says
// is what that command gets, however much later it starts.
func Prepare(p policy.Policy) (Confinement, error) { return Standby{}.Prepare(p) }

// A Standby is a head start for one command. The zero value gives none.
type Standby struct{ ahead preparer }

// StandBy is for a caller that has yet to judge its command. The sandbox gets ready
// meanwhile, going by writes: a guess, made in the background, at whether the
// command will change files. A wrong one costs only time. always gives the result
// of protected.Always, which the caller needs too. It must defer Dismiss.
func StandBy(writes func() bool, always func() protected.Paths) Standby {
	if platform.standBy == nil {
		return Standby{}
	}
	return Standby{platform.standBy(writes, always)}
}

// Dismiss ends what was started for a command that has not run.
func (s Standby) Dismiss() {
	if s.ahead != nil {
		s.ahead.Dismiss()
	}
}

// Prepare is the package's Prepare, with the head start.
func (s Standby) Prepare(p policy.Policy) (Confinement, error) {
	if by := cmp.Or(s.ahead, platform.unready); by != nil {
		plan, run, err := by.Prepare(p)
		if err != nil {
			return Confinement{Plan: plan}, err
		}
		return Confinement{plan, func(audit policy.Audit, command policy.Command) (policy.Outcome, error) {
			outcome, err := run(audit, command)
			return advised(outcome, p), err
		}}, nil
	}
	plan, err := Choose(p)
	return Confinement{plan, func(audit policy.Audit, command policy.Command) (policy.Outcome, error) {
		p.Audit = audit
		return Run(p, command)
	}}, err
}

// Run is the package's Run, with audit in place of the policy's.
func (c Confinement) Run(audit policy.Audit, command policy.Command) (policy.Outcome, error) {
	if c.run == nil {
		return policy.Outcome{}, errors.New("no sandbox has been prepared")
	}
	return c.run(audit, command)
}

// Die ends this process by the signal that ended a command. It returns if that
// is not possible.
func Die(signal syscall.Signal) { process.Die(signal) }

// Abilities lists what this machine offers the sandbox.
func Abilities() []policy.Ability { return platform.abilities() }

type backEnd struct {
	init      func() (int, bool)
	confined  func() bool
	choose    func(policy.Policy) (policy.Plan, error)
	run       func(policy.Policy, policy.Command) (policy.Outcome, error)
	abilities func() []policy.Ability
	// These are nil where run has nothing to reuse from choose, or to start ahead.
	unready preparer
	standBy func(writes func() bool, always func() protected.Paths) preparer
}

type preparer interface {
	Prepare(p policy.Policy) (policy.Plan, func(policy.Audit, policy.Command) (policy.Outcome, error), error)
	Dismiss()
}

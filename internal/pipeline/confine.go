package pipeline

import (
	"cmp"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/state/session"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// confinement returns how this machine will confine the command of a request.
func (s *Setup) confinement(r Request) (sandbox.Confinement, error) {
	p := sandbox.PolicyFor(s.gatePolicy(), r.Verdict)
	p.Lending.Withheld = s.withheldNames()
	p.Lending.Variables = s.lentVariables(p.Lending.Loans)
	p.Lending.Startup = s.startupVariables(r.Verdict, p.Lending.Variables)
	p.Reads.Startup, p.Session = r.startup, s.Session
	if r.server {
		p.Session = jobs.ServersOf(s.Session)
	}
	if s.nested && s.Options.Typed("timeout") == "" {
		p.Limits = config.Limits{} // the outer guardrun holds it to those of the settings
	}
	p.Undo = s.Keeping(r.Text)
	p.Undo.Strict = r.Verdict.MustKeep
	return sandbox.Prepare(p)
}

// Choose returns the confinement of a command of which the gate knows nothing.
func (s *Setup) Choose() (policy.Plan, error) {
	c, err := s.confinement(Request{})
	return c.Plan, err
}

// fallsBack reports whether commands run at the landlock level.
func (s *Setup) fallsBack() bool {
	plan, _ := s.Choose() // running the command reports a failure
	return plan.Level == string(config.LevelLandlock)
}

// NoteLevel says, once in a session, why the level is lower than the best one.
func (s *Setup) NoteLevel(plan policy.Plan) {
	if plan.Notice != "" && !s.nested && session.Once(s.Session, "level") {
		notice.Say(plan.Notice, plan.Remedy)
	}
}

// noSandboxOr returns why nothing at all can run here, or else err.
func (s *Setup) noSandboxOr(err error) error {
	_, noSandbox := s.Choose()
	return cmp.Or(noSandbox, err)
}

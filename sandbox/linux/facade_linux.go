package linux

import (
	"slices"
	"strings"
	"sync"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/sandbox/linux/internal/confine"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Init runs the supervisor if this process was started as one.
func Init() (status int, handled bool) { return confine.Init(services()) }

// Confined reports whether this process already runs in a guardrun sandbox.
func Confined() bool { return confine.Confined() }

// Abilities lists what this kernel offers the sandbox.
func Abilities() []policy.Ability { return confine.Abilities() }

// CanHold returns nil if a command can be held at the level, and else the reason.
func CanHold(level config.Level) error { return confine.HoldObstacle(level) }

// A Standby is a head start for one command. The zero value gives none.
type Standby struct{ supervisor *confine.Standby }

// StandBy calls writes in the background, and gets ready for a command that
// changes files or for one that does not.
func StandBy(writes func() bool, always func() protected.Paths) Standby {
	return Standby{confine.StandBy(writes, always)}
}

// Dismiss ends a supervisor that no command has used.
func (s Standby) Dismiss() { s.supervisor.Dismiss() }

// Prepare works out how p will be enforced, or why it cannot be. It changes
// nothing, and the function that it returns does what Run does.
func (s Standby) Prepare(p policy.Policy) (policy.Plan, func(policy.Audit, policy.Command) (policy.Outcome, error), error) {
	handed := services()
	handed.Standby = s.supervisor
	plan, err := confine.New(p, handed)
	return plan.Summary(), plan.Run, err
}

// Choose returns the confinement that Run will give p, or why it can give none.
func Choose(p policy.Policy) (policy.Plan, error) {
	plan, _, err := Standby{}.Prepare(p)
	return plan, err
}

// Run runs a command under p. Except at the supervised level it replaces the
// current process, and returns only an error. The program's main must begin
// with Init.
func Run(p policy.Policy, command policy.Command) (policy.Outcome, error) {
	_, run, err := Standby{}.Prepare(p)
	if err != nil {
		return policy.Outcome{}, err
	}
	return run(p.Audit, command)
}

func services() confine.Services {
	return confine.Services{Notice: say, Exec: execCheck, Lender: lender, Record: record, Records: records, Proxy: startProxy}
}

// execCheck applies the gate's denials to the programs that a command starts.
func execCheck(p policy.Policy) func(dir string, argv []string) *policy.Blocked {
	guard := sync.OnceValues(func() (*gate.Gate, error) {
		settings := config.Settings{Mode: config.ModeBypass, Workspace: p.Roots.Workspace, Rules: p.Deny, AllowGitHooks: p.AllowGitHooks}
		if p.StopIrreversible {
			settings.Mode, settings.Rules, settings.Programs = config.ModeReversible, slices.Concat(p.Deny, p.Allow), p.Programs
		}
		return gate.New(gate.Policy{Settings: settings, Roots: p.Roots, Protected: p.Protected.Granting(ownGrants(p))})
	})
	return func(dir string, argv []string) *policy.Blocked {
		refuse := func(reason, hint string) *policy.Blocked {
			return &policy.Blocked{Act: "run", Target: strings.Join(argv[:min(len(argv), 4)], " "), Reason: reason, Hint: hint}
		}
		g, err := guard()
		if err != nil {
			return refuse(err.Error(), "")
		}
		verdict, denied := g.Exec(dir, argv)
		if !denied {
			return nil
		}
		blocked := refuse(verdict.Reason, verdict.Hint)
		if verdict.Source == gate.SourceMode {
			blocked.Hint, blocked.Want.Kind = "", vocab.WantApproval
		}
		return blocked
	}
}

func record(to policy.Audit, b policy.Blocked) {
	// The front has warned if the trail cannot be written.
	trail := audit.Open(to.Session, to.Log, nil)
	defer trail.Close()
	trail.Blocked(to.Decision, b)
}

func records(to policy.Audit) []string { return audit.Files(to.Session, to.Log) }

func say(text string) { notice.Say(text, "") }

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
	"github.com/guardrun/guardrun/sandbox/linux/internal/confine"
	"github.com/guardrun/guardrun/sandbox/linux/internal/tools"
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

// LendsSockets reports whether a supervisor can connect one process to a closed socket.
func LendsSockets() bool { return confine.LendsSockets() }

// Prepare works out how p will be enforced, or why it cannot be. It changes nothing.
// Except at the supervised level, the Runner replaces the current process.
func Prepare(p policy.Policy) (policy.Plan, policy.Runner, error) {
	plan, err := confine.New(p, services())
	return plan.Summary(), plan.Run, err
}

func services() confine.Services {
	return confine.Services{Notice: say, Exec: execCheck, Lender: lender, Tools: tools.New, Record: record, Records: records, Proxy: startProxy}
}

// execCheck applies the gate's denials to the programs that a command starts.
func execCheck(p policy.Policy) func(dir string, argv []string) *policy.Blocked {
	guard := sync.OnceValues(func() (*gate.Gate, error) {
		settings := config.Settings{Mode: config.ModeBypass, Workspace: p.Roots.Workspace, Rules: p.Deny, AllowGitHooks: p.AllowGitHooks}
		if p.StopIrreversible {
			settings.Mode, settings.Rules, settings.Programs = config.ModeReversible, slices.Concat(p.Deny, p.Allow), p.Programs
		}
		return gate.New(gate.Policy{Settings: settings, Roots: p.Roots, Protected: p.Protected.Granting(ownGrants(p)), Cleared: p.Launches.Cleared})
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
			blocked.Hint, blocked.Want.Kind, blocked.Argv = "", vocab.WantApproval, argv[:min(len(argv), 16)]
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

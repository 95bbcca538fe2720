package pipeline

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/approval/allow"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/setting/remedy"
	"github.com/guardrun/guardrun/internal/state/servers"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// ServerScope returns the scope of the MCP servers of the agent that has this launch, or none.
func (s *Setup) ServerScope(f launchdir.Folder) servers.Scope {
	return servers.Scope{Project: s.Project.Dir, Run: cmp.Or(string(f), s.Session)}
}

// Exempts reports whether the settings let a helper run outside the sandbox.
func (s *Setup) Exempts(h agent.Helper) bool {
	return slices.ContainsFunc(s.Settings.Unguarded, h.IsNamedBy)
}

// RecordHelper notes the start of a helper, and returns the decision's id.
func (s *Setup) RecordHelper(h agent.Helper) string {
	trail := s.OpenTrail()
	defer trail.Close()
	v := gate.Verdict{Behavior: config.Allow, Source: gate.SourceBuiltin, Principal: h.Rule(), Reason: "the user has set it up, and it is confined"}
	if s.Exempts(h) {
		v.Source, v.Reason = gate.SourceRule, "the unguarded setting names it, so it runs outside the sandbox"
	}
	return s.Record(trail, Request{Tool: strings.ToLower(h.Tool), Verdict: v})
}

// A HelperRun is a helper that is ready to start in the sandbox.
type HelperRun struct {
	Supervised bool

	confined sandbox.Confinement
	env      []string
}

// PrepareHelper works out the sandbox of a hook or a server. The user has chosen it, so the
// gate is asked only which paths it names. It is the project's code, with the network.
func (s *Setup) PrepareHelper(h agent.Helper) (HelperRun, error) {
	v := gate.Verdict{
		Behavior: config.Allow, Covered: true, Grants: []config.Grant{{Match: h.Rule(), Env: h.Env, Write: h.Writes}},
		Launches: gate.Launches{Shell: vocab.KindProject, Unseen: vocab.KindProject},
	}
	named := s.Gate.Line(s.Context(), h.Text(), nil).Named
	v.Named = vocab.Named{Programs: named.Programs, Code: slices.Concat(s.withPackages(named.Code), named.Tools, h.Reads)}
	for _, name := range h.Env {
		if value := os.Getenv(name); filepath.IsAbs(value) {
			v.Named.Code = append(v.Named.Code, filepath.SplitList(value)...)
		}
	}
	own := *s
	own.Settings.Limits.Timeout = 0 // a server lasts, and the agent times its hooks
	for _, grant := range s.Settings.Grants {
		if h.IsNamedBy(grant.Match) {
			v.Grants, v.Named.Code = append(v.Grants, grant), append(v.Named.Code, grant.Read...)
			own.Settings.Write = slices.Concat(own.Settings.Write, grant.Write) // and so undo keeps them
		}
	}
	if len(own.Settings.Write) > len(s.Settings.Write) || len(h.Writes) > 0 {
		own.Roots = roots.NewWithCaches(s.Project, s.Settings.Workspace, own.Settings.Write, s.Settings.Caches)
		sourced := slices.DeleteFunc(agent.Sourced(), func(dir string) bool {
			return slices.ContainsFunc(h.Writes, func(path string) bool { return paths.Within(path, dir) })
		})
		own.Protected = protected.New(own.Roots, slices.Concat(s.Settings.Protect, sourced), s.Settings.Hide)
		own.Protected = own.Protected.WithAgents(own.Roots, agent.ClosedSettings(s.Project.Dir)).WithWorktrees(s.Project)
	}
	for _, path := range h.Writes {
		if !paths.Exists(path) {
			_ = remedy.Make(path, remedy.File) // otherwise the helper meets a block
		}
	}
	confined, err := own.confinement(Request{Text: h.Rule(), Verdict: v, server: h.IsServer()})
	return HelperRun{confined.Plan.Level == string(config.LevelSupervised), confined, own.environ(v)}, err
}

// withPackages adds the package around each file in home, as a program is seldom one file.
func (s *Setup) withPackages(named []string) []string {
	all := slices.Clone(named)
	for _, path := range named {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		path = paths.Real(path)
		if before, _, ok := strings.Cut(path, "/node_modules/"); ok {
			all = append(all, before+"/node_modules")
			continue
		}
		for dir := range paths.Upward(filepath.Dir(path)) {
			if !slices.ContainsFunc(s.Roots.Homes, func(home string) bool { return dir != home && paths.Within(dir, home) }) {
				break
			}
			if filepath.Base(dir) == "hooks" || paths.Exists(filepath.Join(dir, "package.json")) || paths.Exists(filepath.Join(dir, "pyproject.toml")) {
				all = append(all, dir)
				break
			}
		}
	}
	return all
}

// Run runs argv as the helper. As sandbox.Run, it may replace this process.
func (r HelperRun) Run(records policy.Audit, argv []string) (policy.Outcome, error) {
	command, err := HelperCommand(argv, r.env)
	if err != nil {
		return policy.Outcome{}, err
	}
	outcome, err := r.confined.Run(records, command)
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "run" {
		err = cannotRun(command.Path, err)
	}
	if outcome.Ended.Reason != "" { // a runaway is explained like a block, and lets no call through either
		outcome.Blocked = append(outcome.Blocked, outcome.Ended)
	}
	return outcome, err
}

// HelperCommand finds the program of a helper.
func HelperCommand(argv, env []string) (policy.Command, error) {
	path, err := exec.LookPath(argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return policy.Command{}, cannotRun(argv[0], err)
	}
	return policy.Command{Path: path, Args: argv, Env: env}, nil
}

// ExplainHelper records what a helper was kept from under decision id, with the grants that
// would lift that. It returns the lines that say so.
func (s *Setup) ExplainHelper(h agent.Helper, id string, blocked []vocab.Blocked) (lines []string) {
	if len(blocked) == 0 {
		return nil
	}
	for i := range blocked {
		blocked[i].Want.For = h.Rule()
	}
	var next string
	_ = unconfined(func() error {
		offer, _ := remedy.NewLimits(s.Protected).Offer(blocked)
		if allow.Keep(offer, id, h.Rule(), s.Place()) == nil {
			next = offer.Hint(id)
		}
		trail := s.OpenTrail()
		defer trail.Close()
		for i := range blocked {
			blocked[i].Hint = ""
			trail.Blocked(id, blocked[i])
		}
		return nil
	})
	for _, note := range sandbox.Explain(policy.Outcome{Status: 1, Blocked: blocked}, gate.Verdict{}) {
		lines = append(lines, "guardrun: "+h.Shown()+": "+note.Message+" (decision "+id+")")
	}
	return append(lines, "guardrun: hint: "+cmp.Or(next, HelperAdvice(h.Rule())))
}

// HelperAdvice is the hint for a block of a helper that guardrun allow declines.
func HelperAdvice(match string) string {
	return "if it is to have that, the user can write a [[grant]] for " + quote.Word(match) + ", or list it in unguarded under [sandbox]"
}

// NoteWithheld names the variables that a helper which has failed was started without.
func (s *Setup) NoteWithheld(h agent.Helper) string {
	names := slices.DeleteFunc(s.withheldNames(), func(name string) bool { return slices.Contains(h.Env, name) })
	if len(names) == 0 {
		return ""
	}
	return "in case it matters, these variables were withheld from " + h.Shown() + ": " + listOf(names)
}

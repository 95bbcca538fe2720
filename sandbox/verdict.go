package sandbox

import (
	"os"
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/policy/readable"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// PolicyFor returns what to enforce for a command that got the verdict v from a
// gate with the policy g. The verdict's grants are applied. Whether the command
// may run at all is for the caller to see in v.Behavior.
func PolicyFor(g gate.Policy, v gate.Verdict) policy.Policy {
	s, guarded := g.Settings, unreadable(g)
	p := policy.Policy{
		Mode: s.Mode, Level: s.Level, Roots: rootsWith(g, v.Grants), Protected: guarded.Granting(withCaches(v.Grants)), Lending: lending(g, guarded, v),
		AllowGitHooks: s.AllowGitHooks, GitHooks: s.GitHooks, GitConfig: s.GitConfig,
		Network: s.Network, AllowHosts: s.AllowHosts, Reach: v.Reach, Limits: s.Limits,
	}
	p.Lending.RegistrySettings = s.RegistrySettings
	p.Reads = readable.Request{Read: s.Read, Named: v.Named}
	p.StopIrreversible = s.Mode == config.ModeReversible && v.Behavior == config.Allow && !v.Covered
	if p.StopIrreversible {
		p.Programs = s.Programs
	}
	if p.Launches, p.Held = v.Launches, v.Held || v.Limited; p.Held {
		p.HeldHosts = s.HeldHosts
	}
	for _, rule := range s.Rules {
		if rule.Behavior == config.Deny {
			p.Deny = append(p.Deny, rule)
		} else if rule.Behavior == config.Allow && p.StopIrreversible {
			p.Allow = append(p.Allow, rule)
		}
	}
	for _, grant := range v.Grants {
		p.Reads.Granted = append(p.Reads.Granted, grant.Read...)
		if p.Network == config.NetworkLocal {
			p.AllowHosts = slices.Concat(p.AllowHosts, grant.Hosts)
		}
	}
	return p
}

// Environ returns a copy of env without the tokens and other variables that are
// withheld from commands, except those that the verdict's grants give back. With
// the zero Verdict it returns the environment for a gate.Context. What direnv or
// mise loaded from the project of the current folder stays.
func Environ(env []string, s config.Settings, v gate.Verdict) []string {
	var project string
	if dir, err := os.Getwd(); err == nil {
		project = roots.Find(dir).Dir
	}
	return secret.Environ(env, secret.Withheld(env, project, s.KeepEnv, s.DropEnv), v.Grants, v.Loans)
}

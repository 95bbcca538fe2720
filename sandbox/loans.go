package sandbox

import (
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/command/lend"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// unreadable returns the protected paths, with what the deny rules keep from being read
// outside the roots among the hidden ones.
func unreadable(g gate.Policy) protected.Paths {
	guarded := g.Protected
	if !slices.ContainsFunc(g.Settings.Rules, func(r config.Rule) bool { return r.Behavior == config.Deny }) {
		return guarded
	}
	// The sandbox reports a bad rule.
	if files, err := filepolicy.New(filepolicy.Terms{Roots: g.Roots, Protected: guarded, Rules: g.Settings.Rules}); err == nil {
		guarded.Hidden = slices.Concat(guarded.Hidden, files.DeniedTrees())
	}
	return guarded
}

// lending returns the verdict's loans, and what is left of its grants beside them.
func lending(g gate.Policy, guarded protected.Paths, v gate.Verdict) policy.Lending {
	if len(v.Loans) == 0 {
		return policy.Lending{}
	}
	loans := lend.Resolve(v.Loans, g.Roots, guarded)
	if len(loans) == 0 {
		return policy.Lending{}
	}
	rest := slices.DeleteFunc(slices.Clone(v.Grants), func(grant config.Grant) bool {
		return slices.ContainsFunc(v.Loans, func(loan gate.Loan) bool { return slices.Contains(loan.Matches, grant.Match) })
	})
	whole := guarded.Granting(v.Grants)
	return policy.Lending{Loans: loans, Hidden: guarded.Granting(rest).Hidden, Sockets: whole.Sockets, Opened: whole.Opened, Roots: rootsWith(g, rest)}
}

// withCaches adds git's cache of logins to the grants of its stored ones. Without a
// supervisor it goes to the line, as they do.
func withCaches(grants []config.Grant) []config.Grant {
	grants = slices.Clone(grants)
	for i, grant := range grants {
		grants[i].Sockets = slices.Concat(grant.Sockets, secret.CacheSockets(grant.Read))
	}
	return grants
}

// rootsWith returns the roots with what the grants make writable.
func rootsWith(g gate.Policy, grants []config.Grant) roots.Roots {
	var write []string
	for _, grant := range grants {
		write = append(write, grant.Write...)
	}
	if s := g.Settings; len(write) > 0 {
		return roots.NewWithCaches(g.Roots.Project, s.Workspace, slices.Concat(s.Write, write), s.Caches)
	}
	return g.Roots
}

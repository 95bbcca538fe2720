//go:build unix

package daemon

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// keyOf names what a process may do under a policy at a level, with the tokens
// in env. Commands share daemons if they have the same key.
func keyOf(p policy.Policy, level string, env []string) string {
	text := fmt.Appendf(nil, "%q %s %s %q %q %t %q %t %t %t %q", p.Roots.Project.Dir, p.Roots.Workspace, level,
		p.Network, p.AllowHosts, p.Held, p.HeldHosts, p.StopIrreversible, p.AllowGitHooks, len(p.Undo.Roots) > 0, p.Protected.Opened)
	add := func(kind byte, value string) { text = append(append(text, 0, kind), value...) }
	if p.Held {
		// A daemon keeps the kind and the services of the command that started it.
		add('k', fmt.Sprint(p.Launches.Unseen))
		var services []string
		for _, launch := range p.Launches.List {
			services = slices.Concat(services, launch.Hosts, launch.Sockets)
		}
		slices.Sort(services)
		add('s', strings.Join(slices.Compact(services), "\x00"))
	}
	for _, root := range p.Roots.Places {
		if root.Zone == roots.Added || root.Zone == roots.InProject {
			add('w', root.Path)
		}
	}
	for _, entry := range p.Protected.Entries {
		if entry.Kind == protected.Added {
			add('p', entry.Path)
		}
	}
	for _, path := range p.Reads.Read {
		add('r', path)
	}
	records := state.Dir()
	for _, path := range p.Protected.Hidden {
		// guardrun's own records appear with the first commands, and nothing gives them back.
		if !paths.Within(path, records) {
			add('h', path)
		}
	}
	for _, allowed := range slices.Concat(p.GitHooks, p.GitConfig) {
		add('g', allowed)
	}
	for _, loan := range p.Lending.Loans {
		if loan.Kind == vocab.LoanOwn { // a daemon would keep it
			add('l', fmt.Sprint(loan.Read, loan.Write))
		}
	}
	for _, rule := range p.Deny {
		add('d', rule.Text)
	}
	var secrets []string
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); secret.IsSecret(name, value) {
			secrets = append(secrets, name)
		}
	}
	for _, name := range slices.Sorted(slices.Values(secrets)) {
		add('e', name)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}

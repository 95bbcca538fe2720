package lend

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// Resolve returns the loans as a supervisor needs them: with resolved paths, and
// without those that would give nothing, for which no read has to be watched.
func Resolve(loans []vocab.Loan, r roots.Roots, guarded protected.Paths) (list []vocab.Loan) {
	var resolver paths.Resolver
	for _, loan := range loans {
		next := vocab.Loan{Kind: loan.Kind, Matches: loan.Matches, Env: loan.Env, Vouched: loan.Vouched, IsRegistryLogin: loan.IsRegistryLogin}
		writes, gives := slices.Clone(loan.Write), len(loan.Env) > 0
		for _, path := range loan.Read {
			found := resolver.Resolve(path)
			switch {
			case !found.Exists:
				continue
			case loan.Kind != vocab.LoanOwn && secret.IsKey(path):
				next.Keys = append(next.Keys, found.Path)
			default:
				next.Read = append(next.Read, found.Path)
			}
			gives = true
			if secret.IsStore(path) {
				writes = append(writes, found.Path, found.Path+".lock")
			} else if loan.Kind == vocab.LoanOwn && r.Allows(found.Path) {
				writes = append(writes, found.Path) // only its being hidden was in the way
			}
		}
		for _, socket := range loan.Sockets {
			if strings.HasPrefix(socket, "@") {
				next.Sockets, gives = append(next.Sockets, socket), true
			} else if found := resolver.Resolve(socket); found.Exists {
				next.Sockets, gives = append(next.Sockets, found.Path), true
			}
		}
		for _, path := range writes {
			// As for a root, a link that a command could have made leads nowhere.
			found := resolver.Resolve(path)
			if r.Workspace != vocab.WorkspaceReadOnly && !slices.ContainsFunc(found.Links, func(link string) bool { return r.Zone(link) != roots.Outside }) {
				next.Write = append(next.Write, found.Path)
				gives = gives || found.Exists && (!r.Allows(found.Path) || guarded.IsHidden(found.Path))
			}
		}
		if gives {
			list = append(list, next)
		}
	}
	return list
}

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

// WhileHeld returns the loans that a held command keeps: those with which git signs.
// They reach no server, and no code of the project gets them.
func WhileHeld(loans []vocab.Loan) (kept []vocab.Loan) {
	for _, loan := range loans {
		loan.Matches = slices.DeleteFunc(slices.Clone(loan.Matches), func(match string) bool { return !strings.HasPrefix(match, "Bash(git ") })
		if loan.Kind == vocab.LoanSigning && len(loan.Matches) > 0 {
			kept = append(kept, loan)
		}
	}
	return kept
}

// Resolve returns the loans as a supervisor needs them: with resolved paths, and
// without those that would give nothing, for which no read has to be watched.
func Resolve(loans []vocab.Loan, r roots.Roots, guarded protected.Paths) (list []vocab.Loan) {
	var resolver paths.Resolver
	for _, loan := range loans {
		next := vocab.Loan{Kind: loan.Kind, Matches: loan.Matches, Vouched: loan.Vouched}
		writes, gives := slices.Clone(loan.Write), false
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

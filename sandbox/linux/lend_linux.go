package linux

import (
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/lend"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
	"github.com/guardrun/guardrun/sandbox/policy"
)

func lender(p policy.Policy, command vocab.Start) trap.Lender {
	return lend.New(lend.Terms{
		Launches: p.Launches, Limited: p.Held, Loans: p.Lending.Loans, Roots: p.Roots,
		Withheld: p.Lending.Withheld, RegistrySettings: p.Lending.RegistrySettings,
	}, command)
}

// ownGrants returns the user's grants that are lent. The check of a program's arguments
// does not know who holds them, and leaves their files to the check of each call.
func ownGrants(p policy.Policy) (grants []vocab.Grant) {
	for _, loan := range p.Lending.Loans {
		if loan.Kind == vocab.LoanOwn {
			grants = append(grants, vocab.Grant{Read: loan.Read})
		}
	}
	return grants
}

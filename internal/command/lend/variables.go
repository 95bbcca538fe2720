package lend

import (
	"slices"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/rule"
)

// MayKeep reports whether a program that starts with a badge keeps a lent variable. The
// line's shell has them all, to hand on.
func (l *Lender) MayKeep(packed vocab.Badge, name string) bool {
	b := unpack(packed)
	if b.role == inline && b.rebasing { // any command can edit what a rebase runs
		b.loans &= l.kinds[vocab.LoanOwn]
	}
	for i, loan := range l.loans {
		if b.loans&(1<<i) != 0 && slices.Contains(loan.Env, name) {
			return true
		}
	}
	return b.role == line
}

// sameTool returns those loans for one program alone that go on to an installed program,
// because it is the same command: behind a shim, or as the interpreter of its script.
func (l *Lender) sameTool(loans uint32, start vocab.Start) (kept uint32) {
	forms := l.commandsBehind(start)
	for i := range l.loans {
		if loans&(1<<i) != 0 && slices.ContainsFunc(l.matches[i], func(r rule.Rule) bool { return slices.ContainsFunc(forms, r.MatchCommand) }) {
			kept |= 1 << i
		}
	}
	return kept
}

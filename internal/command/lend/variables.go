package lend

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/shell"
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

// versionManagers start a tool with "NAME exec TOOL ...".
const versionManagers = "asdf mise pyenv rbenv nodenv"

// sameTool returns those loans for one program alone that go on to an installed program,
// because it is the same command: behind a shim, or as the interpreter of its script.
func (l *Lender) sameTool(loans uint32, start vocab.Start) (kept uint32) {
	form := slices.Concat([]string{start.Path}, start.Args[1:])
	if len(form) > 1 && l.fixed(form[1]) && !l.matchesAny(loans, form) {
		form = form[1:]
	}
	if len(form) > 2 && form[1] == "exec" && shell.Listed(versionManagers, filepath.Base(form[0])) {
		form = form[2:]
	}
	for i := range l.loans {
		if l.matchesAny(loans&(1<<i), form) {
			kept |= 1 << i
		}
	}
	return kept
}

func (l *Lender) matchesAny(loans uint32, form []string) bool {
	name := filepath.Base(form[0])
	stem := strings.TrimSuffix(strings.TrimSuffix(name, filepath.Ext(name)), "-cli") // npm-cli.js
	for i := range l.loans {
		if loans&(1<<i) != 0 && slices.ContainsFunc(l.matches[i], func(r rule.Rule) bool {
			return r.MatchCommand(slices.Concat([]string{name}, form[1:])) || r.MatchCommand(slices.Concat([]string{stem}, form[1:]))
		}) {
			return true
		}
	}
	return false
}

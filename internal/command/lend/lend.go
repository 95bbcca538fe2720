// Package lend follows a line's loans from process to process. The supervisor asks
// it at each execve which badge the new program gets, and at each open what a badge
// is good for. A process that has lost its badge never gets one again, nor does
// anything that it starts.
package lend

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/roots"
)

// MaxLoans is how many loans a badge has room for.
const MaxLoans = 23

// A role is what a program does with the built-in loans that it holds.
type role uint8

const (
	stranger role = iota // it has none
	line                 // it runs the line, and so starts the borrowers
	carrier              // it only passes them on
	inline               // a shell with a command from a tool's settings
	tool                 // it reads and writes all but keys
	keeper               // it uses keys too
)

// A badge is a vocab.Badge taken apart.
type badge struct {
	loans uint32 // a bit for each
	role  role
	// narrow is set below git and inline shells, which start code of all kinds.
	// There only known helpers get the loans.
	narrow bool
	// rebasing is set below git rebase, which runs whatever its list says. Any command
	// can edit that.
	rebasing bool
}

const (
	roleShift   = MaxLoans
	narrowBit   = 1 << (roleShift + 3)
	rebasingBit = narrowBit << 1
)

func unpack(b vocab.Badge) badge {
	return badge{uint32(b) % (1 << MaxLoans), role(b >> roleShift % 8), b&narrowBit != 0, b&rebasingBit != 0}
}

func (b badge) pack() vocab.Badge {
	packed := vocab.Badge(b.loans) | vocab.Badge(b.role)<<roleShift
	if b.narrow {
		packed |= narrowBit
	}
	if b.rebasing {
		packed |= rebasingBit
	}
	return packed
}

// A Lender knows the loans of one line. It is safe for concurrent use.
type Lender struct {
	loans   []vocab.Loan
	matches [][]rule.Rule
	kinds   [vocab.LoanOwn + 1]uint32 // the loans of each
	roots   roots.Roots
	command vocab.Start
	env     map[string]string // the command's
}

// New returns the lender for a command. The paths of the loans are resolved.
func New(loans []vocab.Loan, r roots.Roots, command vocab.Start) *Lender {
	l := &Lender{loans: loans[:min(len(loans), MaxLoans)], roots: r, command: command, env: map[string]string{}}
	for i, loan := range l.loans {
		l.kinds[loan.Kind] |= 1 << i
		var rules []rule.Rule
		for _, text := range loan.Matches {
			parsed, _ := rule.Parse(text) // a bad one matches nothing
			rules = append(rules, parsed)
		}
		l.matches = append(l.matches, rules)
	}
	for _, entry := range command.Env {
		name, value, _ := strings.Cut(entry, "=")
		l.env[name] = value
	}
	return l
}

// First returns the badge of the command itself.
func (l *Lender) First() vocab.Badge {
	start := l.command
	start.File = paths.Real(absolute(start))
	if b := l.fromLine(start); b != (badge{}) || !isShell(start) {
		return b.pack()
	}
	return badge{role: line}.pack() // the gate has read its script
}

// Next returns the badge of a program that a process with a badge starts.
func (l *Lender) Next(from vocab.Badge, start vocab.Start) vocab.Badge {
	b := unpack(from)
	if b.role == line {
		return l.fromLine(start).pack()
	}
	return l.fromHolder(b, start).pack()
}

// HasCredential reports whether a badge has a loan.
func (l *Lender) HasCredential(b vocab.Badge) bool { return unpack(b).loans != 0 }

// Trusts reports whether a badge is one that no code of the project has.
func (l *Lender) Trusts(b vocab.Badge) bool { return unpack(b).role != stranger }

// Exceeds reports whether a badge has or can get something that another lacks.
func (l *Lender) Exceeds(b, other vocab.Badge) bool {
	return l.Trusts(b) || unpack(b).loans&^unpack(other).loans != 0
}

// Covers reports whether a path is lent to anyone.
func (l *Lender) Covers(path string) bool {
	return slices.ContainsFunc(l.loans, func(loan vocab.Loan) bool {
		return within(path, loan.Read) || within(path, loan.Keys) || within(path, loan.Write)
	})
}

// Reads reports whether a badge may read a path. Through a planted link only the
// user's own grants do, or a script could have a tool upload its own login.
func (l *Lender) Reads(b vocab.Badge, path string, planted bool) bool {
	return l.opens(unpack(b), path, planted, func(loan vocab.Loan) bool {
		return within(path, loan.Read) || within(path, loan.Keys) || within(path, loan.Write)
	})
}

// Writes is Reads for a change.
func (l *Lender) Writes(b vocab.Badge, path string, planted bool) bool {
	return l.opens(unpack(b), path, planted, func(loan vocab.Loan) bool { return within(path, loan.Write) })
}

func (l *Lender) opens(b badge, path string, planted bool, covers func(vocab.Loan) bool) bool {
	for i, loan := range l.loans {
		if b.loans&(1<<i) != 0 && covers(loan) &&
			(loan.Kind == vocab.LoanOwn || !planted && (b.role == keeper || b.role == tool && !within(path, loan.Keys))) {
			return true
		}
	}
	return false
}

func within(path string, list []string) bool {
	return slices.ContainsFunc(list, func(dir string) bool { return paths.Within(path, dir) })
}

func absolute(start vocab.Start) string {
	if filepath.IsAbs(start.Path) {
		return start.Path
	}
	return start.Dir + "/" + start.Path
}

// fixed reports whether no command can change what a path leads to.
func (l *Lender) fixed(path string) bool {
	found := new(paths.Resolver).Resolve(path)
	return filepath.IsAbs(path) && !slices.ContainsFunc(append(found.Links, found.Path), func(step string) bool {
		return l.roots.Zone(step) != roots.Outside || paths.Within(step, "/proc")
	})
}

// Package lend follows a line from process to process. The supervisor asks it at each
// execve which badge the new program gets: its kind, and its loans. At each call it asks
// what a badge is good for. No process has more than the one that started it.
package lend

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/registry"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/roots"
)

// MaxLoans is how many loans a badge has room for.
const MaxLoans = 20

// A role is what a program does for the line. All but strangers are installed programs.
type role uint8

const (
	stranger role = iota // it may run any code, and has no built-in loans
	line                 // it runs the line, and so starts the borrowers
	runner               // it starts commands of the line with words of its own, and has no loans
	carrier              // it only passes loans on
	inline               // a shell with a command from a tool's settings
	tool                 // it reads and writes all but keys
	keeper               // it uses keys too
)

// A badge is a vocab.Badge taken apart.
type badge struct {
	loans uint32 // a bit for each
	role  role
	kind  vocab.Kind
	// launch is the command of the line that it descends from, counted from 1.
	launch uint8
	// narrow is set below git and inline shells, which start code of all kinds.
	// There only known helpers get the loans.
	narrow bool
	// rebasing is set below git rebase, which runs whatever its list says. Any command
	// can edit that.
	rebasing bool
	// installing is set on a package manager that installs with a granted login, and redirected on
	// one whose settings could give a login away.
	installing, redirected bool
}

const (
	roleShift     = MaxLoans
	kindShift     = roleShift + 3
	launchShift   = kindShift + 2
	narrowBit     = 1 << (launchShift + 8)
	rebasingBit   = narrowBit << 1
	installingBit = narrowBit << 2
	redirectedBit = narrowBit << 3
)

func unpack(b vocab.Badge) badge {
	return badge{
		uint32(b % (1 << MaxLoans)), role(b >> roleShift % 8), vocab.Kind(b >> kindShift % 4), uint8(b >> launchShift),
		b&narrowBit != 0, b&rebasingBit != 0, b&installingBit != 0, b&redirectedBit != 0,
	}
}

func (b badge) pack() vocab.Badge {
	packed := vocab.Badge(b.loans) | vocab.Badge(b.role)<<roleShift | vocab.Badge(b.kind)<<kindShift | vocab.Badge(b.launch)<<launchShift
	for i, isSet := range [...]bool{b.narrow, b.rebasing, b.installing, b.redirected} {
		if isSet {
			packed |= narrowBit << i
		}
	}
	return packed
}

// Terms are what the gate has decided for a line.
type Terms struct {
	Launches vocab.Launches
	// Limited is set if what a process reaches goes by its kind.
	Limited bool
	Loans   []vocab.Loan // with resolved paths
	Roots   roots.Roots
	// Withheld names the variables that commands do not get, and RegistrySettings are those
	// of a project that the user has allowed.
	Withheld, RegistrySettings []string
}

// A Lender knows the launches and loans of one line. It is safe for concurrent use.
type Lender struct {
	launches vocab.Launches
	limited  bool
	loans    []vocab.Loan
	matches  [][]rule.Rule
	kinds    [vocab.LoanOwn + 1]uint32 // the loans of each
	registry uint32                    // the user's grants of registry logins
	check    registry.Check
	withheld []string
	roots    roots.Roots
	command  vocab.Start
	env      map[string]string // the command's
}

// New returns the lender for a command.
func New(t Terms, command vocab.Start) *Lender {
	l := &Lender{
		launches: t.Launches, limited: t.Limited, loans: t.Loans[:min(len(t.Loans), MaxLoans)], roots: t.Roots,
		command: command, env: map[string]string{}, withheld: t.Withheld,
		check: registry.Check{Roots: t.Roots, Env: command.Env, Allowed: t.RegistrySettings},
	}
	for i, loan := range l.loans {
		if l.kinds[loan.Kind] |= 1 << i; loan.IsRegistryLogin {
			l.registry |= 1 << i
		}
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

// First returns the badge of the command itself, and why it lacks a login, if it does.
func (l *Lender) First() (vocab.Badge, []vocab.Blocked) {
	start := l.command
	first := badge{role: line, kind: vocab.KindTool}.pack()
	if l.launches.IsText && isShell(start) {
		return first, nil
	}
	start.File = paths.Real(absolute(start))
	return l.Next(first, start)
}

// Next is First for a program that a process with a badge starts.
func (l *Lender) Next(packed vocab.Badge, start vocab.Start) (vocab.Badge, []vocab.Blocked) {
	from, next := unpack(packed), l.fromHolder
	if from.role == line || from.role == runner {
		next = l.fromLine
	}
	b, blocked := l.guardLogins(from, next(from, start), start)
	return b.pack(), blocked
}

// IsFinal reports whether all that a process with a badge starts has the same badge.
func (l *Lender) IsFinal(b vocab.Badge) bool { return !l.Trusts(b) && unpack(b).loans&l.registry == 0 }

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

// HasCredential reports whether a badge has a loan.
func (l *Lender) HasCredential(b vocab.Badge) bool { return unpack(b).loans != 0 }

// Trusts reports whether a badge is that of an installed program with a role on the line.
func (l *Lender) Trusts(b vocab.Badge) bool { return unpack(b).role != stranger }

// Exceeds reports whether a badge has or can get something that another lacks.
func (l *Lender) Exceeds(b, other vocab.Badge) bool {
	its, others := unpack(b), unpack(other)
	return l.Trusts(b) || its.loans&^others.loans != 0 || l.limited && (its.kind > others.kind || its.launch != others.launch)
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

// socketClients keep their logins behind a socket, as git's cache helper does, or read from a
// container engine.
const socketClients = "gh glab git git-credential-* secret-tool docker docker-compose podman podman-remote nerdctl"

// Connects reports whether a badge opens a lent socket to the program in a file.
func (l *Lender) Connects(packed vocab.Badge, socket string, program func() string) bool {
	b := unpack(packed)
	return b.role == tool && l.opens(b, socket, false, func(loan vocab.Loan) bool {
		return slices.Contains(loan.Sockets, socket) || within(socket, loan.Sockets)
	}) && shell.Listed(socketClients, filepath.Base(program()))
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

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
}

const (
	roleShift   = MaxLoans
	kindShift   = roleShift + 3
	launchShift = kindShift + 2
	narrowBit   = 1 << (launchShift + 8)
	rebasingBit = narrowBit << 1
)

func unpack(b vocab.Badge) badge {
	return badge{
		uint32(b % (1 << MaxLoans)), role(b >> roleShift % 8), vocab.Kind(b >> kindShift % 4), uint8(b >> launchShift),
		b&narrowBit != 0, b&rebasingBit != 0,
	}
}

func (b badge) pack() vocab.Badge {
	packed := vocab.Badge(b.loans) | vocab.Badge(b.role)<<roleShift | vocab.Badge(b.kind)<<kindShift | vocab.Badge(b.launch)<<launchShift
	if b.narrow {
		packed |= narrowBit
	}
	if b.rebasing {
		packed |= rebasingBit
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
}

// A Lender knows the launches and loans of one line. It is safe for concurrent use.
type Lender struct {
	launches vocab.Launches
	limited  bool
	loans    []vocab.Loan
	matches  [][]rule.Rule
	kinds    [vocab.LoanOwn + 1]uint32 // the loans of each
	roots    roots.Roots
	command  vocab.Start
	env      map[string]string // the command's
}

// New returns the lender for a command.
func New(t Terms, command vocab.Start) *Lender {
	l := &Lender{
		launches: t.Launches, limited: t.Limited, loans: t.Loans[:min(len(t.Loans), MaxLoans)], roots: t.Roots,
		command: command, env: map[string]string{},
	}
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
	first := badge{role: line, kind: vocab.KindTool}
	if l.launches.IsText && isShell(start) {
		return first.pack()
	}
	start.File = paths.Real(absolute(start))
	return l.fromLine(first, start).pack()
}

// Next returns the badge of a program that a process with a badge starts.
func (l *Lender) Next(from vocab.Badge, start vocab.Start) vocab.Badge {
	b := unpack(from)
	if b.role == line || b.role == runner {
		return l.fromLine(b, start).pack()
	}
	return l.fromHolder(b, start).pack()
}

// HasCredential reports whether a badge has a loan.
func (l *Lender) HasCredential(b vocab.Badge) bool { return unpack(b).loans != 0 }

// Trusts reports whether a badge is that of an installed program with a role on the line.
// Only their execve calls need judging: a stranger's children inherit its badge.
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

// fixed reports whether a path, and each link on the way, lies where no command can write.
func (l *Lender) fixed(path string) bool {
	found := new(paths.Resolver).Resolve(path)
	return filepath.IsAbs(path) && !slices.ContainsFunc(append(found.Links, found.Path), func(step string) bool {
		return l.roots.Zone(step) != roots.Outside || paths.Within(step, "/proc")
	})
}

package gate

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/lend"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
)

// grantees follows which grants a whole request can have. Where no supervisor lends
// them, files and variables reach every part. So each part must hold the grant, or be
// safe git, a read or neutral.
type grantees struct {
	offered  []offer
	settings []gitconfig.Entry // of signing
	claimed  []claim
	others   []grantFacts // the parts that are not neutral or filters
	gitIn    []string     // where safe git works
	doubted  bool         // a part matches a grant, and something may divert it

	variableFacts
}

// A claim is a grant that a part would have on a line of its own.
type claim struct {
	offer
	part  string
	forge bool
}

// claim finds the grants that a command would have on a line of its own.
func (s step) claim(use program.Use, cmd shell.Command, from origin) {
	if use.Builtin || from != system || cmd.Words[0].Unknown || s.part.denial != nil ||
		use.Class <= program.Reader && len(s.grants) == 0 || len(s.parts) > maxGranted {
		return
	}
	found := s.offers(use, cmd)
	if len(found) == 0 {
		return
	}
	s.offered, s.claims = append(s.offered, found...), s.claims+1
	if isAlone := func(o offer) bool { return o.kind == vocab.LoanAlone }; slices.ContainsFunc(found, isAlone) && s.isRedirected(use, cmd) {
		found = slices.DeleteFunc(found, isAlone)
	}
	if s.steered(use, cmd) || !s.installed(cmd) ||
		use.Name == "git" && !slices.Contains(shell.Values(cmd.Words), "clone") && lend.Rigged(s.policy.Roots, chdir(cmd.Scope, use.Dir).Dir(), true) {
		s.doubted = true
		return
	}
	s.active = true
	s.forge = shell.Listed("git gh glab", use.Name)
	for _, o := range found {
		s.held, s.claimed = append(s.held, o.Grant), append(s.claimed, claim{o, s.part.text, s.forge})
		s.part.holdsGrant = s.part.holdsGrant || givesCredentials(o.Grant) && (o.kind != vocab.LoanSigning || use.Name != "git")
		if o.kind != vocab.LoanSigning {
			s.part.grants = append(s.part.grants, o.Grant)
		}
	}
}

// steered reports whether an option, a wrapper or a variable may make a command run
// other code.
func (s step) steered(use program.Use, cmd shell.Command) bool {
	if use.Steered && slices.ContainsFunc(cmd.Words, program.NamesBranch) {
		words := slices.Clone(cmd.Words)
		for i := range words {
			if program.NamesBranch(words[i]) {
				words[i] = shell.Word{Value: "main"}
			}
		}
		use = program.Describe(words, cmd.Input)
	}
	return use.Steered || s.changed || slices.ContainsFunc(cmd.Scope.Exported(), lend.Diverts)
}

// noteMayRunAnything notes whether a command is other than safe git, a read or neutral, as far as
// its kinds do not tell.
func (s step) noteMayRunAnything(use program.Use, cmd shell.Command, from origin) {
	s.mayRunAnything = s.mayRunAnything || from != system || use.Class > program.Git || use.Busy && use.Class == program.Reader
	if use.Class != program.Git && use.Class != program.GitReader {
		return
	}
	for i, word := range cmd.Words[1:] {
		s.mayRunAnything = s.mayRunAnything || word.Vague() && !program.NamesBranch(word) && !shell.Listed("-m --message", cmd.Words[i].Value)
	}
	s.mayRunAnything, s.isGit = s.mayRunAnything || s.steered(use, cmd), true
	if dir := chdir(cmd.Scope, use.Dir).Dir(); len(s.gitIn) > maxGranted {
		s.mayRunAnything = true
	} else if !slices.Contains(s.gitIn, dir) {
		s.gitIn = append(s.gitIn, dir)
	}
}

// isSafe reports whether a part is safe git, a read or neutral.
func (c grantFacts) isSafe() bool {
	harmless := neutral.bit() | read.bit() | gitRead.bit() | git.bit() | readOutside.bit()
	if c.isGit {
		harmless |= routine.bit() // for a word from a substitution
	}
	return !c.mayRunAnything && c.noted&^harmless == 0
}

// maxGranted is how many parts may come before a command that gets a grant.
const maxGranted = 200

// installed reports whether no file that PATH offers for a command leads to a
// writable place.
func (j *judge) installed(cmd shell.Command) bool {
	value, _ := j.getenv("PATH")
	return !slices.ContainsFunc(filepath.SplitList(value), func(dir string) bool {
		path := filepath.Join(dir, cmd.Words[0].Value)
		_, err := os.Lstat(path)
		return err == nil && !j.unwritable(path)
	})
}

// addReading takes one reading of a part into account.
func (g *grantees) addReading(s step) {
	if s.active && (s.held != nil || !slices.ContainsFunc(g.others, func(c grantFacts) bool { return c.held == nil && c.isSafe() == s.isSafe() })) {
		g.others = append(g.others, *s.grantFacts)
	}
}

// holds reports whether one of the grants gives the same as another.
func holds(grants []config.Grant, b config.Grant) bool {
	return slices.ContainsFunc(grants, func(a config.Grant) bool {
		return slices.Equal(a.Read, b.Read) && slices.Equal(a.Write, b.Write) && slices.Equal(a.Env, b.Env) &&
			slices.Equal(a.Sockets, b.Sockets) && slices.Equal(a.Hosts, b.Hosts)
	})
}

// grant completes a verdict with the grants that apply, and with what a part has lost
// to its neighbours. A token is not given to a line that would print it.
func (j *judge) grant(v *Verdict) {
	rigged := len(j.claimed) > 0 && slices.ContainsFunc(j.gitIn, func(dir string) bool { return lend.Rigged(j.policy.Roots, dir, true) })
	onlySigning := false
	for _, c := range j.claimed {
		lacks := func(other grantFacts) bool { return !holds(other.held, c.Grant) }
		// git push && gh pr create is one piece of work, though each has a login of its own.
		disturbs := func(other grantFacts) bool {
			return lacks(other) && (rigged || !other.isSafe()) && (!other.forge || !c.forge)
		}
		got := c.Grant
		switch {
		case slices.ContainsFunc(j.others, disturbs), j.mayShow(c.Env):
			got = config.Grant{}
		case slices.ContainsFunc(j.others, lacks):
			got.Sockets, got.Hosts = nil, nil // a git hook could run anything through those
		}
		if got.Match != "" && !holds(v.Grants, got) {
			v.Grants = append(v.Grants, got)
		}
		if !holds([]config.Grant{got}, c.Grant) {
			if v.Lost = append(v.Lost, c.Grant); v.Withheld == "" || onlySigning && c.kind != vocab.LoanSigning {
				v.Withheld, onlySigning = c.part, c.kind == vocab.LoanSigning
			}
		}
	}
	v.Loans = j.loans(v.Grants)
}

// applyGrants drops the hidden reads and outside writes that a part's own grants cover.
func (p *part) applyGrants() {
	granted := func(b outOfBounds) bool {
		return slices.ContainsFunc(p.grants, func(grant config.Grant) bool {
			opened := grant.Read
			if b.write {
				opened = grant.Write
			}
			return slices.ContainsFunc(opened, func(dir string) bool { return paths.Within(b.path, paths.Real(dir)) })
		})
	}
	if p.outOfBounds = slices.DeleteFunc(p.outOfBounds, granted); p.closed != "" && granted(outOfBounds{path: p.closed, write: true}) {
		p.approvalUseless = nil
	}
}

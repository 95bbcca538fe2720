package gate

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/roots"
)

// A judge gathers the facts about one request, as package shell reads it.
type judge struct {
	*Gate
	ctx      Context
	atExec   bool
	resolver paths.Resolver
	stats    map[string]os.FileInfo
	visible  map[string][]string // entries of the project and home folders
	searched int                 // folder entries looked at for nested repositories
	followed int                 // steps along symlinks that the line creates

	scans, needsSeen, claims, remoteBytes int // what is bounded for one request

	needs     []Need
	named     vocab.Named
	sweeps    []vocab.Sweep
	worktrees []roots.Worktree
	parts     []*part
	byText    map[string]*part
	changes   []Change
	reach     Reach
	built     []string          // the files that earlier commands compile
	made      map[string]bool   // folders that earlier commands create
	sourced   []shell.Word      // the files that earlier commands read into the shell
	links     map[string]string // where the symlinks that they create lead
	// anything is set once a command may have created files that changes lacks.
	anything bool
	grantees
	launchFacts
	scopeFacts
	ownFacts
}

// A part is a simple command or a redirection. If it is read several times, as
// in a loop, the facts add up.
type part struct {
	text        string
	kinds, open kinds // open are those that no allow rule covers
	why         []reason

	scopes, inspects []*scoped // the second are reads from a container engine
	unscoped         kinds     // those of open that approving its scopes would leave
	isCleared        bool      // its scopes are approved

	denial                       *finding
	approvalUseless              *finding // why a yes would not make it work
	closed                       string   // the path that approvalUseless is about, if any
	denyRule, askRule, allowRule *config.Rule
	outOfBounds                  []outOfBounds
	hooks                        []vocab.Blocked // the git hooks that denial is about, or the keys that approvalUseless is
	removed                      map[string]bool // trees deleted at the top of the project or home

	subjects     []subject
	unrepeatable bool           // no rule can name it
	prefix       string         // a rule for it with any further arguments, if one is safe
	holdsGrant   bool           // one that new code would lose
	grants       []config.Grant // those that open the paths it names
	online       bool           // it is sure to need the network
	runsText     bool           // it runs code that another command may have printed
	unholdable   bool           // it is unknown, and would not work if it were held
	launched     []int          // its programs, as places in the list of launches
	inShell      bool           // the shell does some of it, or a program whose name is unknown
}

// A reason says why a part is of a kind.
type reason struct {
	kind kind
	text string
}

func (p *part) because(k kind) string {
	for _, r := range p.why {
		if r.kind == k {
			return r.text
		}
	}
	return columns[k].what
}

// A step is one reading of a part, at one depth of its wrappers.
type step struct {
	*judge
	part    *part
	covered bool // by an allow rule
	fed     bool // a wrapper supplies its arguments
	own     bool // a runner looks for it among the project's tools
	wrapped bool
	changed bool // a wrapper or variable changes what the command does
	// standalone is set for a path that is no operand, redirected if the shell opens it.
	standalone, redirected bool
	writer                 bool         // what it reads is only the source of a write
	makesFolder            bool         // what it writes is the copy of a folder
	outer                  []shell.Word // the command with its wrappers
	*grantFacts
}

// grantFacts is what one reading of a part means for grants.
type grantFacts struct {
	active          bool // it is neither neutral nor a filter
	held            []config.Grant
	forge           bool // it is git, gh or glab, and holds a grant
	noted           kinds
	hosts, sockets  []string // those that the user's grants open to it
	isGit           bool
	mayRunAnything  bool // it may run or read anything, whatever its kinds
	hidesLaterState bool
}

func (g *Gate) newJudge(ctx Context) *judge {
	j := &judge{Gate: g, ctx: ctx, reach: ReachNothing, named: vocab.Named{RunsNoScripts: true, ReadsOnlyProject: true}, byText: map[string]*part{}}
	if file, _ := j.getenv("BASH_ENV"); file != "" {
		j.reach = ReachRoots
	}
	return j
}

func (j *judge) begin(text string) step {
	p := j.byText[text]
	if p == nil {
		p = &part{text: text}
		j.byText[text], j.parts = p, append(j.parts, p)
	}
	return step{judge: j, part: p, grantFacts: &grantFacts{}}
}

// note records that the part is of a kind.
func (s step) note(k kind, why string) {
	p := s.part
	if p.kinds |= k.bit(); !s.covered {
		p.open, p.unscoped = p.open|k.bit(), p.unscoped|k.bit()
	}
	if why != "" && !slices.ContainsFunc(p.why, func(r reason) bool { return r.kind == k }) {
		p.why = append(p.why, reason{k, why})
	}
	s.named.ReadsOnlyProject = s.named.ReadsOnlyProject && k <= read
	if k != neutral && k != read && k != readOutside {
		s.reach = ReachRoots
	}
	s.active, s.noted = s.active || k > read, s.noted|k.bit()
	s.anything = s.anything || k == git || k == routine || k >= discard
}

func (s step) refuse(source Source, cause, hint string) {
	if s.part.denial == nil {
		s.part.denial = &finding{source, cause, hint}
	}
}

// matchRules records the first rule of each behavior that matches. Deny and ask
// rules match loosely.
func (s *step) matchRules(matches func(r rule.Rule, loosely bool) bool, mayAllow bool) {
	first := func(rules []parsedRule, loosely bool) *config.Rule {
		for i := range rules {
			if matches(rules[i].Rule, loosely) {
				return rules[i].origin
			}
		}
		return nil
	}
	p := s.part
	if p.denyRule == nil {
		p.denyRule = first(s.deny, true)
	}
	if p.askRule == nil && !s.atExec {
		p.askRule = first(s.ask, true)
	}
	if mayAllow && !s.covered && !s.atExec {
		if found := first(s.allow, false); found != nil {
			p.allowRule, s.covered = found, true
		}
	}
}

// Command implements shell.Observer.
func (j *judge) Command(cmd shell.Command) (hidesLaterState bool) {
	s := j.begin(cmd.Text)
	words := cmd.Written
	if words == nil {
		words = cmd.Words
	}
	if len(cmd.Assignments) > 0 {
		words = slices.Concat(cmd.Assignments, words)
	}
	s.part.remember(subject{words: words})
	ownReadings := j.ownReadings
	if s.command(cmd); j.ownReadings == ownReadings {
		j.afterChanges = j.anything || len(j.changes) > 0
	}
	j.addReading(s)
	return s.hidesLaterState
}

// Redirect implements shell.Observer.
func (j *judge) Redirect(redirect shell.Redirect) {
	if redirect.Direction == shell.Document {
		j.reach = min(j.reach, ReachTemporary)
		return
	}
	s := j.begin(redirect.Text)
	s.standalone, s.redirected = true, true
	s.note(neutral, "")
	access := [...]program.Access{
		shell.Input: program.Read, shell.Output: program.Write, shell.Append: program.Append, shell.Update: program.Modify,
	}[redirect.Direction]
	switch target := redirect.Target; {
	case shell.Listed("/dev/tcp/* /dev/udp/*", target.Value):
		s.note(unbound, "it opens a network connection")
	case target.Value != "":
		if access == program.Read && !target.Vague() {
			j.name(&j.named.Code, redirect.Dir, target.Value) // a program may open it again, as /dev/stdin
		}
		if s.path(program.Path{Word: target, Access: access}, redirect.Dir); target.Vague() {
			j.reach = ReachRoots
		}
	}
	j.addReading(s)
}

// ForkBomb implements shell.Observer.
func (j *judge) ForkBomb(text string) {
	s := j.begin(text)
	s.note(risky, "")
	s.refuse(SourceBuiltin, "it is a fork bomb: the function starts copies of itself without end", "give the recursion a condition that ends it")
}

// Finds implements shell.Observer.
func (j *judge) Finds(path string) bool {
	if _, err := os.Stat(path); err == nil || j.anything {
		return true
	}
	path = j.resolver.Resolve(path).Path
	return slices.ContainsFunc(j.changes, func(c Change) bool {
		return c.Act != ActDelete && (paths.Within(path, c.Path) || paths.Within(c.Path, path))
	})
}

// Getenv implements shell.Observer.
func (j *judge) Getenv(name string) (string, bool) {
	return j.getenv(name)
}

func (j *judge) getenv(name string) (string, bool) {
	for _, entry := range slices.Backward(j.ctx.Env) {
		if n := len(name); len(entry) > n && entry[n] == '=' && (entry[:n] == name || runtime.GOOS == "windows" && strings.EqualFold(entry[:n], name)) {
			return entry[n+1:], true
		}
	}
	return "", false
}

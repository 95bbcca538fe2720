package lend

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/readable"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/internal/policy/toolchain"
)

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

// guardLogins keeps registry logins from the scripts that a package manager installs, and from
// one that is redirected. b is the badge that the program would get otherwise.
func (l *Lender) guardLogins(from, b badge, start vocab.Start) (badge, []vocab.Blocked) {
	if l.kinds[vocab.LoanAlone]|l.registry == 0 {
		return b, nil
	}
	var form []string
	forms := l.commandsBehind(start)
	if at := slices.IndexFunc(forms, func(form []string) bool { return secret.IsPackageManager(form[0]) }); at >= 0 && l.roots.IsFixed(absolute(start)) {
		form = forms[at]
	}
	installs := form != nil && secret.Installs(form)
	if from.installing && !installs {
		b.loans &^= l.registry
	}
	b.installing = installs && b.loans&l.registry != 0
	if form == nil || !b.installing && (!l.Trusts(from.pack()) || l.sameTool(l.kinds[vocab.LoanAlone], start) == 0) {
		return b, nil
	}
	blocked := l.check.Redirects(form, start.Env, start.Dir, workFolder(start.Dir, program.Describe(shell.Words(form...), nil)))
	if runsFromStore(start) {
		blocked = append(blocked, vocab.Blocked{
			Act: "give your login to", Target: form[0], Reason: "Corepack runs it from a folder that any command can change",
			Hint: "if it needs the login, the user can run " + form[0] + " --version once in this project",
		})
	}
	if b.redirected = from.redirected || len(blocked) > 0; b.redirected {
		if b.loans &^= l.kinds[vocab.LoanAlone]; b.installing {
			b.loans &^= l.registry
		}
	}
	if !secret.UsesRegistry(form) {
		return b, nil
	}
	return b, blocked
}

// runsFromStore reports whether a program is Corepack, led away from the user's own versions.
// It loads the package manager into its own process.
func runsFromStore(start vocab.Start) bool {
	return strings.Contains(start.File, "/corepack/") && slices.ContainsFunc(start.Env, func(entry string) bool {
		dir, isHome := strings.CutPrefix(entry, "COREPACK_HOME=")
		return isHome && dir != toolchain.CorepackHome()
	})
}

// IsRedirected reports whether a badge is that of a package manager which is to have no login.
func (l *Lender) IsRedirected(b vocab.Badge) bool { return unpack(b).redirected }

// inspectorPort is where Node lets anyone run code in it, once it has had SIGUSR1.
const inspectorPort = 9229

// MayBind reports whether a badge may serve on a port. An install script can signal its npm.
func (l *Lender) MayBind(packed vocab.Badge, port uint16) bool {
	b := unpack(packed)
	return port != inspectorPort || b.role != tool && !b.installing
}

// Lacks returns the logins that an installer will miss, because code starts it or because it may
// itself be the project's code. The badge is asked for only if it matters.
func (l *Lender) Lacks(starter func() vocab.Badge, start vocab.Start) []vocab.Blocked {
	form, isModule := behindPython(slices.Concat([]string{filepath.Base(start.Args[0])}, start.Args[1:]))
	if !secret.Installs(form) {
		return nil
	}
	b := unpack(starter())
	switch launch := l.launchOf(b); {
	case isModule:
		return l.copiesFor(form[0], "python -m could load the project's code in its place")
	case b.role == stranger && launch.Kind == vocab.KindProject && !secret.Installs(launch.Words):
		return l.grantableLogins(b, form)
	case b.role == stranger: // new code, a hook or an install script, which are offered no grant
		return l.copiesFor(form[0], "a script started it")
	case paths.Exists(absolute(start)) && !l.roots.IsFixed(absolute(start)):
		return l.copiesFor(form[0], "any command can change "+start.Path)
	}
	return nil
}

// behindPython returns the tool that a command runs with python -m, or else the command.
func behindPython(form []string) (tool []string, isModule bool) {
	if !strings.HasPrefix(form[0], "py") {
		return form, false
	}
	if use := program.Describe(shell.Words(form...), nil); shell.Listed("python* pypy* py", use.Name) && len(use.Inner) == 1 {
		return shell.Values(use.Inner[0].Words), true
	}
	return form, false
}

// copiesFor returns a block for each file that a tool will read without its login.
func (l *Lender) copiesFor(tool, cause string) (blocked []vocab.Blocked) {
	for _, file := range readable.OwnSettings(l.roots, tool) {
		if !slices.ContainsFunc(l.loans, func(loan vocab.Loan) bool { return loan.Kind == vocab.LoanOwn && within(file, loan.Read) }) {
			blocked = append(blocked, vocab.Blocked{
				Act: "give " + tool + " the login in", Target: file, Want: vocab.Want{Kind: vocab.WantOriginal},
				Reason: cause + ", so it got a copy without the login",
				Hint:   "if it needs the login, run the installed " + tool + " directly, or the user can add a [[grant]] that has match and read",
			})
		}
	}
	return blocked
}

// grantableLogins returns the logins that an installer misses below the project's code with a badge.
func (l *Lender) grantableLogins(b badge, form []string) (blocked []vocab.Blocked) {
	add := func(login string) {
		blocked = append(blocked, vocab.Blocked{
			Act: "give " + form[0] + " the login in", Target: login, Want: vocab.Want{Kind: vocab.WantLogin, Target: login},
			Reason: "the project's code started it; a grant shows the login to that code, but to no install script",
			Hint:   "if it needs the login, run " + form[0] + " directly, or the command that starts it on a line of its own",
		})
	}
	for _, file := range readable.OwnSettings(l.roots, form[0]) {
		if !l.Reads(b.pack(), file, false) {
			add(file)
		}
	}
	grant, _ := secret.ForClient(form, l.withheld, l.roots.Project.Dir)
	for _, name := range grant.Env {
		if !l.MayKeep(b.pack(), name) {
			add(name)
		}
	}
	return blocked
}

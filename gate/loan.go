package gate

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/policy/readable"
	"github.com/guardrun/guardrun/internal/policy/registry"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/roots"
)

// Loan names files that a supervisor gives to one program of a request. It is for
// package sandbox.
type Loan = vocab.Loan

// An offer is a grant whose rule a command matches.
type offer struct {
	config.Grant
	kind    vocab.LoanKind
	engines []string // sockets of container engines
}

// offers returns the grants that a command's words match.
func (s step) offers(use program.Use, cmd shell.Command) (found []offer) {
	words := cmd.Words
	if use.Plain != nil {
		words = use.Plain
	}
	form := shell.Values(words)
	form[0] = filepath.Base(form[0])
	for _, grant := range s.builtInGrants(form[0]) {
		if parsed, err := rule.Parse(grant.Match); err == nil && parsed.MatchCommand(form) {
			found = append(found, offer{Grant: grant, kind: vocab.LoanLogin})
		}
	}
	if use.Name == "git" {
		s.noteSettings(shell.Values(cmd.Words))
	}
	gitDirs := func() []string {
		if dir := chdir(cmd.Scope, use.Dir).Dir(); dir != "" && dir != s.base.Project {
			return roots.Find(dir).GitDirs
		}
		return s.policy.Roots.Project.GitDirs
	}
	// Fetching on the side is no reason to give the whole line the keys.
	if use.Name == "git" && len(form) > 1 && s.fetchesOnDemand(form[1], gitDirs) {
		for _, grant := range s.builtInGrants("git") {
			if grant.Match == "Bash(git lfs *)" {
				grant.Match = "Bash(git " + form[1] + " *)"
				s.offered = append(s.offered, offer{Grant: grant, kind: vocab.LoanLogin})
			}
		}
	}
	for _, grant := range secret.Signing(form, gitDirs, s.settings) {
		found = append(found, offer{Grant: grant, kind: vocab.LoanSigning})
	}
	if grant := s.ownVariables(use, form); len(grant.Env) > 0 {
		found = append(found, offer{Grant: grant, kind: vocab.LoanAlone})
	}
	for _, own := range s.grants {
		if own.MatchCommand(form) || own.MatchCommand(shell.Values(cmd.Words)) {
			found = append(found, offer{Grant: own.grant, kind: vocab.LoanOwn})
		}
	}
	return found
}

// isRedirected reports whether a command is a package manager whose settings could give its
// login away, and notes those. A supervisor looks for itself, as the program starts.
func (s step) isRedirected(use program.Use, cmd shell.Command) bool {
	if !secret.IsPackageManager(use.Name) {
		return false
	}
	check := registry.Check{Roots: s.policy.Roots, Env: s.ctx.Env, Allowed: s.policy.Settings.RegistrySettings}
	words := slices.Concat([]string{use.Name}, shell.Values(cmd.Words[1:]))
	found := check.Redirects(words, shell.Values(cmd.Assignments), cmp.Or(chdir(cmd.Scope, use.Dir).Dir(), s.ctx.Dir))
	if len(s.named.Redirects) == 0 {
		s.named.Redirects = found
	}
	return len(found) > 0
}

// isRegistryLogin reports whether a loan gives nothing but the logins of package managers.
func (j *judge) isRegistryLogin(l Loan) bool {
	return len(l.Write) == 0 && !slices.ContainsFunc(l.Read, func(file string) bool { return !readable.IsRegistrySettings(j.policy.Roots, file) }) &&
		!slices.ContainsFunc(l.Env, func(name string) bool { return !secret.IsRegistryLogin(name, j.base.Project) })
}

// fetchesOnDemand reports whether a git command that works on local files may have to
// fetch them first: where git-lfs is in use, or in a partial clone.
func (j *judge) fetchesOnDemand(verb string, gitDirs func() []string) bool {
	const (
		checkOut    = "checkout switch restore reset merge rebase cherry-pick revert stash worktree"
		readObjects = `add am annotate apply archive backfill bisect blame cat-file checkout-index commit diff diff-index diff-tree format-patch grep
			log ls-tree merge-tree range-diff read-tree rev-list shortlog show sparse-checkout status whatchanged`
	)
	checksOut := shell.Listed(checkOut, verb)
	return (checksOut || shell.Listed(readObjects, verb)) && slices.ContainsFunc(gitDirs(), func(dir string) bool {
		return checksOut && j.isDir(filepath.Join(dir, "lfs")) || isPartialClone(dir)
	})
}

func isPartialClone(gitDir string) bool {
	settings, _ := gitconfig.Parse(smallfile.Text(filepath.Join(gitDir, "config")))
	return slices.ContainsFunc(settings, func(e gitconfig.Entry) bool {
		return e.Section == "remote" && e.Name == "promisor" || e.Key() == "extensions.partialclone"
	})
}

// noteSettings notes what git -c or git config says of signing, which no file does yet.
func (g *grantees) noteSettings(words []string) {
	for i, word := range words {
		key, value, joined := strings.Cut(word, "=")
		if !joined {
			value = "true"
			if i+1 < len(words) && words[max(i-1, 0)] != "-c" {
				value = words[i+1]
			}
		}
		if key = strings.ToLower(key); shell.Listed("gpg.format commit.gpgsign tag.gpgsign push.gpgsign include.path", key) {
			section, name, _ := strings.Cut(key, ".")
			g.settings = append(g.settings, gitconfig.Entry{Section: section, Name: name, Value: value})
		}
	}
}

// loans returns the files and variables of the offers, for a supervisor to give to the programs. It
// judges those again as they start. granted are the grants of the whole line.
func (j *judge) loans(granted []config.Grant) (list []Loan) {
	for _, o := range j.offered {
		env := j.lentVariables(o.Grant)
		if len(o.Read)+len(o.Write)+len(env)+len(o.engines) == 0 {
			continue
		}
		i := slices.IndexFunc(list, func(l Loan) bool {
			return l.Kind == o.kind && slices.Equal(l.Read, o.Read) && slices.Equal(l.Write, o.Write) && slices.Equal(l.Env, env) &&
				(o.engines == nil || slices.Equal(l.Sockets, o.engines))
		})
		if i < 0 {
			i, list = len(list), append(list, Loan{Kind: o.kind, Read: o.Read, Write: o.Write, Sockets: o.engines, Env: env, Vouched: !j.doubted})
			list[i].IsRegistryLogin = o.kind == vocab.LoanOwn && j.isRegistryLogin(list[i])
		}
		if o.kind == vocab.LoanLogin && list[i].Sockets == nil {
			list[i].Sockets = secret.LoginSockets(o.Read)
		}
		list[i].Vouched = list[i].Vouched && holds(granted, o.Grant)
		if !slices.Contains(list[i].Matches, o.Match) {
			list[i].Matches = append(list[i].Matches, o.Match)
		}
	}
	return list
}

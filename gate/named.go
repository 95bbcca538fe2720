package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/readable"
)

// maxNamed bounds each list of what a line names.
const maxNamed = 1000

// The subcommands of npm and its kin that fetch packages, and the others that use a registry.
const (
	installVerbs  = "install i ci add update up upgrade"
	registryVerbs = "view info show search ping whoami outdated dist-tag publish unpublish deprecate owner access"
)

// noteNamed notes what a command names, which it may then read in a private home.
func (s step) noteNamed(use program.Use, cmd shell.Command, from origin) {
	words, dir := shell.Values(cmd.Words), chdir(cmd.Scope, use.Dir).Dir()
	name := filepath.Base(words[0])
	if len(s.named.Programs) < maxNamed && !slices.Contains(s.named.Programs, name) {
		s.named.Programs = append(s.named.Programs, name)
		if files := readable.OwnSettings(s.policy.Roots, name); len(files) > 0 {
			s.offered = append(s.offered, offer{Grant: config.Grant{Match: "Bash(" + name + " *)", Read: files}, kind: vocab.LoanAlone})
		}
	}
	s.named.ReadsOnlyProject = s.named.ReadsOnlyProject && readsOnlyOperands(use, words)
	runsCode := from != system || !use.Known || use.Class == program.Routine || use.Class >= program.Risky && use.Class <= program.Unknown ||
		slices.ContainsFunc(use.Paths, func(p program.Path) bool { return p.Access == program.Run || p.Access == program.Module })
	var verb string
	if from == system && len(words) > 1 && shell.Listed("npm pnpm yarn", name) {
		verb = words[1]
	}
	installs := shell.Listed(installVerbs, verb)
	s.named.Installs = s.named.Installs || installs
	if runsCode && !shell.Listed(registryVerbs, verb) && (!installs || !slices.Contains(words, "--ignore-scripts")) {
		s.named.RunsNoScripts = false
	}
	if s.named.RunsNoScripts && verb != "" && len(readable.OwnSettings(s.policy.Roots, name)) > 0 && s.isRedirected(use, cmd) {
		s.named.RunsNoScripts = false
	}
	for _, p := range use.Paths {
		if p.Access == program.Source && !p.Vague() {
			s.name(&s.named.Sourced, dir, p.Value)
		}
	}
	if runsCode || name == "export" {
		s.name(&s.named.Code, dir, ".")
		for _, word := range slices.Concat(cmd.Assignments, cmd.Words) {
			if word.Vague() {
				continue
			}
			// A path may follow an option, as in -I../include, --data=../x and PATH=/a:/b.
			s.name(&s.named.Code, dir, word.Value)
			if len(word.Value) > 2 && word.Value[0] == '-' && word.Value[1] != '-' {
				s.name(&s.named.Code, dir, word.Value[2:])
			} else if _, value, _ := strings.Cut(word.Value, "="); !strings.ContainsAny(word.Value, " \n") {
				for _, path := range filepath.SplitList(value) {
					s.name(&s.named.Code, dir, path)
				}
			}
		}
		return
	}
	if use.Class > program.Reader {
		s.name(&s.named.Tools, dir, ".")
	}
	for _, p := range use.Paths {
		if p.Access != program.List && p.Access <= program.Source && !p.Vague() {
			s.name(&s.named.Tools, dir, p.Value)
		}
		for _, source := range p.Sources {
			s.name(&s.named.Tools, dir, source.Value)
		}
	}
}

// readsOnlyOperands reports whether a command reads no settings, and no file but those
// that the gate has located.
func readsOnlyOperands(use program.Use, words []string) bool {
	followsLinks := func(word string) bool {
		return strings.HasPrefix(word, "--der") || strings.HasPrefix(word, "-") && strings.Contains(word, "R")
	}
	return shell.Listed("true false : echo printf pwd cd test cat head tail ls wc sed nl sort uniq cut tr grep find stat", use.Name) &&
		!slices.ContainsFunc(words, followsLinks) && !slices.ContainsFunc(use.Paths, func(p program.Path) bool { return p.Unknown })
}

// name adds a word to a list, if it may be a path outside the project. In the project
// only a link leads out, which a tool may follow.
func (j *judge) name(list *[]string, dir, word string) {
	const longest = 4096
	path := shell.Abs(dir, word)
	if word == "" || path == "" || len(path) > longest || len(*list) == maxNamed || slices.Contains(*list, path) {
		return
	}
	if list == &j.named.Tools && !paths.Within(j.resolver.Resolve(path).Path, j.base.Project) || !paths.Within(filepath.Clean(path), j.base.Project) {
		*list = append(*list, path)
	}
}

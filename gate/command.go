package gate

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/rule"
)

// command judges a command, and those that it starts.
func (s step) command(cmd shell.Command) {
	use, from := s.describe(cmd)
	if s.outer == nil {
		s.outer = cmd.Words
	}
	noted, offered, outer := s.noted, len(s.offered), s.inner
	s.noted, s.inner = 0, nil
	steering := cmd.Scope.Steered(s.fixed, "")
	if len(s.deny)+len(s.ask)+len(s.allow) > 0 {
		var allowing [][]string
		if !s.changed {
			allowing = allowForms(use, cmd, from, steering)
		}
		s.matchForms(forms(use, cmd.Words, cmd.Written, cmd.Assignments), allowing)
	}
	if !s.wrapped && steering == "" {
		s.part.prefix = prefixRule(use, cmd)
	}
	if steering != "" && !use.Builtin {
		// A scratch home is how tests are kept apart, and the project's code runs anyway.
		if use.Class != program.Routine || cmd.Scope.Steered(s.fixed, "HOME XDG_*") != "" {
			s.note(unknown, "it runs with "+steering+" changed, which changes what runs")
		}
		s.changed = true
		if !slices.ContainsFunc(cmd.Assignments, func(w shell.Word) bool { return strings.HasPrefix(w.Value, steering+"=") }) {
			s.part.unrepeatable = true
		}
	}
	s.note(neutral, "")
	act := s.scopeOf(use, cmd, from)
	if act != nil && s.sendsHidden(use.Aim.Sends, cmd.Scope.Dir()) {
		act = nil
	}
	s.classify(use, cmd, from, act)
	if !s.fed && s.claims <= maxGranted {
		s.claim(use, cmd, from)
	}
	s.noteMayRunAnything(use, cmd, from)
	s.worktree(use, cmd.Scope)
	s.apply(use, cmd.Scope)
	s.noteVariables(use, cmd)
	s.noteNamed(use, cmd, from)
	s.noteAftermath(use, from)
	s.noteMigration(use, cmd)
	s.noteOwnCall(use, cmd)

	launch := s.launch(use, cmd, from, s.noted, s.offered[offered:])
	s.noted |= noted

	if use.Foreign != nil {
		use.Inner = use.Foreign(cmd.Scope)
	}
	for _, inner := range use.Inner {
		next, scope := s, chdir(cmd.Scope, slices.Concat(use.Dir, inner.Dir))
		next.changed = s.changed || !inner.Same && !inner.Fed || from != system
		next.wrapped, next.fed = true, s.fed || inner.Fed
		next.own = inner.Own || inner.Local && s.hasLocal(inner.Words[0], scope.Dir())
		for _, assignment := range inner.Env {
			scope = scope.Setenv(assignment)
		}
		scope.Nested(inner.Words, func() {
			wrapped := shell.Command{Words: inner.Words, Input: cmd.Input, Substituted: cmd.Substituted, Scope: scope}
			if skipped := len(cmd.Words) - len(inner.Words); inner.Same && skipped > 0 && skipped < len(cmd.Written) &&
				slices.Equal(cmd.Words[:skipped], cmd.Written[:skipped]) {
				wrapped.Written = cmd.Written[skipped:]
			}
			next.command(wrapped)
		})
	}
	for _, script := range use.Scripts {
		chdir(cmd.Scope, use.Dir).Read(script.Shell, script.Text, script.Args)
	}
	s.addLaunch(launch, use, cmd, outer)
	if act != nil {
		act.launch = s.placeOf(launch)
	}
}

func chdir(scope shell.Scope, dirs []shell.Word) shell.Scope {
	for _, dir := range dirs {
		scope = scope.Chdir(dir)
	}
	return scope
}

func (s step) classify(use program.Use, cmd shell.Command, from origin, act *scoped) {
	inspects := act != nil && act.Scope.Kind == vocab.ActInspect
	for _, note := range use.Notes {
		switch class := note.Class; {
		case class == program.Irreversible && inspects:
			s.noteScoped(routine, "it only reads from a container engine", act)
		case class == program.Irreversible && act != nil:
			s.noteScoped(risky, note.Why, act)
		case class < use.Class && class <= program.Routine:
		case class == program.Reader && slices.ContainsFunc(use.Paths, changes):
		case (class == program.Git || class == program.GitReader) && (cmd.Substituted || slices.ContainsFunc(cmd.Words, shell.Word.Vague)):
			s.note(routine, "it is git with words that are known only at run time")
		default:
			s.note([...]kind{
				program.ByPaths: neutral, program.Neutral: neutral, program.Reader: read, program.GitReader: gitRead,
				program.Git: git, program.Routine: routine, program.Discards: discard, program.Download: download,
				program.Risky: risky, program.Irreversible: risky, program.Unknown: unknown, program.Request: unbound,
			}[class], note.Why)
		}
	}
	if inspects {
		s.lendEngine(use, cmd)
	} else {
		for _, need := range use.Needs {
			s.need(need, cmd)
		}
	}
	s.noteSweeps(use, cmd.Scope)
	for _, target := range use.Signals {
		s.signal(target, cmd.Scope.Dir())
	}
	for _, text := range use.Elsewhere {
		s.readRemote(text)
	}
	s.noteUselessApproval(use)
	s.noteSealedSettings(use, cmd.Scope)
	s.part.online = s.part.online || use.Online
	s.part.runsText = s.part.runsText || use.RunsInput || hasUnknownScript(use)
	switch from {
	case project:
		s.note(routine, "it runs a program of the project")
		if path := shell.Abs(cmd.Scope.Dir(), cmd.Words[0].Value); path != "" && strings.Contains(cmd.Words[0].Value, "/") && !use.Known {
			s.noteScript(s.resolver.Resolve(path).Path, "")
		}
	case stray:
		s.note(unknown, "its program lies in a writable place outside the project")
	case system, shadowed:
	}
	if use.Busy || from != system {
		s.reach = ReachRoots
	}
	if use.Spills {
		s.reach = min(s.reach, ReachTemporary)
	}
	s.active = s.active || from != system || use.Busy && use.Class == program.Reader
}

// apply judges a program's denial and its paths.
func (s step) apply(use program.Use, scope shell.Scope) {
	if use.Denial != "" {
		s.refuse(SourceBuiltin, use.Denial, use.Hint)
	}
	dir := chdir(scope, use.Dir).Dir()
	s.writer = slices.ContainsFunc(use.Paths, changes)
	for _, p := range use.Paths {
		s.path(p, dir)
	}
}

// changes reports whether a use of a path changes a file.
func changes(p program.Path) bool {
	return p.Access >= program.Make && (p.Access >= program.Delete || !isStream(p.Value))
}

// forms returns the spellings of a command that deny and ask rules look at.
func forms(use program.Use, words, written, assignments []shell.Word) [][]string {
	var list [][]string
	for _, form := range [][]shell.Word{words, written, use.Plain} {
		if len(form) == 0 {
			continue
		}
		values := shell.Values(form)
		if list = append(list, values); values[0] != use.Name {
			list = append(list, slices.Concat([]string{use.Name}, values[1:]))
		}
		if len(assignments) > 0 {
			list = append(list, slices.Concat(shell.Values(assignments), values))
		}
	}
	return list
}

// allowForms returns the spellings that an allow rule may match. Only a
// wildcard matches a word that is unknown, or a steering variable that is set
// elsewhere on the line.
func allowForms(use program.Use, cmd shell.Command, from origin, steering string) [][]string {
	marked := func(words []shell.Word) []string {
		values := shell.Values(words)
		for i := range words {
			if words[i].Unknown {
				values[i] += "\x00"
			}
		}
		return values
	}
	prefix := marked(cmd.Assignments)
	if steering != "" && !slices.ContainsFunc(prefix, func(word string) bool { return strings.HasPrefix(word, steering+"=") }) {
		prefix = append([]string{steering + "=\x00"}, prefix...)
	}
	var list [][]string
	for _, form := range [][]shell.Word{cmd.Words, cmd.Written} {
		if len(form) == 0 {
			continue
		}
		values := marked(form)
		if len(prefix) > 0 {
			list = append(list, slices.Concat(prefix, values))
		}
		if steering != "" {
			continue
		}
		if list = append(list, values); from == system && strings.Contains(values[0], "/") && !form[0].Unknown {
			list = append(list, slices.Concat([]string{use.Name}, values[1:]))
		}
	}
	return list
}

func (s *step) matchForms(denying, allowing [][]string) {
	s.matchRules(func(r rule.Rule, loosely bool) bool {
		if loosely {
			return slices.ContainsFunc(denying, r.MatchJoined)
		}
		return slices.ContainsFunc(allowing, r.MatchCommand)
	}, len(allowing) > 0)
}

package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/policy/rule"
)

// Launches tell a supervisor the kind of each process of a request. They are for package
// sandbox.
type Launches = vocab.Launches

const (
	// A command is known by its first maxLaunchWords words, and after maxLaunches of
	// them by its name.
	maxLaunchWords, maxLaunches = 32, 200
	// packageManagers run the code that they fetch in other processes than their own.
	packageManagers = "npm pnpm yarn bun pip pip3 pipx uv poetry pdm pipenv conda mamba micromamba cargo go gem"
	// newFor is how long a script that git does not track counts as just written.
	newFor = 24 * time.Hour
)

// launchFacts gathers the launches of a request.
type launchFacts struct {
	launches []vocab.Launch
	launchAt map[string]int // by their words
	// inner is the launch of the lowest kind since the current command began, if any.
	inner *vocab.Launch
	// These are set if the shell itself runs the project's code, or new code.
	sourcesProject, sourcesNew bool
	// hasOpaqueRunner is set if a program runs commands of the line, and a supervisor takes
	// them all for that program.
	hasOpaqueRunner bool
	copies          gitfile.Copies
}

// launch returns what a command is before those that it starts are read. noted are the
// kinds of the command itself, and offers its grants.
func (s step) launch(use program.Use, cmd shell.Command, from origin, noted kinds, offers []offer) vocab.Launch {
	l := vocab.Launch{Kind: vocab.KindProject, Allowed: s.covered, Installs: shell.Listed(packageManagers, use.Name)}
	for _, word := range cmd.Words {
		if l.More = word.Unknown || len(l.Words) == maxLaunchWords; l.More {
			break
		}
		l.Words = append(l.Words, word.Value)
	}
	if l.More = l.More || s.fed; len(l.Words) > 0 {
		l.Words[0] = filepath.Base(l.Words[0])
	}
	runsFile := slices.ContainsFunc(use.Paths, func(p program.Path) bool { return p.Access >= program.Run && p.Access <= program.Source })
	hasLogin := slices.ContainsFunc(offers, func(o offer) bool { return o.kind == vocab.LoanLogin })
	isClient := use.Online || use.Local || use.Name == "git" || l.Installs && use.Class == program.Irreversible || hasLogin
	switch {
	case noted&unknown.bit() != 0 && l.Allowed:
		l.Unlimited = hasLogin // its own server may be anywhere
	case noted&unknown.bit() != 0:
		l.Kind = vocab.KindNew
	case use.Builtin && (!runsFile || noted&routine.bit() == 0):
		l.Kind = vocab.KindTool
	case from != system || runsFile:
	case isClient || use.Class < program.Routine || use.Class == program.Discards:
		l.Kind, l.Wraps = vocab.KindTool, use.Class <= program.Reader && len(use.Inner)+len(use.Scripts) > 0
	}
	l.Submits = use.Submits && !l.Allowed
	s.openServices(use, cmd)
	if s.reverses() && l.Kind > vocab.KindNew {
		if use.Name == "git" {
			use.Prefix = 2 // its hooks do not depend on its further arguments
		}
		l.Rule = prefixRule(use, shell.Command{Words: cmd.Words})
	}
	return l
}

// openServices notes the hosts and sockets of the user's grants for a command.
func (s step) openServices(use program.Use, cmd shell.Command) {
	for _, own := range s.grants {
		if len(own.grant.Hosts)+len(own.grant.Sockets) > 0 && slices.ContainsFunc(forms(use, cmd.Words, nil, nil), own.MatchCommand) {
			s.hosts, s.sockets = slices.Concat(s.hosts, own.grant.Hosts), slices.Concat(s.sockets, own.grant.Sockets)
		}
	}
}

// addLaunch completes a launch, once the commands that it starts have been read. outer is
// what inner was before it.
func (s step) addLaunch(l vocab.Launch, use program.Use, cmd shell.Command, outer *vocab.Launch) {
	// A wrapper is as good as what it starts, unless the supervisor can tell them apart.
	if inner := s.inner; inner != nil && (!l.Wraps || hasUnknownScript(use)) {
		l.Submits = l.Submits || inner.Submits
		if l.Kind = min(l.Kind, inner.Kind); l.Rule == "" && l.Kind > vocab.KindNew && len(use.Scripts) == 0 {
			l.Rule = inner.Rule
		}
	}
	// A rule for a test or a build only spares a question. One for a deployment consents to
	// what that does elsewhere. A known tool needs no more, and its hooks get no more.
	l.Unlimited = l.Unlimited || l.Allowed && l.Kind < vocab.KindTool && s.part.kinds&(risky.bit()|unbound.bit()) != 0
	if l.Rule == "" && s.reverses() && !s.fed && !shell.Join(cmd.Words).Unknown {
		l.Rule = rule.ForCommand(shell.Values(cmd.Words))
	}
	l.Hosts, l.Sockets = s.hosts, s.sockets
	for _, other := range []*vocab.Launch{outer, &l} {
		if other != nil && !other.Unlimited && (s.inner == nil || other.Kind < s.inner.Kind || other.Kind == s.inner.Kind && other.Submits) {
			s.inner = other
		}
	}
	s.part.inShell = s.part.inShell || len(l.Words) == 0 || use.Builtin && len(use.Inner) == 0
	s.hasOpaqueRunner = s.hasOpaqueRunner || len(use.Scripts) > 0 && !l.Wraps
	switch {
	case use.Builtin && len(use.Inner) == 0 && !l.Unlimited:
		s.sourcesProject, s.sourcesNew = s.sourcesProject || l.Kind == vocab.KindProject, s.sourcesNew || l.Kind == vocab.KindNew
	case len(l.Words) == 0:
	case !use.Builtin || use.Name == "kill":
		if at := s.listLaunch(l); !slices.Contains(s.part.launched, at) {
			s.part.launched = append(s.part.launched, at)
		}
	}
}

func hasUnknownScript(use program.Use) bool {
	return slices.ContainsFunc(use.Scripts, func(script program.Script) bool { return script.Text.Unknown })
}

// listLaunch keeps the least of what commands with the same words get, and returns its place.
func (f *launchFacts) listLaunch(l vocab.Launch) int {
	if len(f.launches) >= maxLaunches {
		l.Words, l.More, l.Rule = l.Words[:1], true, ""
	}
	key := strings.Join(l.Words, "\x00")
	if l.More {
		key += "\x00\x00"
	}
	i, listed := f.launchAt[key]
	if !listed {
		if f.launchAt == nil {
			f.launchAt = map[string]int{}
		}
		f.launchAt[key], f.launches = len(f.launches), append(f.launches, l)
		return len(f.launches) - 1
	}
	known := &f.launches[i]
	known.Kind, known.Wraps, known.Submits = min(known.Kind, l.Kind), known.Wraps && l.Wraps, known.Submits || l.Submits
	known.Allowed, known.Unlimited = known.Allowed && l.Allowed, known.Unlimited && l.Unlimited
	if !slices.Equal(known.Hosts, l.Hosts) || !slices.Equal(known.Sockets, l.Sockets) {
		known.Hosts, known.Sockets = nil, nil
	}
	return i
}

// allLaunches returns the launches of the request. New code in the shell itself can steer
// whatever that starts, so all of it is then new code.
func (j *judge) allLaunches() Launches {
	all := Launches{List: j.launches, Shell: vocab.KindTool, Unseen: vocab.KindProject}
	if j.sourcesProject {
		all.Shell = vocab.KindProject
	}
	if slices.ContainsFunc(j.parts, func(p *part) bool { return p.open&unknown.bit() != 0 }) {
		all.Unseen = vocab.KindNew
	}
	if j.sourcesNew {
		all.Shell = vocab.KindNew
		for i := range all.List {
			all.List[i].Kind, all.List[i].Allowed, all.List[i].Unlimited = vocab.KindNew, false, false
		}
	}
	return all
}

// noteScript notes that a command runs a file of the project, which in reversible mode is
// new code if it was just written.
func (s step) noteScript(path, what string) {
	if s.note(routine, what); s.reverses() && !s.atExec && s.isJustWritten(path) {
		s.note(unknown, "it runs "+path+", which is new and which git does not track")
	}
}

// isJustWritten goes by git and by the file's time, since an agent's own tools write files
// where guardrun may not see it. What a build makes is the project's code.
func (j *judge) isJustWritten(path string) bool {
	info, err := os.Stat(path)
	switch {
	case slices.Contains(j.built, path):
		return false
	case slices.ContainsFunc(j.changes, func(c Change) bool { return c.Act == ActWrite && paths.Within(path, c.Path) }):
		return !j.copies.Tracks(path)
	case err != nil:
		return slices.ContainsFunc(j.parts, func(p *part) bool { return p.open&unknown.bit() != 0 })
	}
	return time.Since(info.ModTime()) < newFor && !isCompiled(path, info) && !j.copies.Ignores(path, info.IsDir()) && !j.copies.Tracks(path)
}

func isCompiled(path string, info os.FileInfo) bool {
	if !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var start [4]byte
	_, _ = file.Read(start[:])
	return string(start[:]) == "\x7fELF"
}

package gate

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// outOfBounds is a write outside the roots or a hidden read, which a grant may lift.
type outOfBounds struct {
	finding
	path  string
	write bool
	want  vocab.Want // what would lift it, if that is known
}

const (
	maxChanges = 1000
	maxBarred  = 100
)

// path judges one use of a file.
func (s step) path(p program.Path, dir string) {
	if s.atExec && !changes(p) && (p.Access != program.Read || len(s.deny) == 0) {
		return
	}
	if isStream(p.Value) && p.Access < program.Delete && !p.Vague() && !p.Entry {
		switch {
		case p.Access == program.Run || p.Access == program.Source:
			s.note(unknown, "it runs text that is known only at run time")
		case !strings.HasPrefix(p.Value, "/proc/") || strings.HasPrefix(p.Value, "/proc/self/fd/"):
		case p.Access >= program.Work:
			s.reach = min(s.reach, ReachTemporary)
		default:
			s.mayRunAnything = true
			s.note(readOutside, "")
		}
		return
	}
	if p.Access == program.Mention && (p.Unknown || len(p.Value) > 255 || p.Value == "" || p.Value[0] == '-') {
		return
	}
	if p.Access == program.Module {
		p = s.module(p, dir)
	}
	at, located := place{}, false
	if !p.Vague() {
		at, located = s.locate(p, dir)
	}
	switch {
	case !located:
		s.unlocated(p)
	case p.Sources != nil:
		s.into(p, dir)
	case p.Access == program.Discard:
		if s.lstat(at.path) != nil {
			s.note(discard, "")
		}
	case p.Access < program.Work:
		s.read(p, at)
	default:
		s.write(p, at)
	}
}

// module turns a Python module into the project's file or folder of that name.
func (s step) module(p program.Path, dir string) program.Path {
	for _, name := range []string{p.Value + ".py", p.Value, "src/" + p.Value} {
		if path := shell.Abs(dir, name); path != "" && (s.lstat(path) != nil || slices.ContainsFunc(s.changes, func(c Change) bool { return paths.Within(c.Path, path) })) {
			return program.Path{Word: p.With(name), Access: program.Run}
		}
	}
	return program.Path{Word: shell.Word{Value: p.Value, Unknown: true}, Access: program.Run}
}

func (s step) unlocated(p program.Path) {
	s.part.unrepeatable = s.part.unrepeatable || s.standalone || !p.Unknown
	switch {
	case p.Access == program.Mention:
	case p.Access <= program.Read:
		s.mayRunAnything = true
		s.note(readOutside, "it reads a path that is known only at run time")
	case p.Access <= program.Source:
		s.note(unknown, "it runs code that guardrun cannot find in the project")
		s.hidesLaterState = s.hidesLaterState || p.Access == program.Source
	case p.Access == program.Work && p.Value == ".":
		s.note(routine, "it works in a folder that is known only at run time")
	default:
		s.note(s.anywhere(), "it "+verb(p)+"s a path that is known only at run time")
		s.record(p, Change{Path: p.Value, Unknown: true})
	}
}

// into judges a target that may be a folder to put the sources in.
func (s step) into(p program.Path, dir string) {
	sources := p.Sources
	p.Sources = nil
	put := func(target program.Path, source shell.Word) {
		from, _ := s.locate(program.Path{Word: source}, dir)
		s.makesFolder = !p.Link && s.isDir(from.path)
		if s.path(target, dir); p.Link && !source.Unknown && !target.Unknown {
			s.link(target, source.Value, dir)
		}
	}
	folder, _ := s.locate(program.Path{Word: p.Word, Entry: p.Exact}, dir)
	if len(sources) == 1 && !strings.HasSuffix(p.Value, "/") && (p.Exact && !p.Link || !s.isDir(folder.path) && !s.made[folder.path]) {
		put(p, sources[0])
		return
	}
	for _, source := range sources {
		name := path.Base(filepath.ToSlash(source.Value))
		if name == ".." {
			name = "."
		}
		inside := p
		inside.Word = shell.Word{Value: p.Value + "/" + name, Unknown: p.Unknown || source.Unknown}
		inside.Sample = inside.Unknown
		put(inside, source)
	}
}

func (s *step) matchPath(access rule.Access, at place) {
	if len(s.deny)+len(s.ask)+len(s.allow) == 0 {
		return
	}
	isDir, base := s.isDir(at.path), s.files.BaseOf(at.path)
	s.matchRules(func(r rule.Rule, loosely bool) bool {
		return r.MatchPath(access, at.path, isDir, base) || loosely && at.written != at.path && r.MatchPath(access, at.written, isDir, s.files.BaseOf(at.written))
	}, true)
}

func (s step) read(p program.Path, at place) {
	if p.Access == program.Mention && !s.files.Near(at.path).IsHidden(at.path) && (len(s.deny)+len(s.ask) == 0 || s.lstat(at.path) == nil || s.isDir(at.path)) {
		return
	}
	// A rule for reading a file says nothing about running it.
	if covered := s.covered; p.Access != program.List || s.isDir(at.path) {
		if s.matchPath(rule.Read, at); p.Access > program.Read {
			s.covered = covered
		}
	}
	if hidden := s.hidden(p, at); hidden != "" {
		s.bar(outOfBounds{path: hidden, finding: finding{
			SourceRoots, "it would read " + hidden + ", which is hidden from commands",
			"leave it to the tool that needs it; a person can give a tool access with a [[grant]] in the settings",
		}})
	}
	if s.standalone {
		s.part.remember(subject{access: rule.Read, path: at.path})
	}
	switch {
	case p.Access == program.Mention:
	case p.Access > program.Read:
		s.run(p, at)
	case at.zone == roots.Device, at.zone == roots.Temporary && (s.redirected || s.writer), at.inProject() && s.writer:
	case !at.inProject():
		s.mayRunAnything = s.mayRunAnything || p.Tree || p.Unknown || paths.Within(at.path, "/proc")
		s.note(readOutside, "it reads "+at.path+", which is outside the project")
	case s.part.kinds&(gitRead.bit()|git.bit()) == 0:
		s.active = true
		s.note(read, "")
	}
}

func (s step) run(p program.Path, at place) {
	sealed, _ := s.files.Near(at.path).Seals(at.path)
	switch {
	case at.inProject() && !p.Unknown:
		s.note(routine, "it runs a script of the project")
	case p.Access != program.Source || !s.isStartup(at.written) || !s.unwritable(at.written):
		s.note(unknown, "it runs "+at.path+", which is not the project's")
	case s.policy.Roots.Allows(at.path) && sealed.Kind < protected.Own:
		s.note(routine, "it reads a start-up file that a command could have written")
		return
	default:
		s.reach = min(s.reach, ReachTemporary)
		return
	}
	s.hidesLaterState = s.hidesLaterState || p.Access == program.Source
}

// hidden returns the hidden path that a read would reach, or "". A wide search
// is not after secrets, and is let through if the sandbox will keep them from it.
// So is a search of the whole project, or no project with a secret could be searched.
func (s step) hidden(p program.Path, at place) string {
	guarded := s.files.Near(at.path)
	switch {
	case p.Access == program.List && !s.isDir(at.path):
		return ""
	case guarded.IsHidden(at.path):
		return at.path
	case p.Access == program.Read && !at.inProject() && s.lstat(at.path) == nil:
		// The answer must not tell whether a credential exists.
		if slices.ContainsFunc(s.secrets(), func(secret string) bool { return paths.Within(at.written, secret) }) ||
			filepath.Base(filepath.Dir(at.path)) == ".ssh" && strings.HasPrefix(filepath.Base(at.path), "id_") && filepath.Ext(at.path) == "" {
			return at.path
		}
	case p.Access == program.Read && p.Tree && at.path != s.files.BaseOf(at.path).Project:
		for _, hidden := range guarded.Hidden {
			unconfined := s.standalone || s.policy.Roots.Allows(hidden)
			if paths.Within(hidden, at.path) && (unconfined || filepath.Dir(hidden) == at.path && !s.holdsHome(at.path)) {
				return hidden
			}
		}
	}
	return ""
}

func (g *Gate) holdsHome(dir string) bool {
	return slices.ContainsFunc(g.policy.Roots.Homes, func(home string) bool { return paths.WithinFold(home, dir) })
}

func (s step) bar(b outOfBounds) {
	p := s.part
	if len(p.outOfBounds) == maxBarred {
		p.outOfBounds[0].path = "" // no grant lifts it
	} else if !s.atExec {
		p.outOfBounds = append(p.outOfBounds, b)
	}
}

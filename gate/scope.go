package gate

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/destination"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/rule"
)

// ActScope is a kind of act with its destination. It is for guardrun's own use.
type ActScope = vocab.ActScope

// maxAims bounds the commands of one request whose destinations are looked up.
const maxAims = 64

// scopeFacts is what a request has done so far that bears on scopes.
type scopeFacts struct {
	aims      int
	retargets bool // a command may have changed the branch or the remotes
	ranCode   bool // a command may have changed any writable file
	cleared   []vocab.Cleared
}

// A scoped is one reading of a part whose irreversible act has a scope.
type scoped struct {
	vocab.Cleared
	launch int // the place of its program in the list of launches, or -1
}

// scopeOf returns the scope of a command, if nothing on the line puts that in doubt.
func (s step) scopeOf(use program.Use, cmd shell.Command, from origin) *scoped {
	if use.Aim == nil || from != system || s.changed || s.fed && use.Aim.Kind != vocab.ActInspect {
		return nil
	}
	if s.aims++; s.aims > maxAims || s.remoteBytes > shell.MaxText || use.Aim.Kind == vocab.ActInspect && !s.mayInspect(use, cmd) {
		return nil
	}
	found, ok := resolve(use, cmd, chdir(cmd.Scope, use.Dir).Dir(), func(name string) shell.Word {
		value, _ := cmd.Scope.Getenv(name)
		if _, inherited := s.getenv(name); !inherited && !slices.Contains(cmd.Scope.Exported(), name) {
			return shell.Word{}
		}
		return value
	})
	if !ok || slices.ContainsFunc(found.Files, s.mayHaveChanged) {
		return nil
	}
	c := vocab.Cleared{Scope: found.Scope, Env: found.Env}
	if cmd.Input != nil {
		c.Input = cmd.Input.Value
	}
	return &scoped{Cleared: c, launch: -1}
}

// resolve returns the scope of a command that has an aim.
func resolve(use program.Use, cmd shell.Command, dir string, getenv func(string) shell.Word) (destination.Resolved, bool) {
	if slices.ContainsFunc(use.Elsewhere, func(text shell.Word) bool { return readElsewhere(text, cmd.Input).mayDestroy }) {
		return destination.Resolved{}, false
	}
	return destination.Resolve(*use.Aim, dir, getenv)
}

// mayHaveChanged reports whether an earlier command of the line may change a file of settings.
// Code that the gate cannot read counts only where no supervisor checks the scope again.
func (j *judge) mayHaveChanged(file string) bool {
	path := j.resolver.Resolve(file).Path
	return slices.ContainsFunc(j.changes, func(c Change) bool { return !c.Unknown && paths.Within(path, c.Path) && c.Path != j.base.Project }) ||
		(j.retargets || j.ranCode && !j.reverses()) && j.policy.Roots.Allows(path)
}

// noteAftermath notes what a command means for the scopes of those after it.
func (s step) noteAftermath(use program.Use, from origin) {
	s.retargets = s.retargets || use.Retargets
	s.ranCode = s.ranCode || from != system || s.noted&(routine.bit()|unknown.bit()) != 0 && !shell.Listed("git gh glab", use.Name)
}

// mayInspect reports whether a supervisor will lend the engine's socket to a client that reads.
func (s step) mayInspect(use program.Use, cmd shell.Command) bool {
	return s.reverses() && !s.ctx.inScript && (s.policy.LendsSockets == nil || s.policy.LendsSockets()) && !s.steered(use, cmd) && s.installed(cmd) &&
		!slices.ContainsFunc(cmd.Scope.Exported(), func(name string) bool { return shell.Listed("DOCKER_* CONTAINER* PODMAN_* NERDCTL_*", name) })
}

// lendEngine gives the sockets that a reading client needs to that process alone.
func (s step) lendEngine(use program.Use, cmd shell.Command) {
	words := slices.Concat([]string{use.Name}, use.Aim.Verb[1:])
	lent := offer{kind: vocab.LoanLogin}
	lent.Match = strings.TrimSuffix(rule.ForCommand(words), ")") + " *)"
	for _, need := range use.Needs {
		for _, choices := range need.Sockets {
			if path, _ := s.choose(choices, cmd.Scope); path != "" {
				lent.engines = append(lent.engines, path)
			}
		}
	}
	s.offered = append(s.offered, lent)
}

// noteScoped records the kind that the approval of a scope would lift.
func (s step) noteScoped(k kind, why string, found *scoped) {
	unscoped := s.part.unscoped
	if s.note(k, why); found.Scope.Kind == vocab.ActInspect {
		s.cleared = append(s.cleared, found.Cleared)
		s.part.inspects = append(s.part.inspects, found)
	} else if !s.covered {
		s.part.unscoped, s.part.scopes = unscoped, append(s.part.scopes, found)
	}
}

// placeOf returns where a launch is listed, or -1.
func (j *judge) placeOf(l vocab.Launch) int {
	return slices.IndexFunc(j.launches, func(known vocab.Launch) bool { return known.More == l.More && slices.Equal(known.Words, l.Words) })
}

// applyScopes lifts the question about each part whose scopes a person has approved. Its
// program then reaches what it would after a yes.
func (j *judge) applyScopes() {
	for _, p := range j.parts {
		lifted := p.inspects
		if len(p.scopes) > 0 && !slices.ContainsFunc(p.scopes, func(found *scoped) bool { return !j.isApproved(found.Scope) }) {
			p.open, p.isCleared, lifted = p.unscoped, true, slices.Concat(lifted, p.scopes)
			for _, found := range p.scopes {
				j.cleared = append(j.cleared, found.Cleared)
			}
		}
		for _, found := range lifted {
			if found.launch >= 0 {
				l := &j.launches[found.launch]
				l.Cleared, l.Unlimited = true, l.Unlimited || l.Kind < vocab.KindTool && found.Scope.Kind != vocab.ActInspect
			}
		}
	}
}

func (j *judge) isApproved(scope ActScope) bool {
	return j.ctx.IsApproved != nil && j.ctx.IsApproved(scope)
}

// openScopes returns the scopes whose approval would let the request run, or nil if it
// would ask even then.
func (j *judge) openScopes() (list []ActScope) {
	for _, p := range j.parts {
		if !j.asks(p) {
			continue
		}
		if rest, _ := j.strictest(p.unscoped); rest != allow || p.askRule != nil || p.unholdable || !j.policy.Settings.Trusted {
			return nil
		}
		for _, found := range p.scopes {
			if !j.isApproved(found.Scope) && !slices.Contains(list, found.Scope) {
				list = append(list, found.Scope)
			}
		}
	}
	return list
}

// isCleared reports whether a program that starts in dir has the scope for which a command of
// the line was let through. An earlier command may have changed where it goes.
func (g *Gate) isCleared(words []shell.Word, dir string) bool {
	return slices.ContainsFunc(g.policy.Cleared, func(c vocab.Cleared) bool {
		cmd := shell.Command{Words: words}
		if c.Input != "" {
			cmd.Input = &shell.Word{Value: c.Input}
		}
		use := program.Describe(words, cmd.Input)
		if use.Aim == nil {
			return false
		}
		at, env := dir, judge{ctx: Context{Env: c.Env}}
		for _, next := range use.Dir {
			at = shell.Abs(at, next.Value)
		}
		found, ok := resolve(use, cmd, at, func(name string) shell.Word {
			value, _ := env.getenv(name)
			return shell.Word{Value: value}
		})
		return ok && found.Scope == c.Scope
	})
}

package gate

import (
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/roots"
)

// keptKinds change files. In reversible mode each such change is kept, or else stopped.
const keptKinds = kinds(1<<git | 1<<edit | 1<<routine | 1<<removal | 1<<discard | 1<<download | 1<<unknown)

// anywhere returns the kind of a change to a path that is known only at run
// time. With full access it may lie where nothing is kept.
func (g *Gate) anywhere() kind {
	if g.policy.Roots.Workspace == config.WorkspaceFull {
		return risky
	}
	return discard
}

// limit completes the verdict on a line that reversible mode allows. Its new code is held,
// unless that would take away what it is sure to need.
func (j *judge) limit(v *Verdict) {
	var held, online *part
	for _, p := range j.parts {
		v.MustKeep = v.MustKeep || p.open&keptKinds != 0
		if p.open&unknown.bit() == 0 {
			continue
		}
		needer := j.needsNetwork(p)
		if p.unholdable = needer != nil; held == nil || online == nil && p.unholdable {
			held, online = p, needer
		}
	}
	switch {
	case held == nil:
		v.Limited = v.Reach == ReachRoots
	case online == nil:
		v.Limited, v.Held, v.Grants = true, true, slices.DeleteFunc(v.Grants, givesCredentials)
		v.Source, v.Reason = SourceMode, clip(held.text)+": "+held.because(unknown)+"; reversible mode runs it with no network, and keeps what it changes"
	default:
		v.Behavior, v.Source, v.MustKeep = ask, SourceMode, false
		needer := "it"
		if online != held {
			needer = clip(online.text)
		}
		v.Reason = clip(held.text) + ": " + held.because(unknown) + ", and " + needer + " needs the network or a grant; reversible mode asks first"
		for i, p := range j.parts {
			if p.unholdable {
				v.Commands[i].Behavior = ask
			}
		}
	}
}

// limitUnasked makes a yes lift the limits only for the commands that ask. It stays a yes
// to the whole line where a supervisor could not tell those from the rest, and where the
// line was stopped when it last ran.
func (j *judge) limitUnasked(v *Verdict) {
	if !j.policy.Settings.Trusted || j.sourcesNew || j.hasOpaqueRunner || len(v.Needs) > 0 {
		return
	}
	var lifted []int
	othersRunCode := false
	for _, p := range j.parts {
		switch {
		case !j.asks(p) && (p.open&unknown.bit() == 0 || j.needsNetwork(p) == nil):
			othersRunCode = othersRunCode || p.kinds&(git.bit()|routine.bit()|unknown.bit()) != 0
		case p.inShell || len(p.launched) == 0:
			return
		default:
			lifted = append(lifted, p.launched...)
		}
	}
	if !othersRunCode {
		return
	}
	stopped := *v
	stopped.Reason = ""
	if j.askAgain(&stopped); stopped.Reason != "" {
		v.Reason, v.Needs = v.Reason+"; "+stopped.Reason, stopped.Needs
		return
	}
	v.Limited = true
	for _, at := range lifted {
		v.Launches.List[at].Unlimited = true
	}
}

// needsNetwork returns the part for whose sake new code cannot be held, if there is one: the
// code itself, a download that it may run, as in curl | sh, or a tool that it could steer.
func (j *judge) needsNetwork(code *part) *part {
	needs := func(p *part) bool { return p.online || p.holdsGrant }
	switch {
	case needs(code):
		return code
	case !j.sourcesNew && !code.runsText:
		return nil
	}
	if i := slices.IndexFunc(j.parts, needs); i >= 0 {
		return j.parts[i]
	}
	return nil
}

// givesCredentials reports whether a grant does more than open a service.
func givesCredentials(g config.Grant) bool { return len(g.Read)+len(g.Write)+len(g.Env) > 0 }

// covered reports whether allow rules cover all on the line that runs code.
func (j *judge) covered() bool {
	const running = kinds(1<<routine | 1<<risky | 1<<unknown | 1<<unbound)
	return slices.ContainsFunc(j.parts, func(p *part) bool { return p.allowRule != nil && p.kinds > neutral.bit() }) &&
		!slices.ContainsFunc(j.parts, func(p *part) bool { return p.open&running != 0 })
}

// stopsAtExec reports whether a program may not be started by a script unasked.
func (g *Gate) stopsAtExec(use program.Use) bool {
	return g.policy.Settings.Mode == config.ModeReversible && !g.policy.Approved && use.Irreversible() != ""
}

// refuseIrreversible refuses an irreversible program at execve.
func (s step) refuseIrreversible(use program.Use, words []shell.Word, scope shell.Scope) {
	spellings := [][]string{shell.Values(words), slices.Concat([]string{use.Name}, shell.Values(words[1:]))}
	if slices.ContainsFunc(s.allow, func(r parsedRule) bool { return slices.ContainsFunc(spellings, r.MatchCommand) }) {
		return
	}
	if use.Name == "git" && !use.Remote {
		dir := chdir(scope, use.Dir).Dir()
		for _, repository := range append(shell.Words("."), use.Repositories...) {
			if at, ok := s.locate(program.Path{Word: repository}, dir); ok && s.lstat(at.path) != nil && at.zone == roots.Temporary {
				return
			}
		}
	}
	s.refuse(SourceMode, use.Irreversible()+", which cannot be undone, and nobody has approved it", "run the same command again, and a person will be asked")
}

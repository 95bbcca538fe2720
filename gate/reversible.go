package gate

import (
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/command/lend"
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

// hold completes the verdict on a line that reversible mode allows.
func (j *judge) hold(v *Verdict) {
	var holder, online *part
	for _, p := range j.parts {
		v.MustKeep = v.MustKeep || p.open&keptKinds != 0
		if holder == nil && p.open&unknown.bit() != 0 {
			holder = p
		}
		if online == nil && (p.online || p.holdsGrant) {
			online = p
		}
	}
	switch {
	case holder == nil:
	case online == nil:
		v.Held, v.Grants, v.Loans, v.Lost, v.Withheld = true, nil, lend.WhileHeld(v.Loans), nil, ""
		v.Source, v.Reason = SourceMode, clip(holder.text)+": "+holder.because(unknown)+"; reversible mode runs it with no network, and keeps what it changes"
	default:
		v.Behavior, v.Source, v.MustKeep = ask, SourceMode, false
		needer := "it"
		if online != holder {
			needer = clip(online.text)
		}
		v.Reason = clip(holder.text) + ": " + holder.because(unknown) + ", and " + needer + " needs the network or a grant; reversible mode asks first"
		for i, p := range j.parts {
			if p.unholdable = p.open&unknown.bit() != 0; p.unholdable {
				v.Commands[i].Behavior = ask
			}
		}
	}
}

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

package gate

import (
	"errors"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/rule"
)

// verdict sums up the parts of a request. unread is why some of it could not
// be read.
func (j *judge) verdict(text string, unread error) Verdict {
	v := Verdict{Behavior: deny, Source: SourceParse, Commands: []Command{}, Principal: "Bash(" + text + ")"}
	if unread != nil {
		v.Reason, v.Hint = clip(text)+": "+unread.Error(), "correct the shell syntax; nothing was run"
		if errors.Is(unread, shell.ErrLimit) {
			v.Hint = "split it into smaller commands, or put the text in a file"
		}
		return v
	}
	if len(j.parts) == 0 {
		j.begin(text).note(neutral, "")
	}
	j.askForVariables()
	j.applyScopes()
	j.grant(&v)
	v.Changes, v.Sweeps, v.Reach, v.Worktrees = j.changes, j.sweeps, j.reach, j.worktrees
	v.Named, v.Launches = j.named, j.allLaunches()
	v.Launches.Cleared, v.OwnCalls = j.cleared, j.ownCalls
	var decider *part
	var final decision
	for _, p := range j.parts {
		p.applyGrants()
		d := j.decide(p)
		stricter := rank(d.behavior) - rank(final.behavior)
		if decider == nil || stricter > 0 || stricter == 0 && (d.step < final.step || d.step == final.step && p.kinds > decider.kinds) {
			decider, final = p, d
		}
		v.AskRule = v.AskRule || p.askRule != nil
		v.Irreversible = v.Irreversible || p.kinds&risky.bit() != 0
		v.Commands = append(v.Commands, Command{p.text, j.class(p), d.behavior})
	}
	v.Behavior, v.Source, v.Reason, v.Hint = final.behavior, final.source, clip(decider.text)+": "+final.cause, final.hint
	if subjects := j.parts[0].subjects; len(j.parts) == 1 && len(subjects) == 1 && subjects[0].words != nil && !j.parts[0].unrepeatable {
		v.Principal = subjects[0].rule(j.base)
	}
	if v.Behavior == allow && j.reverses() {
		j.limit(&v)
	}
	if v.Behavior != deny {
		v.Needs, v.Covered = j.unmet(v.Grants), j.covered()
	} else {
		v.Blocked = j.blocked()
	}
	if v.Behavior == ask {
		if v.Remember = j.rules(); len(v.Needs) > 0 {
			v.Reason += "; " + v.Access()
		} else {
			v.Prefixes, v.Scopes = j.prefixes(), j.openScopes()
		}
	}
	if v.Behavior == allow {
		j.askAgain(&v)
	} else if v.Behavior == ask && j.reverses() {
		j.limitUnasked(&v)
	}
	return v
}

func (g *Gate) class(p *part) Class {
	_, worst := g.strictest(p.kinds)
	if worst == removal && g.policy.Settings.Mode == config.ModeAcceptEdits {
		return ClassEdit
	}
	return columns[worst].class
}

// asks reports whether a part asks even in a trusted project.
func (g *Gate) asks(p *part) bool {
	behavior, _ := g.strictest(p.open)
	return behavior != allow || p.askRule != nil || p.unholdable
}

// rules returns the rules that would let the asking parts pass. If only the
// lack of trust asks, they are those for the parts that do something.
func (j *judge) rules() []string {
	for _, wanted := range []func(*part) bool{
		j.asks,
		func(p *part) bool { return p.kinds > neutral.bit() },
		func(p *part) bool { return len(p.subjects) > 0 },
	} {
		var texts []string
		for _, p := range j.parts {
			if !wanted(p) {
				continue
			}
			if p.unrepeatable || len(p.subjects) == 0 || len(texts) > maxSubjects {
				return nil
			}
			for _, s := range p.subjects {
				if text := s.rule(j.base); !slices.Contains(texts, text) {
					texts = append(texts, text)
				}
			}
		}
		if texts != nil {
			return texts
		}
	}
	return nil
}

// A subject is what a remembered rule is about: a command, a path or a tool.
type subject struct {
	words  []shell.Word
	access rule.Access
	path   string
	tool   string
}

const maxSubjects = 64

func (s subject) rule(base rule.Base) string {
	switch {
	case s.words != nil:
		return rule.ForCommand(shell.Values(s.words))
	case s.path != "":
		return rule.ForPath(s.access, s.path, base)
	}
	return s.tool
}

func (p *part) remember(s subject) {
	if len(p.subjects) == maxSubjects || slices.ContainsFunc(s.words, func(w shell.Word) bool { return w.Unknown }) {
		p.unrepeatable = true
	} else if !slices.ContainsFunc(p.subjects, func(known subject) bool { return slices.Equal(known.words, s.words) && known.path == s.path }) {
		p.subjects = append(p.subjects, s)
	}
}

func byRule(r *config.Rule) finding {
	f := finding{source: SourceRule, cause: "it matches the " + string(r.Behavior) + " rule " + r.Text}
	if r.File != "" {
		f.cause += " in " + r.File
	}
	if r.Behavior == deny {
		f.hint = "do without it, or ask a person to change that rule"
	}
	return f
}

func (g *Gate) byMode(p *part, k kind, behavior config.Behavior) finding {
	f := finding{source: SourceMode, cause: p.because(k)}
	switch mode := string(g.policy.Settings.Mode); behavior {
	case allow:
		f.cause += ", which " + mode + " mode allows"
	case ask:
		f.cause += "; " + mode + " mode asks first"
		if mode == string(config.ModeReversible) && columns[k].reversible == allow {
			f.cause += ", since not every change could be undone here"
		}
	default:
		f.cause, f.hint = f.cause+", and plan mode only reads", leavePlan
	}
	return f
}

const leavePlan = "describe the change instead, or ask a person to leave plan mode"

// clip keeps a message to the start of a long command.
func clip(text string) string {
	const most = 200
	line, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if len(line) > most {
		return strings.ToValidUTF8(line[:most], "") + " ..."
	}
	if rest != "" {
		return line + " ..."
	}
	return line
}

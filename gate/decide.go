package gate

import (
	"github.com/guardrun/guardrun/config"
)

// A decision is the verdict on one part, and the step that gave it.
type decision struct {
	step     int
	behavior config.Behavior
	finding
}

// A finding is a cause, put for the reader of a refusal.
type finding struct {
	source      Source
	cause, hint string
}

// decide is the order of decision.
func (g *Gate) decide(p *part) decision {
	settings := &g.policy.Settings
	anyway, worst := g.strictest(p.kinds) // what the mode says, whatever the rules
	byMode, open := g.strictest(p.open)   // the same for what no allow rule covers
	switch {
	case p.denial != nil:
		return decision{1, config.Deny, *p.denial}
	case p.denyRule != nil:
		return decision{2, config.Deny, byRule(p.denyRule)}
	case len(p.outOfBounds) > 0:
		return decision{3, config.Deny, p.outOfBounds[0].finding}
	case settings.Mode == config.ModeBypass:
		return decision{4, config.Allow, g.byMode(p, worst, config.Allow)}
	case settings.Mode == config.ModePlan && anyway == config.Deny:
		return decision{5, config.Deny, g.byMode(p, worst, config.Deny)}
	case p.approvalUseless != nil && (byMode != config.Allow || p.askRule != nil):
		return decision{5, config.Deny, *p.approvalUseless}
	case !settings.Trusted:
		return decision{6, config.Ask, finding{SourceTrust, "the project is not trusted", "a person can trust it with: guardrun trust"}}
	case p.askRule != nil:
		return decision{7, config.Ask, byRule(p.askRule)}
	case p.isCleared && byMode == config.Allow:
		return decision{8, config.Allow, finding{source: SourceRule, cause: "a person has approved for this session: " + p.scopes[0].Scope.String()}}
	case p.allowRule != nil && byMode == config.Allow:
		return decision{8, config.Allow, byRule(p.allowRule)}
	}
	return decision{9, byMode, g.byMode(p, open, byMode)}
}

// A kind is a class, divided further where the modes tell its members apart.
type kind int

const (
	neutral kind = iota
	read
	gitRead
	git
	readOutside
	edit
	routine
	removal // of known paths in the project
	discard // any other loss in a place that is kept
	download
	risky
	unknown
	unbound // unknown, and beyond the reach of a hold
	kindCount
)

type kinds uint16

func (k kind) bit() kinds { return 1 << k }

const (
	allow = config.Allow
	ask   = config.Ask
	deny  = config.Deny
)

// columns says what each mode does with each kind.
var columns = [...]struct {
	class                                         Class
	what                                          string
	plan, standard, acceptEdits, auto, reversible config.Behavior
}{
	neutral:     {ClassNeutral, "it changes nothing", allow, allow, allow, allow, allow},
	read:        {ClassRead, "it reads", allow, allow, allow, allow, allow},
	gitRead:     {ClassGit, "it reads the repository", allow, allow, allow, allow, allow},
	git:         {ClassGit, "it changes the repository", deny, allow, allow, allow, allow},
	readOutside: {ClassReadOutside, "it reads outside the project", allow, ask, ask, allow, allow},
	edit:        {ClassEdit, "it changes files", deny, ask, allow, allow, allow},
	routine:     {ClassRoutine, "it runs the project's code or tools", deny, ask, ask, allow, allow},
	removal:     {ClassRisky, "it deletes files", deny, ask, allow, ask, allow},
	discard:     {ClassRisky, "it discards work", deny, ask, ask, ask, allow},
	download:    {ClassUnknown, "it downloads from a server", deny, ask, ask, ask, allow},
	risky:       {ClassRisky, "it is risky", deny, ask, ask, ask, ask},
	unknown:     {ClassUnknown, "guardrun cannot tell what it does", deny, ask, ask, ask, allow},
	unbound:     {ClassUnknown, "guardrun cannot tell what it does", deny, ask, ask, ask, ask},
}

// reverses reports whether the reversible column is in force.
func (g *Gate) reverses() bool {
	return g.policy.Settings.Mode == config.ModeReversible && g.policy.Keeps
}

func (g *Gate) column(k kind) config.Behavior {
	settings := &g.policy.Settings
	switch {
	case settings.Mode == config.ModePlan:
		return columns[k].plan
	case g.reverses() && (k != unknown || g.anywhere() == discard):
		return columns[k].reversible
	case settings.Mode == config.ModeAuto, settings.Mode == config.ModeReversible:
		return columns[k].auto
	case k == read && !settings.AutoReads, (k == git || k == gitRead) && !settings.AutoGit:
		return ask
	case settings.Mode == config.ModeAcceptEdits:
		return columns[k].acceptEdits
	}
	return columns[k].standard
}

// strictest returns the mode's strictest answer to a set of kinds, and the
// gravest kind that gets it.
func (g *Gate) strictest(set kinds) (config.Behavior, kind) {
	behavior, worst := allow, neutral
	for k := range kindCount {
		if set&k.bit() != 0 && rank(g.column(k)) >= rank(behavior) {
			behavior, worst = g.column(k), k
		}
	}
	return behavior, worst
}

func rank(behavior config.Behavior) int {
	switch behavior {
	case allow:
		return 0
	case ask:
		return 1
	default:
		return 2
	}
}

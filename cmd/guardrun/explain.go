package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/display"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// The explanation stays a few lines long, however much was blocked.
const (
	maxCauses   = 4
	maxTargets  = 3
	targetWidth = 200
)

// A cause is one reason for which an act was blocked, with all its targets.
type cause struct {
	policy.Blocked
	targets []string
}

// explain tells the reader of a failed command what the sandbox had to do with it.
func explain(blocked []policy.Blocked, withheld string) {
	causes := causesOf(blocked)
	var hinted []string
	for _, c := range causes[:min(len(causes), maxCauses)] {
		if slices.Contains(hinted, c.Hint) {
			c.Hint = ""
		}
		hinted = append(hinted, c.Hint)
		say("blocked: "+c.String(), c.Hint)
	}
	if len(causes) > maxCauses {
		say(fmt.Sprintf("blocked: calls for %d more reasons", len(causes)-maxCauses), "guardrun audit lists blocked calls")
	}
	if withheld != "" {
		say("", display.Clip(display.Visible(withheld), targetWidth)+" gets its credentials only on a line of its own")
	}
}

func causesOf(blocked []policy.Blocked) []cause {
	var causes []cause
	for _, b := range blocked {
		i := slices.IndexFunc(causes, func(c cause) bool { return c.Act == b.Act && c.Reason == b.Reason })
		if i < 0 {
			i, causes = len(causes), append(causes, cause{Blocked: b})
		}
		if !slices.Contains(causes[i].targets, b.Target) {
			causes[i].targets = append(causes[i].targets, b.Target)
		}
	}
	return causes
}

func (c cause) String() string {
	if c.Act == "run" {
		return c.Reason // the gate's, which names the command
	}
	var shown []string
	for _, target := range c.targets[:min(len(c.targets), maxTargets)] {
		shown = append(shown, display.Clip(display.Visible(target), targetWidth))
	}
	list := strings.Join(shown, ", ")
	if len(c.targets) > maxTargets {
		list += fmt.Sprintf(" and %d more", len(c.targets)-maxTargets)
	}
	return c.Act + " " + list + ": " + c.Reason
}

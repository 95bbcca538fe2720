package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/setting/remedy"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// The explanation stays a few lines long, however much was blocked.
const (
	maxCauses   = 4
	maxTargets  = 3
	targetWidth = 200
)

// Note is one thing to tell the reader of a command. Either field may be
// empty, and each is a single line that is safe to print.
type Note struct {
	Message string
	Hint    string // what to do about it
}

// Notable returns the blocked acts that a reader must hear of: all of them if the
// command failed. Of one that succeeded they are the git hooks, git settings and
// credentials, which tools do without in silence.
func Notable(outcome policy.Outcome) []policy.Blocked {
	if failed(outcome) {
		return outcome.Blocked
	}
	return slices.DeleteFunc(slices.Clone(outcome.Blocked), func(b policy.Blocked) bool { return !b.Want.Quiet() })
}

func failed(outcome policy.Outcome) bool { return outcome.Status != 0 || outcome.Signal != 0 }

// advised names in each hint the path to open, where one may be opened. The
// supervisor cannot, as it knows nothing of the user's environment.
func advised(outcome policy.Outcome, p policy.Policy) policy.Outcome {
	if len(Notable(outcome)) > 0 {
		remedy.NewLimits(p.Protected).Advise(outcome.Blocked)
	}
	return outcome
}

// Explain says in a few notes what is Notable about a command that got the verdict v.
func Explain(outcome policy.Outcome, v gate.Verdict) []Note {
	var notes []Note
	causes := causesOf(Notable(outcome))
	for _, c := range causes[:min(len(causes), maxCauses)] {
		note := Note{display.Visible("blocked: " + c.String()), display.Visible(c.Hint)}
		if slices.ContainsFunc(notes, func(earlier Note) bool { return earlier.Hint == note.Hint }) {
			note.Hint = ""
		}
		notes = append(notes, note)
	}
	if len(causes) > maxCauses {
		notes = append(notes, Note{fmt.Sprintf("blocked: calls for %d more reasons", len(causes)-maxCauses), "guardrun audit lists blocked calls"})
	}
	if ended := outcome.Ended; ended.Reason != "" {
		return append(notes, Note{display.Visible("ended " + ended.Target + ": " + ended.Reason), ended.Hint})
	}
	if v.Withheld != "" && failed(outcome) {
		notes = append(notes, Note{Hint: display.Clip(display.Visible(v.Withheld), targetWidth) + " gets its credentials only on a line of its own, or beside safe git and reads"})
	}
	return notes
}

// A cause is one reason for which an act was blocked, with all its targets.
type cause struct {
	policy.Blocked
	targets []string
}

func causesOf(blocked []policy.Blocked) []cause {
	var causes []cause
	for _, b := range blocked {
		i := slices.IndexFunc(causes, func(c cause) bool { return c.Act == b.Act && c.Reason == b.Reason && (c.Hint == "") == (b.Hint == "") })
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

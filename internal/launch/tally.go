//go:build unix

package launch

import (
	"slices"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// A tally sums up a session's records. Each call is one of allowed, asked and
// refused, whatever the answer to its question was.
type tally struct {
	allowed, asked, refused, commands int

	// Each text is listed once.
	questions, denials, blocks []string
	helpers                    []helperBlock
}

func count(sessionID string, since time.Time) tally {
	var t tally
	var asked []audit.Record
	var overruled int
	outcomes := map[string]audit.Outcome{}
	for record, err := range audit.Read(sessionID) {
		switch {
		case err != nil || record.At < since.UnixMilli():
			continue
		case record.Tool == audit.ToolSetup:
			// It is no call, but shows that the shell is guarded.
		case record.Kind == audit.KindDecision && !record.IsCall() && !record.Overrules():
			continue
		case record.Behavior == config.Allow:
			t.allowed++
		case record.Behavior == config.Ask:
			t.asked, asked = t.asked+1, append(asked, record)
		case record.Behavior == config.Deny:
			t.refused, t.denials = t.refused+1, withNew(t.denials, record.Subject())
		case record.Kind == audit.KindAnswer:
			outcomes[record.ID] = record.Outcome
		case record.Kind == audit.KindBlocked && !t.addHelperBlock(record):
			t.blocks = withNew(t.blocks, record.Act+" "+record.Target)
		}
		if record.Tool == "bash" || record.Level != "" {
			t.commands++
		}
		if record.Overrules() {
			overruled++
		}
	}
	t.allowed = max(t.allowed-overruled, 0)
	answers := map[audit.Outcome]string{audit.Allowed: "yes", audit.Denied: "no", audit.Unavailable: "no answer", "": "no answer"}
	for _, record := range asked {
		t.questions = withNew(t.questions, "("+answers[outcomes[record.ID]]+") "+record.Subject())
	}
	return t
}

func (t tally) calls() int { return t.allowed + t.asked + t.refused }

func withNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

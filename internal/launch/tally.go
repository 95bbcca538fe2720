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
	outcomes, calls := map[string]audit.Outcome{}, verdicts{latest: map[string]int{}, rewritten: map[string]int{}}
	for record, err := range audit.Read(sessionID) {
		switch {
		case err != nil || record.At < since.UnixMilli():
			continue
		case record.Tool == audit.ToolSetup:
			t.commands++ // it is no call, but shows that the shell is guarded
			continue
		case record.Kind == audit.KindDecision && !record.IsCall() && record.Tool != audit.ToolRewrite:
			continue
		case record.Behavior == config.Ask:
			asked = append(asked, record)
		case record.Behavior == config.Deny:
			t.denials = withNew(t.denials, record.Subject())
		case record.Kind == audit.KindAnswer:
			outcomes[record.ID] = record.Outcome
		case record.Kind == audit.KindBlocked && !t.addHelperBlock(record):
			t.blocks = withNew(t.blocks, record.Act+" "+record.Target)
		}
		if record.Kind == audit.KindDecision {
			calls.add(record)
		}
		if record.Tool == "bash" || record.Level != "" {
			t.commands++
		}
	}
	t.allowed, t.asked, t.refused = calls.sums()
	answers := map[audit.Outcome]string{audit.Allowed: "yes", audit.Denied: "no", audit.Unavailable: "no answer", "": "no answer"}
	for _, record := range asked {
		t.questions = withNew(t.questions, "("+answers[outcomes[record.ID]]+") "+record.Subject())
	}
	return t
}

// verdicts holds the strictness of each call's verdict, from 0 for one that is allowed.
type verdicts struct {
	own       []int
	latest    map[string]int // places in own, by audit.Record.Call
	rewritten map[string]int
}

func (v *verdicts) add(r audit.Record) {
	strictness := max(r.Behavior.Strictness(), 0)
	if r.Tool == audit.ToolRewrite {
		v.rewritten[r.Call] = max(v.rewritten[r.Call], strictness)
	} else {
		v.latest[r.Call], v.own = len(v.own), append(v.own, strictness)
	}
}

// sums counts a call that a hook has rewritten once, by the stricter of its verdicts.
func (v *verdicts) sums() (allowed, asked, refused int) {
	for call, strictness := range v.rewritten {
		if at, recorded := v.latest[call]; recorded {
			v.own[at] = max(v.own[at], strictness)
		} else {
			v.own = append(v.own, strictness)
		}
	}
	var sums [3]int
	for _, strictness := range v.own {
		sums[strictness]++
	}
	return sums[0], sums[1], sums[2]
}

func (t tally) calls() int { return t.allowed + t.asked + t.refused }

func withNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

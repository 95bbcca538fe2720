//go:build unix

package pipeline

import (
	"time"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/journal/record"
)

// keepAhead keeps, in a partial entry of the decision id, what a request that no
// supervisor will see is known to change. process is the one that will make the
// changes, or 0. The entry is closed by CloseKept, or else by whoever comes next.
func (s *Setup) keepAhead(id, text string, v gate.Verdict, process int) (stored bool) {
	targets := TargetsOf(v)
	if len(targets) == 0 {
		return false
	}
	spec := s.Keeping(text)
	if spec.ID = id; len(spec.Roots) == 0 {
		return false
	}
	summary, _ := record.Ahead(spec, process, targets) // only a strict one fails
	notice.Say(summary.Notice(), "")
	if summary.Stored {
		spec.Store.PruneIfDue()
	}
	return summary.Stored
}

// CloseKept notes how the commands of partial entries have left their paths.
func (s *Setup) CloseKept() {
	if kept := s.Store(); kept.Dir != "" && kept.Check() == nil {
		kept.CloseAbandoned(s.Project.Dir)
	}
}

// latestKept returns the session of the latest command in the undo store, and its time.
func latestKept() (sessionID string, at time.Time) { return journal.Latest(new(Setup).Store()) }

// keptBy returns the functions of a stakes.Undo.
func keptBy(spec record.Spec, supervised bool) (keeps func(path string) bool, fits func(size int64, destroyed bool) bool) {
	return spec.Keeps, spec.Store.Forecast(!supervised)
}

// TargetsOf returns the paths that the gate knows a request will change.
func TargetsOf(v gate.Verdict) (targets []record.Target) {
	for _, change := range v.Changes {
		if !change.Unknown {
			targets = append(targets, record.Target{Path: change.Path, Tree: change.Act == gate.ActDelete})
		}
	}
	return targets
}

//go:build unix

package journal

import (
	"slices"

	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/plan"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// A waiting entry has kept paths for a call that is not made yet, or that was
// declined without a word to guardrun. So far it is no entry to a reader.
type waiting struct {
	ref   store.Ref
	paths []string
}

// renewWaiting keeps afresh the paths of waiting entries that an undo has changed.
// They would otherwise take the undo for the work of their calls.
func (h *history) renewWaiting(p *plan.Plan) {
	for _, w := range h.waiting {
		if !slices.ContainsFunc(p.Steps, func(step plan.Step) bool {
			return slices.Contains(w.paths, step.Path) || slices.Contains(w.paths, step.From)
		}) {
			continue
		}
		log, err := entry.Open(w.ref.Dir)
		if err != nil {
			continue
		}
		dropped := log.Lock() && !log.Closed && h.Store.Discard(w.ref) == nil
		if log.Release(); !dropped {
			continue
		}
		var targets []record.Target
		for _, path := range w.paths {
			targets = append(targets, record.Target{Path: path})
		}
		spec := record.Spec{Store: h.Store, ID: log.ID, Session: log.Session, Command: log.Command, Project: log.Project, Roots: log.Roots}
		_, _ = record.Ahead(spec, log.Process, targets) // only a strict one fails
	}
}

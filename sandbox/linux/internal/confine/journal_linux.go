package confine

import (
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// keeps reports whether a root holds something that undo keeps. A right on the
// root would reach that too.
func (c *Plan) keeps(root roots.Root) bool {
	return slices.ContainsFunc(c.Undo.Roots, func(kept string) bool { return paths.Within(kept, root.Path) })
}

// grantStore lets the supervisor write its entries. A store that cannot be made
// stops no command: the recorder reports it at the first change.
func (c *Plan) grantStore(r ruleset) error {
	if len(c.Undo.Roots) == 0 {
		return nil
	}
	_ = c.Undo.Store.Prepare()
	return r.grant(c.Undo.Store.Dir, write)
}

// newJournal returns the recorder for a command, or nil if nothing is kept.
func newJournal(p policy.Policy) *record.Recorder {
	if len(p.Undo.Roots) == 0 {
		return nil
	}
	p.Undo.ID = p.Audit.Decision
	recorder := record.New(p.Undo)
	recorder.FindJobs()
	return recorder
}

// closeEntry ends the current entry, and returns what the user must be told.
func (s *supervisor) closeEntry(jobsGoOn bool) (notice string) {
	if s.server.Journal == nil {
		return ""
	}
	end := s.server.Journal.Close
	if jobsGoOn {
		end = s.server.Journal.Detach
	}
	summary := end()
	s.stored = s.stored || summary.Stored
	return summary.Notice()
}

// prune is for when nobody waits.
func (s *supervisor) prune() {
	if s.stored {
		s.server.Journal.Store().PruneIfDue()
	}
	s.stored = false
}

// hidden returns what the command may not read. That includes a store which is
// made only as it starts.
func (c *Plan) hidden() []string {
	if dir := c.Undo.Store.Dir; dir != "" && !c.readOnly && !c.Protected.IsHidden(dir) {
		return append(slices.Clone(c.Protected.Hidden), dir)
	}
	return c.Protected.Hidden
}

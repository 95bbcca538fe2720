//go:build unix

package review

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/journal/store"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/internal/state/session"
)

// Session is all that is known of one session.
type Session struct {
	Summary
	Steps []*Step
	Flags []Flag
	// Problems say what could not be read, and so is missing from the steps.
	Problems []string

	source   Source
	projects []*project
}

// A project is one of those in which a session has changed something.
type project struct {
	journal.Journal
	history *journal.Review
	entries []journal.Entry // the session's, and the undos since; oldest first
	undone  reverted
}

// Load reads a session.
func (src Source) Load(id string) (*Session, error) {
	s := &Session{Summary: Summary{ID: session.Name(id)}, source: src}
	byID := s.readTrail()
	journals, missing, err := src.Journal.OfSession(s.ID, src.Open)
	if unknown, none := errors.AsType[*store.UnknownSession](err); none && audit.Check(id) != nil {
		next := "guardrun sessions lists them"
		if len(unknown.Nearest) > 0 {
			next = "the nearest ids are " + strings.Join(unknown.Nearest, ", ") + "; " + next
		}
		return nil, hint.Wrap(fmt.Errorf("there is no session %q", id), next)
	} else if !none {
		s.note(err)
	}
	for _, p := range missing {
		s.Problems = append(s.Problems, p.Path+": "+p.Reason)
	}
	var sum changeSum
	for _, j := range journals {
		history, err := j.Review(s.ID)
		if s.note(err); history == nil {
			continue
		}
		p, entries := &project{Journal: j, history: history}, history.Entries
		for _, e := range entries {
			p.entries = append(p.entries, e.Entry)
		}
		p.undone = replay(p.entries)
		s.projects, s.Project = append(s.projects, p), cmp.Or(s.Project, j.Project)
		for i := range entries {
			if step := s.stepOf(&entries[i], byID); step != nil {
				step.Entry, step.project = &entries[i], p
				if step.undone, step.touched = p.undone.of(step.Entry.Entry); len(step.Entry.Undoes) == 0 {
					sum.add(&s.Summary, j.Project, step.Entry.Entry, p.undone)
				}
			}
		}
	}
	// What is no call, such as the start of a hook, is a step only if something came of it.
	s.Steps = slices.DeleteFunc(s.Steps, func(step *Step) bool {
		return !step.Decision.IsCall() && step.Decision.Tool != audit.ToolRewrite && step.Entry == nil && len(step.Blocks) == 0
	})
	slices.SortStableFunc(s.Steps, func(a, b *Step) int { return a.At.Compare(b.At) })
	for i, step := range s.Steps {
		step.Number = i + 1
	}
	s.findProject()
	s.Flags = flags(s.Steps)
	return s, nil
}

// Reload reads the session again.
func (s *Session) Reload() (*Session, error) { return s.source.Load(s.ID) }

func (s *Session) note(err error) {
	if err != nil {
		s.Problems = append(s.Problems, strings.Split(err.Error(), "\n")...)
	}
}

func (s *Session) readTrail() map[string]*Step {
	byID := map[string]*Step{}
	for r, err := range audit.Read(s.ID) {
		if s.note(err); err != nil || r.Tool == audit.ToolUndo {
			continue
		}
		s.addRecord(r)
		step := byID[r.ID]
		if step == nil { // its decision comes first, unless that line was lost
			step = &Step{ID: r.ID, At: time.UnixMilli(r.At), Text: r.Subject()}
			byID[r.ID], s.Steps = step, append(s.Steps, step)
		}
		switch r.Kind {
		case audit.KindDecision:
			if step.Decision = r; r.Tool != "bash" && r.Project != "" {
				step.Text = strings.ReplaceAll(step.Text, "("+r.Project+"/", "(") // a tool's path is all that its row has room for
			}
		case audit.KindAnswer:
			step.outcome, step.answeredBy = r.Outcome, r.By
		case audit.KindBlocked:
			step.Blocks = append(step.Blocks, Block{r.Act + " " + r.Target, r.Reason})
		case audit.KindEnd:
			step.Decision.Status, step.Decision.Duration = r.Status, r.Duration
		}
	}
	return byID
}

// stepOf returns the step of an entry, which is a new one if no decision has its id.
// A person's undo has none.
func (s *Session) stepOf(e *journal.Reviewed, byID map[string]*Step) *Step {
	step := byID[e.ID]
	switch {
	case step == nil && len(e.Undoes) > 0:
		return nil
	case step == nil:
		step = &Step{ID: e.ID, At: e.At, Text: e.Command}
		if s.Steps = append(s.Steps, step); strings.HasSuffix(e.ID, record.FollowUpSuffix) {
			step.Text = "jobs of: " + e.Command
		}
	case step.Decision.Tool == "bash" && len(e.Command) > len(step.Text):
		step.Text = e.Command // an entry has room for more of it
	}
	return step
}

//go:build unix

package journal

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/journal/plan"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/journal/restore"
)

// ErrDeclined is the error for an undo that Options.Confirm has stopped.
var ErrDeclined = errors.New("nothing was undone")

// Undo takes back the selected entries. It is itself recorded as an entry, which
// keeps whatever it removes or replaces. With DryRun it only returns the Result.
func (j Journal) Undo(s Selection, o Options) (result Result, err error) {
	unlock, err := j.lock()
	if err != nil {
		return Result{}, fmt.Errorf("cannot lock the undo store: %w", err)
	}
	defer func() {
		if unlock(); result.Redo != "" && j.Store.MaxSize > 0 {
			j.Store.PruneIfDue()
		}
	}()
	h, err := j.settled()
	if err != nil {
		return Result{}, err
	}
	for work, err := range h.candidates(s) {
		if err != nil {
			return Result{}, err
		}
		p, result, err := h.plan(work, s, o)
		if err != nil {
			return Result{}, err
		}
		if s.isLatest() && len(p.Taken)+len(p.NotKept)+len(p.Skipped) == 0 {
			continue
		}
		if o.DryRun || len(p.Conflicts) > 0 || len(p.Steps) == 0 && (len(p.Taken) == 0 || p.Taken[0].Ref.Expired) {
			return result, nil
		}
		if s.isLatest() && o.Confirm != nil && len(result.Entries) > 0 && work[0].Session != h.latestSession() && !o.Confirm(result.Entries[0]) {
			return Result{}, ErrDeclined
		}
		result.Redo = o.ID
		return result, h.apply(p, o)
	}
	return Result{}, nil
}

func (h *history) plan(work []*storedEntry, s Selection, o Options) (p *plan.Plan, result Result, err error) {
	isRunning := func(e *storedEntry) bool { return e.Ref.Open }
	if e := work[0]; isRunning(e) && s.Session == "" && s.Since == "" {
		return nil, result, hint.Wrap(fmt.Errorf("cannot undo %s: it is still running", e.Ref.ID),
			"wait for it or end it (guardrun jobs lists the jobs); or name another entry, from guardrun changes")
	}
	for _, e := range work {
		if isRunning(e) && e.isCommand() {
			result.NotKept = append(result.NotKept, Problem{Path: "the changes of " + e.Ref.ID, Reason: "it is still running"})
			result.JobsRun = result.JobsRun || e.FollowUp
		}
	}
	result.Already = s.ID != "" && work[0].Undone && !work[0].Remains
	if work = slices.DeleteFunc(work, isRunning); len(work) == 0 {
		return &plan.Plan{}, result, nil
	}
	// Finding the entries that overlap takes a look at each, so it waits for a reason.
	for _, overlapping := range []bool{false, true} {
		choice, err := h.choice(work, s.Paths, overlapping)
		if err != nil {
			return nil, result, err
		}
		choice.Force, choice.SkipConflicts = o.Force, o.SkipConflicts
		if p, err = plan.Make(choice); err != nil {
			return nil, result, fmt.Errorf("nothing was undone: %w", err)
		}
		if len(p.Conflicts)+len(p.Skipped)+len(p.NotKept) == 0 {
			break
		}
	}
	h.report(&result, p, work[len(work)-1])
	return p, result, nil
}

// report puts a plan in the user's terms. oldest is the entry with which the work begins.
func (h *history) report(r *Result, p *plan.Plan, oldest *storedEntry) {
	convert := func(list []plan.Problem) (problems []Problem) {
		for _, found := range list {
			problems = append(problems, Problem{Path: relative(found.Path, h.Project), Reason: strings.ReplaceAll(found.Reason, " "+h.Project+"/", " ")})
			if later := found.Because; later != nil && later.Session == oldest.Session && r.Since == "" && later.Ref.At > oldest.Ref.At {
				r.Since = oldest.Ref.ID
			}
		}
		return problems
	}
	r.Conflicts, r.Skipped, r.Left, r.Stayed = convert(p.Conflicts), convert(p.Skipped), convert(p.Left), convert(p.Stayed)
	r.NotKept, r.Refs, r.Writing = append(r.NotKept, convert(p.NotKept)...), p.Refs, p.Open
	r.Merged, r.Gone = allRelative(p.Merged, h.Project), allRelative(p.Gone, h.Project)
	for _, taken := range p.Taken {
		r.Entries = append(r.Entries, describe(taken.Entry, slices.Values(taken.Rows), h.Project))
	}
	if r.Already = r.Already && len(p.Taken) == 0; r.Already {
		r.Entries = []Entry{describe(&oldest.Entry, oldest.rows, h.Project)}
	}
}

func (h *history) apply(p *plan.Plan, o Options) error {
	spec := record.Spec{Store: h.Store, ID: o.ID, Session: o.Session, Command: o.Command, Project: h.Project, Roots: p.Roots}
	recorder, err := record.NewUndo(spec, p.Undo)
	if err != nil {
		return fmt.Errorf("nothing was undone, because the undo itself cannot be recorded: %w", err)
	}
	defer h.renewWaiting(p)
	if err = restore.Apply(p, recorder); err != nil {
		recorder.Abort()
		return hint.Wrap(fmt.Errorf("the undo stopped halfway: %w", err), "nothing is lost; remove the cause and run it again")
	}
	recorder.Close()
	return nil
}

//go:build unix

package journal

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/record"
)

// Undo takes back the selected entries. It is itself recorded as an entry, which
// keeps whatever it removes or replaces.
func (j Journal) Undo(s Selection, o Options) (Result, error) {
	unlock, err := j.lock()
	if err != nil {
		return Result{}, fmt.Errorf("cannot lock the undo store: %w", err)
	}
	defer unlock()
	result, err := j.undoKept(s, o)
	if err == nil && s.ID == "" && j.wasPruned(s.Session) {
		result.NotKept = append(result.NotKept, Problem{
			"earlier changes of the session " + s.Session, "their entries were pruned; max_size and max_days under [undo] say when",
		})
	}
	return result, err
}

func (j Journal) wasPruned(session string) bool {
	return session != "" && (j.Session == "" || j.Session == session) &&
		slices.ContainsFunc(j.projects(), func(project string) bool { return j.Store.Pruned(project, session) })
}

func (j Journal) undoKept(s Selection, o Options) (Result, error) {
	for attempt := 1; ; attempt++ {
		h, err := j.settled()
		if err != nil {
			return Result{}, err
		}
		targets, err := h.pick(s)
		if err != nil || len(targets) == 0 {
			return Result{}, err
		}
		if targets[0].undone {
			return h.already(targets[0])
		}
		// An undo that was cut short is first taken back, and then done afresh.
		broken := unfinished(targets)
		if broken == nil {
			return h.undo(targets, s.Paths, o)
		}
		first := o
		first.ID, first.Command = o.ID+"."+strconv.Itoa(attempt), "(taking back an undo that was interrupted)"
		if result, err := h.undo([]*past{broken}, nil, first); err != nil || len(result.Conflicts) > 0 || o.DryRun {
			return result, err
		}
	}
}

func unfinished(targets []*past) *past {
	for _, p := range targets {
		if len(p.interrupted) == 0 {
			continue
		}
		if deeper := unfinished(p.interrupted[:1]); deeper != nil {
			return deeper
		}
		return p.interrupted[0]
	}
	return nil
}

func (h *history) already(p *past) (Result, error) {
	tree, err := p.tree()
	if err != nil {
		return Result{}, err
	}
	described := p.describe(tree, (*entry.Node).Changed)
	if p.gap {
		described.NotKept = append(described.NotKept, p.unrecorded())
	}
	return Result{Entries: []Entry{described}, Already: true, NotKept: described.NotKept}, nil
}

// undo takes back the targets, which are in order from the latest.
func (h *history) undo(targets []*past, paths []string, o Options) (result Result, err error) {
	var cursor disk.Cursor
	defer cursor.Close()
	oldest := targets[len(targets)-1]
	var own []*past
	if len(oldest.Undoes) > 0 {
		own = []*past{oldest}
	}
	w := view{versions: newVersions(own, h.after(oldest)), cursor: &cursor}
	for _, p := range targets {
		release, err := p.hold()
		if errors.Is(err, errRunning) && len(targets) > 1 {
			result.NotKept = append(result.NotKept, Problem{"the changes of " + p.id(), "it is still running"})
			continue
		} else if err != nil {
			return Result{}, err
		}
		defer release()
		pl := p.plan
		if pl == nil {
			if pl, err = newPlan(p, paths); err != nil {
				return Result{}, err
			}
		}
		pl.check(w)
		if len(paths) > 0 && len(pl.chosen)+len(pl.lost) == 0 {
			continue
		}
		w.plans = append(w.plans, pl)
		result.Entries = append(result.Entries, p.describe(pl.tree, func(n *entry.Node) bool { return pl.chosen[n] }))
		if !o.Force {
			result.Conflicts = append(result.Conflicts, pl.conflicts...)
		}
	}
	idle := len(paths) > 0 && !slices.ContainsFunc(w.plans, func(pl *plan) bool { return len(pl.chosen) > 0 })
	if len(result.Conflicts) == 0 && !o.DryRun && !idle && len(w.plans) > 0 {
		defer h.renew(h.waitingOn(w.plans))
		result.Redo, err = o.ID, h.carryOut(w, paths, o)
	}
	for i, pl := range w.plans {
		result.Entries[i].omit(pl.lost)
		result.NotKept, result.Stayed = append(result.NotKept, pl.lost...), append(result.Stayed, pl.stayed...)
	}
	return result, err
}

var errRunning = errors.New("it is still running")

// hold keeps an entry from being pruned.
func (p *past) hold() (release func(), err error) {
	if !p.closed {
		return nil, hint.Wrap(fmt.Errorf("cannot undo %s: %w", p.id(), errRunning), "wait for it or end it; or name another entry, from guardrun changes")
	}
	log, err := entry.Open(p.Dir)
	if err != nil {
		return nil, p.damaged(err)
	}
	if !log.Lock() {
		log.Release()
		return nil, fmt.Errorf("cannot undo %s: it is being removed from the store", p.id())
	}
	return log.Release, nil
}

func (h *history) carryOut(w view, paths []string, o Options) error {
	spec := record.Spec{Store: h.Store, ID: o.ID, Session: o.Session, Command: o.Command, Project: h.Project}
	var ids []string
	for _, pl := range w.plans {
		if err := pl.makeWay(pl.tree.Top, w.cursor); err != nil {
			return fmt.Errorf("nothing was undone: %w", err)
		}
		ids, spec.Roots = append(ids, pl.id()), append(spec.Roots, pl.Roots...)
	}
	slices.Sort(spec.Roots)
	spec.Roots = slices.Compact(spec.Roots)
	recorder, err := record.NewUndo(spec, ids, paths)
	if err != nil {
		return fmt.Errorf("nothing was undone, because the undo itself cannot be recorded: %w", err)
	}
	err = confined(writable(spec, w.plans), func() error {
		for i, pl := range w.plans {
			if err := restore(pl, w.versions, recorder, h.Store.Dir, i == len(w.plans)-1); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		recorder.Abort()
		return hint.Wrap(fmt.Errorf("the undo stopped halfway: %w", err), "nothing is lost; remove the cause and run it again")
	}
	recorder.Close()
	return nil
}

// makeWay makes the missing folders above the roots in which something is to be
// put back. Nothing was kept of them.
func (pl *plan) makeWay(above *entry.Node, cursor *disk.Cursor) error {
	for _, n := range above.Before {
		if pl.Covers(n.Origin()) || !pl.needs(n) {
			continue
		}
		name, err := cursor.Name(n.Origin())
		if state, _ := cursor.Look(n.Origin()); err == nil && !state.IsFolder() {
			err = unix.Mkdirat(name.Dir, name.Base, 0o777)
		}
		if err != nil {
			return fmt.Errorf("cannot make the folder %s: %w", n.Origin(), err)
		}
		if err := pl.makeWay(n, cursor); err != nil {
			return err
		}
	}
	return nil
}

// writable returns where the plans have to write. A root that is missing, or was
// itself made or moved, needs the folder around it.
func writable(spec record.Spec, plans []*plan) []string {
	list := append(slices.Clone(spec.Roots), spec.Store.Dir)
	for _, pl := range plans {
		for _, root := range pl.Roots {
			if n := pl.tree.Find(root); !exists(root) || n != nil && (n.Made() || n.Moved()) {
				dir, _ := disk.Split(root)
				list = append(list, dir)
			}
		}
	}
	return list
}

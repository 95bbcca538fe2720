//go:build unix

package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/plan"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// Journal is one project's part of the store.
type Journal struct {
	Store   store.Store
	Project string
	// Parts are the project's worktrees, and Wholes the projects of which it is one.
	Parts, Wholes []string
	// Session, if set, is the only one whose entries can be seen and undone.
	Session string
	// Except, if set, is the id of an entry that is passed over while it is open.
	Except string
	// Hides, if set, reports the paths whose content must not be shown.
	Hides func(path string) bool

	sharesSession bool // it is one of several that OfSession has returned
}

// A storedEntry is an entry whose rows are read only when they are needed.
type storedEntry struct {
	plan.Entry
	manifest  *manifest.Manifest
	elsewhere bool  // it is another folder's, and changed nothing here
	err       error // why it cannot be read
}

// A history reads a project's entries from the latest back, as far as needed.
type history struct {
	Journal
	refs []store.Ref    // not read yet, oldest first
	read []*storedEntry // latest first
	// By id, the time of the latest undo in effect that took back all of an entry, and any of it.
	undone, undoneInPart map[string]int64
	unmet                map[string]int64 // the time in undone, if that undo had to leave something
	waiting              []waiting
}

func (j Journal) history() (*history, error) {
	if err := j.Store.Check(); err != nil {
		return nil, err
	}
	refs, err := j.list()
	refs = slices.DeleteFunc(refs, func(ref store.Ref) bool { return ref.Open && ref.ID == j.Except })
	return &history{Journal: j, refs: refs, undone: map[string]int64{}, undoneInPart: map[string]int64{}, unmet: map[string]int64{}}, err
}

// settled is history, after a moment's wait for a command that has just been
// killed. Its supervisor may die a little later than its caller hears of it.
func (j Journal) settled() (h *history, err error) {
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		if h, err = j.history(); err != nil || pause > 200*time.Millisecond || len(h.refs) == 0 {
			return h, err
		}
		if latest := h.refs[len(h.refs)-1]; !latest.Open || strings.HasSuffix(latest.ID, record.FollowUpSuffix) {
			return h, nil
		}
		time.Sleep(pause)
	}
}

// backwards yields the entries that the caller may see, latest first.
func (h *history) backwards(yield func(*storedEntry) bool) {
	for i := 0; i < len(h.read) || h.readNext(); i++ {
		if e := h.read[i]; !e.elsewhere && (h.Session == "" || e.Session == h.Session || e.err != nil) && !yield(e) {
			return
		}
	}
}

func (h *history) readNext() bool {
	for len(h.refs) > 0 {
		ref := h.refs[len(h.refs)-1]
		h.refs = h.refs[:len(h.refs)-1]
		e, idle := open(ref)
		if _, gone := os.Lstat(ref.Dir); e.err != nil && (ref.Open || errors.Is(gone, fs.ErrNotExist)) {
			continue // it is being started, or has been forgotten
		}
		if idle != nil {
			h.waiting = append(h.waiting, waiting{ref, idle})
			continue
		}
		h.relate(e)
		e.elsewhere = h.isElsewhere(e)
		h.read = append(h.read, e)
		return true
	}
	return false
}

// open reads an entry's header. For one that waits for its call, it returns the paths that it has kept.
func open(ref store.Ref) (e *storedEntry, idle []string) {
	e = &storedEntry{Entry: plan.Entry{Ref: ref}}
	var err error
	if e.manifest, err = manifest.Open(ref.Dir); errors.Is(err, fs.ErrNotExist) {
		var log *entry.Log
		if log, err = entry.Open(ref.Dir); err == nil {
			defer log.Release()
			if kept, isIdle := log.Idle(); isIdle {
				return e, append([]string{}, kept...)
			}
			if e.manifest, err = log.Preview(); !ref.Open && !log.Closed {
				err = manifest.ErrDamaged
			}
		}
	}
	if err != nil {
		e.err = e.damaged(err)
		return e, nil
	}
	e.Header, e.Totals = e.manifest.Header, e.manifest.Totals
	e.Roots, e.Rebuildable = e.rebaseAll(e.Roots), e.rebaseAll(e.Rebuildable)
	e.Surveys = map[string][]byte{}
	for dir, survey := range e.manifest.Surveys {
		e.Surveys[e.rebase(dir)] = survey
	}
	return e, nil
}

func (e *storedEntry) rebase(path string) string { return e.Ref.Rebase(e.Project, path) }

func (e *storedEntry) rebaseAll(list []string) (moved []string) {
	for _, path := range list {
		moved = append(moved, e.rebase(path))
	}
	return moved
}

// relate notes whether later entries have undone e, and what e itself undoes. A
// redo of e, even of a part, also overrules the undos that came between the two.
func (h *history) relate(e *storedEntry) {
	redone, partly := h.undoneInPart[e.Ref.ID], map[string]bool{}
	for _, id := range e.Partly {
		partly[id] = true
	}
	e.Undone = h.undone[e.Ref.ID] != 0
	e.Remains = e.Undone && h.unmet[e.Ref.ID] == h.undone[e.Ref.ID]
	for _, id := range e.Undoes {
		if !e.Undone {
			h.undoneInPart[id] = max(h.undoneInPart[id], e.Ref.At)
		}
		if h.undone[id] < redone {
			h.undone[id] = 0
		} else if redone == 0 && e.Finished && !partly[id] {
			h.undone[id] = max(h.undone[id], e.Ref.At)
		}
	}
	for _, id := range e.Unmet {
		if h.undone[id] == e.Ref.At {
			h.unmet[id] = e.Ref.At
		}
	}
}

func (e *storedEntry) damaged(err error) error {
	return hint.Wrap(fmt.Errorf("cannot read the entry %s in the undo store: %w", e.Ref.ID, err), "guardrun changes forget "+e.Ref.ID+" drops it")
}

// load reads the rows.
func (e *storedEntry) load() error {
	if e.err != nil || e.Rows != nil {
		return e.err
	}
	e.Rows = make([]manifest.Row, 0, min(e.Totals.Rows, 1<<20))
	err := e.manifest.Each(func(row manifest.Row) {
		row.Path, row.From = e.rebase(row.Path), e.rebase(row.From)
		e.Rows = append(e.Rows, row)
	})
	if err != nil {
		e.Rows, e.err = nil, e.damaged(err)
	}
	return e.err
}

// touches reports whether a row is at, below or, as a moved folder, above one of the paths.
func (e *storedEntry) touches(wanted []string) bool {
	return e.load() != nil || slices.ContainsFunc(e.Rows, func(row manifest.Row) bool {
		return slices.ContainsFunc(wanted, func(path string) bool {
			return paths.Within(row.Path, path) || row.Kind == manifest.Move && (paths.Within(row.From, path) || paths.Within(path, row.From))
		})
	})
}

// Enclosing returns the nearest folder above the project that has entries of its
// own, or "". A command belongs to the project in which it was started.
func (j Journal) Enclosing() string {
	for dir := range paths.Upward(j.Project) {
		if refs, _ := j.Store.List(dir); dir != j.Project && j.Session == "" && len(refs) > 0 {
			return dir
		}
	}
	return ""
}

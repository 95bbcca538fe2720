//go:build unix

package journal

import (
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/plan"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// Entries returns the project's entries, or those of one session, oldest first.
// The error is about those that cannot be read.
func (j Journal) Entries(session string) (entries []Entry, err error) {
	h, err := j.settled()
	if err != nil {
		return nil, err
	}
	for e := range h.backwards {
		if session != "" && e.Session != session && e.err == nil {
			continue
		}
		if failed := e.load(); failed != nil {
			err = errors.Join(err, failed)
		} else if e.Listed() || len(e.Undoes) > 0 {
			entries = append(entries, describe(&e.Entry, e.rows, j.Project))
		}
		e.Rows = nil
	}
	slices.Reverse(entries)
	return entries, err
}

// Sum returns what a session has changed and not undone, as one entry.
func (j Journal) Sum(session string) (sum Entry, err error) {
	h, err := j.settled()
	if err != nil {
		return sum, err
	}
	work, err := h.named(Selection{Session: session})
	if len(work) == 0 {
		return sum, err
	}
	choice, err := h.choice(work, nil, false)
	if err != nil {
		return sum, err
	}
	standing := plan.Standing(choice)
	for _, e := range slices.Backward(work) {
		for row := range e.rows {
			if row.Before.Lost != "" && !e.Undone && (standing[row] || row.Kind == manifest.Untracked) {
				sum.NotKept = append(sum.NotKept, Problem{Path: relative(row.Path, j.Project), Reason: row.Before.Lost})
			}
		}
	}
	sum.Files = changes(choice.Entries, standing, j.Project)
	return sum, nil
}

// Summaries returns a function that says in a line what the entry with an id
// changed, in whichever project, or "". It lists the store at its first call.
func Summaries(s store.Store) func(id string) string {
	refs := sync.OnceValue(func() map[string]store.Ref {
		byID := map[string]store.Ref{}
		for _, ref := range s.All() {
			byID[ref.ID] = ref
		}
		return byID
	})
	return func(id string) string {
		ref, known := refs()[id]
		if !known {
			return ""
		}
		if e, idle := open(ref); idle == nil && e.load() == nil && e.Listed() {
			return describe(&e.Entry, e.rows, e.rebase(e.Project)).Summary()
		}
		return ""
	}
}

func (e *storedEntry) rows(yield func(*manifest.Row) bool) {
	for i := 0; i < len(e.Rows) && yield(&e.Rows[i]); i++ {
	}
}

// describe returns an entry with what some of its rows add up to.
func describe(e *plan.Entry, rows iter.Seq[*manifest.Row], project string) Entry {
	described := Entry{
		ID: e.Ref.ID, Session: e.Session, At: time.Unix(0, e.At), Command: e.Command, Bytes: e.Bytes,
		Undoes: e.Undoes, Partly: slices.Concat(e.Partly, e.Unmet), Undone: e.Undone && !e.Remains, PartlyUndone: e.Remains && !e.Ref.Expired,
		Running: e.Ref.Open, Killed: !e.Ref.Open && !e.Finished, Partial: e.Partial, FollowUp: e.FollowUp, Incomplete: e.Gap, Expired: e.Ref.Expired,
	}
	if e.Ref.Expired {
		described.Bytes = 0
	}
	counted := map[*manifest.Row]bool{}
	for row := range rows {
		if counted[row] = true; row.Before.Lost != "" && row.Differs() {
			described.NotKept = append(described.NotKept, Problem{Path: relative(row.Path, project), Reason: row.Before.Lost})
		}
	}
	described.Files, described.Rebuildable = changes([]*plan.Entry{e}, counted, project), allRelative(e.Rebuildable, project)
	return described
}

// changes lists by path what some rows of the entries add up to.
func changes(entries []*plan.Entry, rows map[*manifest.Row]bool, project string) []Change {
	files, filled := []Change{}, map[string]bool{}
	for _, net := range plan.Sum(entries, rows) {
		c := Change{Path: relative(net.Path, project), Kind: Modified, From: relative(net.From, project), Folder: net.Folder}
		switch {
		case net.From != "":
			c.Kind = Moved
		case !net.Before:
			c.Kind = Created
		case !net.After:
			c.Kind = Deleted
		}
		files, filled[filepath.Dir(c.Path)], filled[filepath.Dir(c.From)] = append(files, c), true, true
	}
	slices.SortStableFunc(files, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(files, func(c Change) bool {
		return c.Path != "." && filled[c.Path] && c.Folder && (c.Kind == Created || c.Kind == Deleted)
	})
}

func allRelative(list []string, project string) (names []string) {
	for _, path := range list {
		names = append(names, relative(path, project))
	}
	return names
}

func relative(path, project string) string {
	switch {
	case path == project:
		return "."
	case paths.Within(path, project):
		return paths.Below(path, project)
	}
	return path
}

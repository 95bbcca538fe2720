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
	var net netChanges
	standing := plan.Standing(choice)
	for _, e := range slices.Backward(work) {
		rows := slices.DeleteFunc(slices.Collect(e.rows), func(row *manifest.Row) bool { return e.Undone || !standing[row] && row.Kind != manifest.Untracked })
		part := describe(&e.Entry, slices.Values(rows), j.Project)
		sum.NotKept = append(sum.NotKept, part.NotKept...)
		for _, change := range part.Files {
			net.add(change)
		}
	}
	sum.Files = net.list()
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
		ID: e.Ref.ID, Session: e.Session, At: time.Unix(0, e.At), Command: e.Command, Bytes: e.Bytes, Undoes: e.Undoes, Undone: e.Undone,
		Running: e.Ref.Open, Killed: !e.Ref.Open && !e.Finished, Partial: e.Partial, FollowUp: e.FollowUp, Incomplete: e.Gap, Expired: e.Ref.Expired,
	}
	if e.Ref.Expired {
		described.Bytes = 0
	}
	var net netChanges
	origins := origins{}
	// A file that has no change yet is named as it was before the command.
	source := func(path string) string {
		if name := relative(path, project); net.has(name) {
			return name
		}
		return relative(origins.of(path), project)
	}
	for row := range rows {
		if !row.Differs() {
			continue
		}
		path := relative(row.Path, project)
		if row.Before.Lost != "" {
			described.NotKept = append(described.NotKept, Problem{Path: path, Reason: row.Before.Lost})
		}
		change := Change{Path: path, Kind: Modified, Folder: row.Before.IsFolder() || row.After.IsFolder()}
		switch {
		case row.Kind == manifest.Untracked:
			continue
		case row.Kind == manifest.Move:
			change.Kind, change.From = Moved, source(row.From)
			if change.Folder {
				net.carry(relative(row.From, project), path)
				origins[row.Path] = origins.of(row.From)
				delete(origins, row.From)
			}
		case !row.Before.Exists():
			change.Kind = Created
		case !row.After.Exists():
			change.Kind, change.Path = Deleted, source(row.Path)
		}
		net.add(change)
	}
	files, filled := net.list(), map[string]bool{}
	for _, c := range files {
		filled[filepath.Dir(c.Path)], filled[filepath.Dir(c.From)] = true, true
	}
	described.Files = slices.DeleteFunc(files, func(c Change) bool {
		return c.Path != "." && filled[c.Path] && c.Folder && (c.Kind == Created || c.Kind == Deleted)
	})
	slices.SortStableFunc(described.Files, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	for _, path := range e.Rebuildable {
		described.Rebuildable = append(described.Rebuildable, relative(path, project))
	}
	return described
}

// origins has, for the folders that an entry has moved so far, where they were before it.
type origins map[string]string

func (o origins) of(path string) string {
	for dir := path; len(o) > 0 && len(dir) > 1; dir = filepath.Dir(dir) {
		if origin, moved := o[dir]; moved {
			return origin + path[len(dir):]
		}
	}
	return path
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

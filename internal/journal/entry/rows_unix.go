//go:build unix

package entry

import (
	"cmp"
	"iter"
	"slices"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// A row is a manifest's row that later records can still change or cancel.
type row struct {
	kind          manifest.Kind
	at            int64
	path, from    string
	before, after *manifest.Side // nil for no file; hard links share their before
	open          bool
	watched       bool // only a job had the file open, so it counts only if it changed
	canceled      bool
	sealsBefore   uint32 // how many Seal records precede it
	origin        manifest.Origin

	folders  [2]*node // in which path and from lie
	previous *row     // of a creation: the row that freed its name
	content  *row     // of a move: the earlier row that says how the file was left
}

func (r *reducer) add(w *row) *row {
	const fewRows = 1024
	if len(r.rows) >= r.compactAt {
		r.rows = slices.DeleteFunc(r.rows, func(w *row) bool { return w.canceled })
		r.compactAt = 2*len(r.rows) + fewRows
	}
	w.at, w.sealsBefore = r.now, r.seals.count()
	for _, folder := range w.folders {
		if folder != nil {
			folder.uses++
		}
	}
	r.rows = append(r.rows, w)
	return w
}

// isLatest reports whether no row has come after this one.
func (r *reducer) isLatest(w *row) bool {
	return r.rows[len(r.rows)-1] == w && w.sealsBefore == r.seals.count()
}

func cancel(rows ...*row) {
	for _, w := range rows {
		for _, folder := range w.folders {
			if folder != nil && !w.canceled {
				folder.uses--
			}
		}
		w.canceled = true
	}
}

// becomeDeletion makes a file's first row say that it was deleted.
func (w *row) becomeDeletion(before *manifest.Side) {
	if w.kind == manifest.Move {
		w.folders[0].uses--
		w.kind, w.path, w.from, w.folders = manifest.Change, w.from, "", [2]*node{w.folders[1]}
	}
	w.before, w.after, w.content, w.open, w.watched = before, nil, nil, false, false
}

func (w *row) isDeletion() bool {
	return !w.canceled && w.kind == manifest.Change && w.before != nil && w.after == nil
}

func (w *row) public() manifest.Row {
	out := manifest.Row{Kind: w.kind, At: w.at, Path: w.path, From: w.from, Open: w.open, Origin: w.origin}
	if w.before != nil {
		out.Before = *w.before
	}
	if w.after != nil {
		out.After = *w.after
	}
	if w.kind == manifest.Move {
		before, after := w.before, cmp.Or(w.after, w.before)
		if w.content != nil && w.content.after != nil {
			before, after = w.content.after, w.content.after
		}
		out.Before, out.After = manifest.Side{State: before.State}, manifest.Side{State: after.State}
		out.Before.Changed, out.After.Changed = 0, 0 // the move has renewed it
	}
	return out
}

// finish joins each deletion of a file with the creation that took its name, and
// returns the rows that say something.
func (r *reducer) finish() iter.Seq[manifest.Row] {
	for _, w := range r.rows {
		if gone := w.previous; gone != nil && !w.canceled && gone.isDeletion() && restorable(gone.before.State) &&
			!gone.before.IsFolder() && !w.after.IsFolder() {
			gone.after, gone.open, gone.origin, w.canceled = w.after, w.open, w.origin, true
		}
	}
	kept := r.rows[:0]
	for _, w := range r.rows {
		if !w.canceled && (w.kind != manifest.Change || r.matters(w)) {
			kept = append(kept, w)
		}
	}
	r.rows = kept
	return r.seals.among(kept, r.header.At)
}

func restorable(state disk.State) bool {
	kind := state.Type()
	return kind == disk.Regular || kind == disk.Folder || kind == disk.Symlink || kind == disk.Pipe
}

// matters reports whether a change is worth a row. One that leaves the content as
// it was still is if the file's version or links are new, for later rows start there.
func (r *reducer) matters(w *row) bool {
	change := w.public()
	before, after := change.Before, change.After
	if !after.Exists() {
		return restorable(before.State)
	}
	if change.Open = change.Open && !w.watched; change.Differs() || after.Unknown {
		return true
	}
	if gitfile.IsIndex(w.path) && before.Sum != "" && !r.isUndo {
		return false // git has only refreshed it
	}
	return !after.IsFolder() && (before.Version != after.Version || before.Links != after.Links)
}

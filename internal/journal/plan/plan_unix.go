//go:build unix

// Package plan works out what taking back some entries comes to. It only reads.
//
// The rows of all entries are sorted into two kinds of history. A slot is a name
// in a folder, and its history says which object was there. An object is a file
// or a folder, followed through moves, and its history says what it held. A gap
// between one change's after and the next one's before is someone else's work.
// Each history is taken back by itself, the results are checked to form a tree,
// and the difference between that tree and the disk is the list of steps.
package plan

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// Entry is a stored entry, with its paths as they are today.
type Entry struct {
	Ref store.Ref
	manifest.Header
	manifest.Totals
	Rows   []manifest.Row
	Undone bool // an undo has taken back all of it that can be, and has not been redone
	// Remains says that this undo had to leave something, such as a commit on which someone has built.
	Remains bool
}

// Choice says what to take back.
type Choice struct {
	// Entries are, oldest first, the Work and all that have changed anything since it began.
	Entries, Work []*Entry
	Paths         []string // if there are any, only these count
	Store         string   // its folder, which may lie in a root
	Force         bool
	SkipConflicts bool
}

// Problem is a path that is not taken back, and why.
type Problem struct {
	Path, Reason string
	Because      *Entry // the later entry that is in the way, if one is
}

// Taken is the part of an entry that a plan takes back.
type Taken struct {
	*Entry
	Rows []*manifest.Row
}

// Plan is what an undo will do. With Conflicts it has no steps.
type Plan struct {
	Roots []string // no step lies outside these
	Above []string // missing folders above the roots, outermost first
	Steps []Step

	Taken         []Taken // latest first
	manifest.Undo         // what the undo's own entry says of the others

	Refs   []string // what happens to git's refs, in words
	Merged []string // files in which someone else's edits stay
	Gone   []string // made by the work, and since deleted or moved out of the roots
	Open   []string // chosen files that a job still has open for writing

	Conflicts []Problem
	Skipped   []Problem // conflicts that are left as they are
	NotKept   []Problem // there is nothing to restore these from
	Left      []Problem // git's refs that others have moved on
	Stayed    []Problem // made by the work, and left on purpose
}

// Action says what a Step does.
type Action int

// The actions.
const (
	Remove     Action = iota + 1 // a file, or a folder if it is empty
	RemoveTree                   // a folder with all in it
	Move                         // From comes to Path
	MakeFolder
	Put     // a new file
	Replace // a new file in the place of another
	Link    // Path becomes another name of From
	Overwrite
	Touch
	TouchTree // the files in a folder
	SetAccess
	Unlock // SetAccess, so that the owner can work in a folder; it may fail
)

// ChangesName reports whether the action needs rights on the folder around its path.
func (a Action) ChangesName() bool { return a < Overwrite }

// Step is one change to the disk. Its paths hold once the steps before it are taken.
type Step struct {
	Action     Action
	Path, From string
	Content    Content
	Fresh      bool // the file gets the current time, so that make notices it
}

// SpareName returns a name under which a file can wait for its place.
func SpareName() string { return ".guardrun-" + strconv.FormatUint(rand.Uint64(), 36) }

// A planner is one attempt to take back the chosen slots.
type planner struct {
	*history
	*Plan
	force    bool
	blocked  []*slot         // those with a conflict
	named    map[string]bool // the paths of the conflicts
	reverted []*object
	remains  map[*entry]bool // something of theirs cannot be taken back
}

// Make compares the entries with the disk, and plans the undo.
func Make(c Choice) (*Plan, error) {
	h := newHistory(c)
	defer h.cursor.Close()
	h.look(h.top, "/")
	h.choose(c.Paths)
	h.findStrays()
	var skipped []Problem
	for {
		p := planner{history: h, Plan: &Plan{Roots: h.roots, Skipped: skipped}, force: c.Force, named: map[string]bool{}, remains: map[*entry]bool{}}
		if err := p.revert(); err != nil {
			return nil, err
		}
		if p.shape(); len(p.Conflicts) > 0 && c.SkipConflicts && h.spread(p.blocked, false) {
			skipped = append(skipped, p.Conflicts...)
			continue
		}
		if p.account(c.Paths); len(p.Conflicts) == 0 {
			p.order()
		}
		return p.Plan, nil
	}
}

// conflict reports whether force overrules it.
func (p *planner) conflict(s *slot, reason string, later *change) bool {
	if p.force {
		return true
	}
	at := s
	for folder := s.folder; folder.now == nil && folder.home.now == nil || folder.now == nil && !folder.home.chosen; folder = folder.home.folder {
		if now := folder.home.now; now != nil {
			at, reason = folder.home, difference(now, folder)
			break
		}
	}
	p.block(s, at.path(), reason, later)
	return false
}

// block notes a conflict at path that keeps s from being taken back.
func (p *planner) block(s *slot, path, reason string, later *change) {
	p.blocked = append(p.blocked, s)
	if p.named[path] {
		return
	}
	p.named[path] = true
	found := Problem{Path: path, Reason: reason}
	if later != nil {
		found.Because, found.Reason = later.entry.Entry, later.entry.Ref.ID+" has "+later.verb()+" since"
	}
	p.Conflicts = append(p.Conflicts, found)
}

// account says which rows are taken back, and what the entries themselves lack.
func (p *planner) account(paths []string) {
	for _, o := range p.reverted {
		if s := o.place(); s != nil && o.want != nil && o.want.Merged() {
			p.Merged = append(p.Merged, s.path())
		}
		if o.now != nil && slices.ContainsFunc(o.changes, func(c *change) bool { return c.end == math.MaxInt64 }) {
			p.Open = append(p.Open, o.home.path())
		}
	}
	taken, some, partly := map[*manifest.Row]bool{}, map[*entry]bool{}, map[*entry]bool{}
	for _, s := range p.slots {
		if o := s.holds; s.chosen && !s.byGit && o != nil && o.now == nil && s.now == nil && s.want == nil && s.folder.now != nil && slices.ContainsFunc(s.changes, (*change).inEffect) {
			p.Gone = append(p.Gone, s.path())
		}
		for _, c := range s.changes {
			if s.left && c.row.Differs() && (c.inEffect() || c.entry.Remains) {
				p.remains[c.entry] = true
			}
			switch {
			case c.entry.role == other, !c.row.Differs():
			case !s.chosen:
				partly[c.entry] = partly[c.entry] || !c.cancelled
			case !c.cancelled || s.want != s.now && !slices.ContainsFunc(s.changes, (*change).isUndo):
				if some[c.entry] = true; !c.needsNoStep() && (c.after != nil || !c.isMove()) {
					taken[c.row] = true
				}
			}
		}
	}
	for _, e := range slices.Backward(p.entries) {
		if e.role == other {
			continue
		}
		var rows []*manifest.Row
		for i := range e.Rows {
			if row := &e.Rows[i]; taken[row] {
				rows = append(rows, row)
			} else if row.Kind == manifest.Untracked && (len(paths) == 0 || withinAny(row.Path, paths)) {
				p.NotKept, some[e] = append(p.NotKept, Problem{Path: row.Path, Reason: row.Before.Lost}), some[e] || !e.Undone
				p.remains[e] = true
			}
		}
		if reason := "the log could not be continued"; e.role == work && e.Gap {
			if e.Ref.Expired {
				reason = "its entry has expired"
			}
			p.NotKept = append(p.NotKept, Problem{Path: "other changes of " + e.Ref.ID, Reason: reason})
		}
		if e.role == work && e.Remains && len(paths) == 0 && e.isUndoneByOthers() {
			// What that undo left can be told only together with all that it took back.
			p.Left = append(p.Left, Problem{Path: "the rest of " + e.Ref.ID, Reason: "an undo of several entries had to leave it; repeat that undo to try again"})
			p.remains[e] = true
		}
		if e.role == work && (some[e] || len(paths) == 0 && !e.Undone && (e.Gap || e.Dropped || len(e.Undoes) > 0)) {
			p.Taken = append(p.Taken, Taken{e.Entry, rows})
		}
		if e.reverts && e.Finished && !e.Undone {
			continue // an earlier undo of the same work still stands, so it can be redone
		}
		if p.Undoes = append(p.Undoes, e.Ref.ID); partly[e] || len(paths) > 0 && !some[e] || e.role == follower && len(paths)+len(p.Skipped) > 0 {
			p.Partly = append(p.Partly, e.Ref.ID)
		} else if p.remains[e] || e.Gap {
			p.Unmet = append(p.Unmet, e.Ref.ID)
		}
	}
}

// needsNoStep reports whether the undo must not claim the change: its slot cannot
// go back, git's file stays as it is, or someone has removed the new file already.
func (c *change) needsNoStep() bool {
	s := c.slot
	if s.left || s.want != s.now {
		return s.left
	}
	return s.byGit && (s.now == nil || s.now.want == nil) || s.now == nil && c.is != nil && c.is == s.holds && c.is.now == nil
}

//go:build unix

package plan

import (
	"slices"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/merge"
)

// A run is chosen changes with nobody else's between them. It leads from the
// before of one to the after of the other.
type run struct{ first, last *change }

// runs returns what there is to take back of a history, oldest first. joins
// reports whether a change starts where another ended; a nil one is the present.
//
// If nobody else has been at work, that is one run through all undos and redos,
// which is why their order cannot matter. Otherwise it is the work that stands.
func runs(changes []*change, joins func(earlier, later *change) bool) []run {
	start := slices.IndexFunc(changes, func(c *change) bool { return c.entry.role == work || c.inEffect() })
	if start < 0 {
		return nil
	}
	join := func(counts func(*change) bool) (list []run) {
		for _, c := range changes[start:] {
			if !counts(c) {
				continue
			}
			n := len(list) - 1
			switch overlaps := n >= 0 && c.entry != list[n].last.entry && c.row.At < list[n].last.until(); {
			case overlaps && max(c.entry.Until, c.end) < max(list[n].last.entry.Until, list[n].last.end): // it lies within the other
			case overlaps, n >= 0 && joins(list[n].last, c):
				list[n].last = c
			default:
				list = append(list, run{c, c})
			}
		}
		return list
	}
	if !slices.ContainsFunc(changes[start:], func(c *change) bool { return c.entry.role == other || c.cancelled && c.entry.isUndoneByOthers() }) {
		if all := join(func(*change) bool { return true }); len(all) == 1 && joins(all[0].last, nil) {
			return all
		}
	}
	return join((*change).inEffect)
}

// firstAfter returns the first change of someone else's command after c, which
// may be nil for the start. It returns nil if there is none.
func firstAfter(changes []*change, c *change) *change {
	for _, later := range changes[slices.Index(changes, c)+1:] {
		if later.isOthers() {
			return later
		}
	}
	return nil
}

// revert takes back the history of each chosen slot, and of the objects in them.
func (p *planner) revert() error {
	for _, s := range p.slots {
		s.want, s.left, s.clear, s.byGit = s.now, false, false, false
	}
	for _, o := range p.objects {
		o.want, o.access, o.replace = nil, nil, false
	}
	if err := p.revertRepositories(); err != nil {
		return err
	}
	listed := map[*object]bool{nil: true}
	for _, s := range p.slots {
		if !s.chosen || s.byGit {
			continue
		}
		p.revertSlot(s)
		for _, c := range s.changes {
			for _, o := range []*object{c.was, c.is} {
				if c.entry.role != other && !listed[o] {
					listed[o], p.reverted = true, append(p.reverted, o)
				}
			}
		}
	}
	for _, o := range p.reverted {
		p.revertObject(o)
	}
	return nil
}

// placings returns the changes that put another object in the slot, or none.
func (s *slot) placings() []*change {
	inPlace := func(c *change) bool { return c.was == c.is }
	if !slices.ContainsFunc(s.changes, inPlace) {
		return s.changes
	}
	return slices.DeleteFunc(slices.Clone(s.changes), inPlace)
}

func (s *slot) runs(changes []*change) []run {
	return runs(changes, func(earlier, later *change) bool {
		return later == nil && earlier.is == s.now || later != nil && earlier.is == later.was
	})
}

func (p *planner) revertSlot(s *slot) {
	changes := s.placings()
	for _, r := range slices.Backward(s.runs(changes)) {
		if r.first.was == r.last.is {
			continue
		}
		// A person may have done the undo's work already. A later command has built on the change.
		if s.want != r.last.is {
			if o := r.last.is; o != nil && o.movedTo != "" && !p.force {
				for o.home.folder.movedTo != "" { // only the outermost is named
					o = o.home.folder
				}
				p.block(s, o.home.path(), "it has been moved to "+o.movedTo+" since", nil)
			} else if later := firstAfter(changes, r.last); later != nil || s.want != r.first.was {
				p.conflict(s, difference(s.want, r.last.is), later)
			}
		}
		s.want = r.first.was
	}
}

func difference(seen, left *object) string {
	switch {
	case seen == nil:
		return "it has been deleted or moved since"
	case left == nil:
		return "it has been created since"
	case seen.kind == disk.Symlink && left.kind != disk.Symlink:
		return "a symlink has been put in its place since"
	case seen != left:
		return "it has been replaced since"
	}
	return "it has been changed since"
}

// contentRuns is runs for one aspect of an object.
func contentRuns(o *object, now Content, same func(a, b Content) bool) []run {
	return runs(o.changes, func(earlier, later *change) bool {
		if later == nil {
			return same(earlier.new(), now)
		}
		// The rows for two links of a file can both start before the command.
		sameStart := earlier.entry == later.entry && earlier.slot != later.slot && o.linked &&
			(earlier.after == nil || later.before == nil || later.before.Modified <= earlier.after.Modified)
		return sameStart || !earlier.isLate() && same(earlier.new(), later.old())
	})
}

// isLate reports whether someone else changed the file before its entry could note how it was left.
func (c *change) isLate() bool { return c.after != nil && c.after.Unknown }

func (p *planner) revertObject(o *object) {
	now := o.present()
	if !now.Exists() && o.lingers && len(o.changes) > 0 {
		last := o.changes[len(o.changes)-1] // it lives on where nothing is kept
		now = last.new()
		now.Origin = last.old().Origin
	}
	want := p.revertContent(o, now)
	if !want.Exists() {
		o.want = &want
		return
	}
	access := now
	for _, r := range slices.Backward(contentRuns(o, now, sameAccess)) {
		before, after := r.first.old(), r.last.new()
		if sameAccess(before, after) && access.Exists() || !before.Exists() {
			continue
		}
		if access.Exists() && after.Exists() && !sameAccess(access, after) && !sameAccess(access, before) {
			p.conflict(o.home, "its mode or owner has been changed since", firstAfter(o.changes, r.last))
		}
		access = before
	}
	o.want, o.access = &want, access.State
}

func sameAccess(a, b Content) bool {
	return a.Exists() == b.Exists() && (!a.Exists() || a.SameAccess(*b.State))
}

// revertContent returns what the object holds without the work, starting from now.
func (p *planner) revertContent(o *object, now Content) Content {
	for _, r := range slices.Backward(contentRuns(o, now, p.same)) {
		before, after := r.first.old(), r.last.new()
		if !r.last.isLate() && p.same(before, after) && (now.Exists() || sameAccess(before, after)) {
			continue
		}
		if during := firstAfter(o.changes, r.first); during != nil && during.row.At < r.last.until() && !o.isFolder() {
			if !p.conflict(o.home, "", during) {
				return now
			}
		}
		switch {
		case !r.last.isLate() && p.same(now, after), p.same(now, before):
		case !r.last.isLate() && p.mergeBack(&now, before, after):
			continue
		case !now.Exists():
			// With force it returns to where the work had it.
			if p.conflict(r.last.slot, difference(r.last.slot.now, o), firstAfter(o.changes, r.last)) && o.place() == nil {
				r.first.slot.want = o
			}
		default:
			p.conflict(o.home, difference(o, r.last.is), firstAfter(o.changes, r.last))
		}
		now = before
	}
	return now
}

// mergeBack takes the difference between before and after out of a text, and reports whether it could.
func (h *history) mergeBack(text *Content, before, after Content) bool {
	var sides [3][]byte
	for i, c := range []Content{after, *text, before} {
		if !c.Exists() || !c.IsRegular() || c.Size > MaxText {
			return false
		}
		var err error
		if sides[i], err = h.bytes(c); err != nil {
			return false
		}
	}
	merged, ok := merge.Text(sides[0], sides[1], sides[2])
	if ok {
		*text = text.withData(merged)
		text.Origin = before.Origin
	}
	return ok
}

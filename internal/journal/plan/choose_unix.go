//go:build unix

package plan

import (
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
)

func (s *slot) isWork() bool {
	return slices.ContainsFunc(s.changes, func(c *change) bool { return c.entry.role != other })
}

// choose picks the slots at and below the paths, or all that the work changed,
// and with them those without which they cannot be taken back.
func (h *history) choose(wanted []string) {
	var named []*slot
	entered := map[*object]bool{}
	var add func(*slot)
	add = func(s *slot) {
		named = append(named, s)
		for _, c := range s.changes {
			for _, o := range []*object{c.was, c.is} {
				if c.entry.role != other && o.isFolder() && !entered[o] {
					entered[o] = true
					for _, inner := range o.inner {
						add(inner)
					}
				}
			}
		}
	}
	for _, s := range h.slots {
		switch {
		case !s.isWork():
		case len(wanted) == 0:
			s.chosen = true
		case withinAny(s.path(), wanted) || withinAny(s.origin(), wanted) || slices.ContainsFunc(s.changes, func(c *change) bool { return c.names(wanted) }):
			add(s)
		case slices.ContainsFunc(s.changes, func(c *change) bool { return h.carriedOff(c, wanted) }):
			named = append(named, s)
		}
	}
	h.spread(named, true)
	for _, slots := range h.byRepository() {
		if slices.ContainsFunc(slots, func(s *slot) bool { return s.chosen }) {
			h.spread(slots, true) // git's files are right only all together
		}
	}
}

func (c *change) names(wanted []string) bool {
	return c.entry.role != other && (withinAny(c.row.Path, wanted) || c.isMove() && withinAny(c.row.From, wanted))
}

// carriedOff reports whether one of the paths went away with a folder that the change moved.
func (h *history) carriedOff(c *change, wanted []string) bool {
	return c.inEffect() && c.was.isFolder() && c.isMove() && slices.ContainsFunc(wanted, func(path string) bool {
		state, _ := h.cursor.Look(path)
		return paths.Within(path, c.row.From) && !state.Exists()
	})
}

// spread chooses slots or drops them, together with those that go with them: the
// other end of a move and the other links of a file. Choosing also takes the
// deleted folder around a slot, and the content of a new folder that is in the
// way. It reports whether anything changed.
func (h *history) spread(queue []*slot, chosen bool) (changed bool) {
	for len(queue) > 0 {
		s := queue[len(queue)-1]
		if queue = queue[:len(queue)-1]; s.chosen == chosen || !s.isWork() {
			continue
		}
		s.chosen, changed = chosen, true
		var first *change
		for _, c := range s.changes {
			if c.entry.role == other {
				continue
			}
			if first == nil {
				first = c
			}
			for _, o := range []*object{c.was, c.is} {
				if o != nil {
					queue = append(queue, o.slots...)
				}
			}
		}
		if !chosen || first.was == nil {
			continue
		}
		if s.folder.now == nil || first.was.isFolder() && first.isMove() {
			queue = append(queue, s.folder.slots...)
		}
		if s.now != first.was {
			queue = s.now.appendMade(queue)
		}
	}
	return changed
}

// appendMade adds all slots below a folder that the work made.
func (o *object) appendMade(list []*slot) []*slot {
	if o.isFolder() && o.isMadeByWork() {
		for _, s := range o.inner {
			list = s.now.appendMade(append(list, s))
		}
	}
	return list
}

func (o *object) isMadeByWork() bool {
	return slices.ContainsFunc(o.changes, func(c *change) bool { return c.entry.role != other && c.before == nil })
}

//go:build unix

package plan

import (
	"slices"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
)

// An ordering turns the wanted tree into steps. Meanwhile each object's home is
// where it lies after the steps so far.
type ordering struct {
	*planner
	ready    map[*object]bool // folders that can be worked in; true if a step had to unlock one
	aside    map[*object]bool // objects that wait under a spare name
	anchored map[*object]bool // files that are, as they should be, at their home
}

// order lists the steps. Files that stay are mended first. Then what is new or
// moved leaves, from the inside out, and the rest returns, from the outside in.
func (p *planner) order() {
	w := ordering{p, map[*object]bool{p.top: false}, map[*object]bool{}, map[*object]bool{}}
	for _, o := range p.objects {
		if o.now != nil && !o.isFolder() && !o.replace {
			w.mend(o)
		}
	}
	w.withdraw(p.top)
	w.fill(p.top)
	w.lock(p.top)
}

func (w ordering) add(action Action, s *slot, content Content, fresh bool) {
	path := w.reach(s)
	w.Steps = append(w.Steps, Step{Action: action, Path: path, Content: content, Fresh: fresh})
}

// reach returns the slot's path, once the folders on the way to it are unlocked.
func (w ordering) reach(s *slot) string {
	w.unlock(s.folder)
	return s.path()
}

func (w ordering) unlock(folder *object) {
	if _, known := w.ready[folder]; known {
		return
	}
	path := w.reach(folder.home)
	if w.ready[folder] = folder.now != nil && folder.now.Perm()&0o700 != 0o700 && withinAny(path, w.roots); w.ready[folder] {
		open := *folder.now
		open.Mode |= 0o700
		w.add(Unlock, folder.home, Content{State: &open}, false)
	}
}

// final returns what the object holds after the undo, with its mode and owner.
func (o *object) final() Content {
	content := o.present()
	if o.want != nil && o.want.Exists() {
		content = *o.want
	}
	if content.Exists() && o.access != nil && !content.SameAccess(*o.access) {
		state := *content.State
		state.Mode, state.UID, state.GID = o.access.Mode, o.access.UID, o.access.GID
		content.State = &state
	}
	return content
}

// mend restores a file in place, even one that then loses its name, if it has others.
func (w ordering) mend(o *object) {
	place := o.place()
	for _, s := range o.slots {
		if s.now == o && s.want == o {
			o.home, w.anchored[o] = s, o.linked
		}
	}
	if o.want == nil || !o.want.Exists() || place == nil && o.now.Links <= o.namesNow() {
		return
	}
	switch content := o.final(); {
	case !o.want.isLive():
		w.add(Overwrite, o.home, content, true)
		return
	case !content.SameAccess(*o.now):
		w.add(SetAccess, o.home, content, false)
	}
	if place != nil && place.now != o && o.kind == disk.Regular && place.isOutdated(o) {
		w.add(Touch, o.home, o.present(), true)
	}
}

// isOutdated reports whether something may have been built from another file in
// the slot since o left it. Git's index keeps its time, by which git knows what
// to check again.
func (s *slot) isOutdated(o *object) bool {
	left := slices.IndexFunc(s.changes, func(c *change) bool { return c.was == o && c.entry.role != other })
	return (s.now != nil || slices.ContainsFunc(s.changes[max(left, 0):], func(c *change) bool { return c.is != nil && (c.is != o || !o.isFolder()) })) && !gitfile.IsIndex(s.path())
}

// isReplaced reports whether one new file takes the place of the one in the slot.
func (s *slot) isReplaced() bool {
	o := s.want
	return o != nil && s.now != nil && !o.isFolder() && !s.now.isFolder() && (o.now == nil || o.replace) && o.place() == s &&
		(s.now == o || s.now.place() == nil)
}

func (w ordering) withdraw(folder *object) {
	for _, s := range folder.content() {
		o := s.now
		if o.isFolder() {
			w.withdraw(o)
		}
		switch {
		case o == nil, s.want == o && !o.replace, s.isReplaced():
		case o.place() != nil && !o.replace && !w.anchored[o] && !w.aside[o]:
			around := folder
			for around != w.top && around.place() == nil {
				around = around.home.folder
			}
			o.home = s
			w.move(o, &slot{folder: around, name: SpareName()})
			w.aside[o] = true
		case s.clear:
			w.add(RemoveTree, s, Content{}, false)
		default:
			w.add(Remove, s, Content{}, false)
		}
	}
}

func (w ordering) move(o *object, to *slot) {
	if o.isFolder() {
		w.unlock(o) // its .. is about to change
	}
	from, path := w.reach(o.home), w.reach(to)
	w.Steps, o.home = append(w.Steps, Step{Action: Move, Path: path, From: from}), to
}

func (w ordering) fill(folder *object) {
	for _, s := range folder.content() {
		o := s.want
		switch {
		case o == nil, s.now == o && !o.replace:
		case w.aside[o]:
			w.move(o, s)
			w.aside[o], w.anchored[o] = false, true
		case o.isFolder() && !withinAny(s.path(), w.roots):
			o.home, w.Above = s, append(w.Above, s.path())
		case o.isFolder():
			o.home = s
			w.add(MakeFolder, s, o.final(), false)
		case w.anchored[o]:
			if s.isReplaced() {
				w.add(Remove, s, Content{}, false)
			}
			from, path := w.reach(o.home), w.reach(s)
			w.Steps = append(w.Steps, Step{Action: Link, Path: path, From: from, Content: o.final()})
		default:
			action := Put
			if s.isReplaced() {
				action = Replace
			}
			w.add(action, s, o.final(), o.want.Merged() || s.isOutdated(o))
			if o.home = s; len(o.slots) > 1 {
				w.anchored[o] = true
			}
		}
		if !o.isFolder() {
			continue
		}
		if w.fill(o); s.now != o && s.isOutdated(o) && w.repositoryOf(o) == nil && withinAny(s.path(), w.roots) {
			w.add(TouchTree, s, Content{}, true)
		}
	}
}

// lock gives the folders their modes, from the inside out.
func (w ordering) lock(folder *object) {
	for _, s := range folder.content() {
		if o := s.want; o.isFolder() {
			w.lock(o)
			if want := o.final(); want.Exists() && (o.now == nil || !want.SameAccess(*o.now)) {
				w.add(SetAccess, s, want, false)
			} else if w.ready[o] {
				w.add(Unlock, s, want, false)
			}
		}
	}
}

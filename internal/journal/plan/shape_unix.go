//go:build unix

package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// place returns a slot that holds the object after the undo, or nil.
func (o *object) place() *slot {
	for _, s := range o.slots {
		if s.want == o {
			return s
		}
	}
	return nil
}

// shape makes a tree of what the slots and objects have come to by themselves.
func (p *planner) shape() {
	for _, o := range p.objects {
		if n := len(o.moves); n > 0 && o.moves[n-1].entry.role == other && o.now != nil {
			p.checkRoots(o, o.moves[n-1])
		}
	}
	var lost []*object
	for _, o := range p.reverted {
		if o.want == nil {
			continue // it has been spared
		}
		p.placeOnce(o)
		if p.checkMoves(o); !p.supply(o) {
			lost = append(lost, o)
		}
	}
	p.spareRemains(lost)
	for _, s := range p.slots {
		if s.want != nil && s.want != s.now {
			p.needFolder(s)
		}
	}
	p.emptyFolders(p.top)
	reached := map[*object]bool{}
	p.top.reach(reached)
	for _, s := range p.slots {
		const reason = "the folders around it have been rearranged since"
		switch o := s.want; {
		case o == nil || o == s.now || reached[s.folder] || len(p.Conflicts) > 0:
		case p.force && !o.isFolder() && (o.now == nil || o.home.want == nil && reached[o.home.folder]):
			s.want, s.left, p.NotKept = nil, true, append(p.NotKept, Problem{Path: s.path(), Reason: reason})
			o.home.spare()
		default:
			p.block(s, s.path(), reason, nil)
		}
	}
}

func (o *object) reach(reached map[*object]bool) {
	if o.isFolder() && !reached[o] {
		reached[o] = true
		for _, s := range o.inner {
			s.want.reach(reached)
		}
	}
}

// placeOnce is for a file that someone else has moved on. When that conflict is
// overruled, it leaves the place to which they took it.
func (p *planner) placeOnce(o *object) {
	if o.linked || len(o.slots) < 2 {
		return
	}
	var first *change
	for _, s := range o.slots {
		for _, c := range s.changes {
			if c.inEffect() && (c.was == o || c.is == o) && (first == nil || c.row.At < first.row.At || c.row == first.row && c.was == o) {
				first = c
			}
		}
	}
	var origin *slot
	if first != nil && first.was == o {
		origin = first.slot
	}
	if origin == nil && (o.want.Exists() || o.isFolder()) || origin != nil && origin.want != o {
		return
	}
	for _, s := range o.slots {
		if s.want == o && s != origin && p.conflict(s, "it has been moved here since", firstAfter(s.changes, nil)) {
			s.want = nil
		}
	}
}

// checkMoves finds a later command that has taken a changed file elsewhere, by
// itself or with a folder.
func (p *planner) checkMoves(o *object) {
	var last *change
	for _, c := range o.changes {
		if c.inEffect() {
			last = c
		}
	}
	if last == nil || o.now == nil || p.force {
		return
	}
	for moved := o; moved != p.top; moved = moved.home.folder {
		for _, c := range moved.moves {
			if c.isOthers() && c.row.At > last.row.At && last.row.Path != o.home.path() {
				p.block(last.slot, last.row.Path, "", c)
			}
		}
	}
}

// checkRoots blocks the work on what a later command with other roots has moved
// out of the work's. Not even force can change it there, or keep what it replaces.
func (p *planner) checkRoots(o *object, move *change) {
	if withinAny(o.home.path(), p.roots) {
		return
	}
	for _, s := range slices.Concat(o.slots, o.content()) {
		isInner := s.folder == o
		if s.chosen && !s.byGit && slices.ContainsFunc(s.changes, (*change).inEffect) && (!isInner || !withinAny(s.path(), p.roots)) {
			p.block(s, move.row.From, "", move)
		}
		if isInner && s.now.isFolder() {
			p.checkRoots(s.now, move)
		}
	}
}

// supply finds the bytes for a file that needs them, and reports whether it has.
// If not, whatever is in the file's place stays.
func (p *planner) supply(o *object) bool {
	s := o.place()
	if s == nil && (o.now == nil || o.isFolder() || o.now.Links <= o.namesNow()) {
		if o.now != nil && !o.isFolder() && o.want.Exists() && o.last != nil && !p.same(o.present(), o.lastSeen()) {
			p.conflict(o.home, difference(o, o), nil) // its last name is about to go
		}
		return true
	}
	if !o.want.Exists() && o.now != nil {
		*o.want = o.present() // someone else needs it
	}
	err := errNoCopy
	switch {
	case o.want.Exists() && o.now != nil && p.same(o.present(), *o.want):
		o.access, *o.want = cmp.Or(o.access, o.want.State), o.present()
		return true
	case o.want.Exists():
		var found Content
		if found, err = p.locate(*o.want); err == nil {
			o.access, *o.want = cmp.Or(o.access, o.want.State), found
			o.replace = o.now != nil && (o.kind != disk.Regular || o.namesNow() == 1 && s != nil && slices.ContainsFunc(o.changes, (*change).replaces))
			return true
		}
	default:
		// It was only moved or linked, and has gone since.
		if !o.linked && !p.conflict(o.home, difference(nil, o), firstAfter(o.changes, nil)) {
			p.blocked = append(p.blocked, s)
			return true
		}
		for _, c := range slices.Backward(o.changes) {
			if found, failed := p.locate(c.old()); c.before != nil && failed == nil {
				o.access, *o.want = &c.before.State, found
				return true
			}
		}
	}
	p.NotKept = append(p.NotKept, Problem{Path: cmp.Or(s, o.home).path(), Reason: err.Error()})
	o.access, *o.want = cmp.Or(o.access, o.want.State, o.now), o.present()
	for _, s := range o.slots {
		if s.left = s.left || s.want == o && (o.now == nil || s.now == o); s.want == o && o.now == nil {
			s.want = nil
			s.spare()
		}
	}
	return false
}

// replaces reports whether the work put a new file in the place of the old one.
func (c *change) replaces() bool {
	return c.entry.role != other && (c.before == nil || c.after == nil || c.before.Inode != c.after.Inode)
}

func (o *object) namesNow() (n uint64) {
	for _, s := range o.slots {
		if s.now == o {
			n++
		}
	}
	return n
}

// spare leaves what is in the slot, with all below it, if it would have been removed.
func (s *slot) spare() {
	if o := s.now; o != nil && s.want == nil && o.place() == nil {
		s.want, s.left, o.want, o.access = o, true, nil, nil
		for _, inner := range o.inner {
			inner.spare()
		}
	}
}

// spareRemains leaves what the work made wherever that may be the last of
// something that cannot come back.
func (p *planner) spareRemains(lost []*object) {
	bySize, byName := map[int64]*object{}, map[string]*object{}
	for _, o := range lost {
		if o.now == nil && o.last.Size > 0 {
			bySize[o.last.Size], byName[o.home.name] = o, o
		}
	}
	told := map[*entry]bool{}
	for _, o := range p.reverted {
		i := slices.IndexFunc(o.changes, func(c *change) bool { return c.entry.role == work })
		if i < 0 || o.now == nil || o.place() != nil || o.home.want != nil {
			continue
		}
		// A move or a copy has the size of its original, and gzip adds to the name.
		s, e := o.home, o.changes[i].entry
		original := cmp.Or(bySize[o.now.Size], byName[s.name[:max(strings.LastIndexByte(s.name, '.'), 0)]])
		switch {
		case e.Gap && !told[e]:
			told[e] = true
			p.Stayed = append(p.Stayed, Problem{Path: "what is new after " + e.Ref.ID, Reason: "it may be older, and have been moved there"})
		case e.Gap:
		case original != nil && o.kind == disk.Regular:
			p.Stayed = append(p.Stayed, Problem{Path: s.path(), Reason: "it may be all that is left of " + original.home.path()})
		default:
			continue
		}
		s.spare()
	}
}

// needFolder brings back the folders around a slot that gets something, if
// they are gone.
func (p *planner) needFolder(needy *slot) {
	for folder := needy.folder; folder.now == nil && folder.place() == nil; folder = folder.home.folder {
		s := folder.home
		switch path := s.path(); {
		case s.want == nil && (needy.byGit || s.chosen && folder.isDeletedByWork() || !withinAny(path, p.roots)):
		case p.force && s.want != nil && s.want != s.now:
			return // the place is needed for something older
		case !p.force || needy.byGit || !withinAny(path, p.roots):
			p.block(needy, path, difference(s.now, folder), firstAfter(s.changes, nil))
			return
		}
		want := folder.lastSeen()
		s.want, folder.want = folder, &want
	}
}

// isDeletedByWork is for a folder that the work both made and deleted, with someone else's file in it.
func (o *object) isDeletedByWork() bool {
	n := len(o.changes)
	return n > 0 && o.changes[n-1].after == nil && o.changes[n-1].entry.role != other
}

// emptyFolders checks, from the inside out, that the folders which are to go can.
// One that holds someone else's file stays, unless it is in the way.
func (p *planner) emptyFolders(folder *object) {
	for _, s := range folder.content() {
		o := s.now
		if !o.isFolder() {
			continue
		}
		told := len(p.Stayed)
		if p.emptyFolders(o); o.place() != nil {
			continue
		}
		stranger := p.stranger(o)
		taken := slices.IndexFunc(o.slots, func(s *slot) bool { return s.chosen && s.want != nil })
		repository := ""
		if stranger != "" && p.force {
			repository = p.repositoryIn(s.path())
		}
		switch {
		case stranger == "":
		case s.want == nil && (taken < 0 || p.force):
			s.want, s.left, o.want, o.access = o, true, nil, nil
			if len(p.Stayed) > told { // only the outermost is named
				p.Stayed = append(p.Stayed[:told], Problem{Path: s.path(), Reason: p.Stayed[told].Reason})
			} else if p.repositoryOf(o) == nil {
				p.Stayed = append(p.Stayed, Problem{Path: s.path(), Reason: "it holds " + stranger})
			}
		case p.force && !s.byGit && repository == "":
			s.clear = true
			o.empty()
		default:
			p.block(s, s.path(), "it is in the way, and holds "+cmp.Or(repository, stranger)+", which has to stay", nil)
		}
	}
}

func (o *object) empty() {
	for _, s := range o.inner {
		if s.want == s.now && s.now != nil {
			s.want, s.clear = nil, true
			s.now.empty()
		}
	}
}

// stranger returns the path of something that will be in the folder after the undo, or "".
func (p *planner) stranger(folder *object) (found string) {
	for _, s := range folder.content() {
		if s.want != nil {
			return s.path()
		}
	}
	if name, err := p.cursor.Name(folder.home.path()); err == nil {
		_ = name.Each(func(inner disk.Name) error {
			if folder.inner[inner.Base] == nil && (found == "" || inner.Path < found) {
				found = inner.Path
			}
			return nil
		})
	}
	return found
}

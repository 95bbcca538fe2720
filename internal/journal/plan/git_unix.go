//go:build unix

package plan

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/gitplan"
)

// repositoryOf returns the git directory that a folder is or lies in, or nil.
func (h *history) repositoryOf(folder *object) *object {
	found, known := h.repositories[folder]
	if known || folder == h.top {
		return found
	}
	h.repositories[folder] = nil
	path := folder.home.path()
	_, is := gitplan.Find(path, func(file string) bool {
		dir, name := disk.Split(file)
		if dir != path || folder.inner[name] != nil || folder.now == nil {
			return dir == path && folder.inner[name] != nil
		}
		state, _ := h.cursor.Look(file)
		return state.Exists()
	})
	if folder.isLost() { // what showed it to be one has gone with it
		is = is || folder.home.name == ".git" || h.surveyed[path] || h.surveyed[folder.home.origin()]
	}
	if found = folder; !is {
		found = h.repositoryOf(folder.home.folder)
	}
	h.repositories[folder] = found
	return found
}

// isLost reports whether a folder that the work did not make is gone, and no row says where to.
func (o *object) isLost() bool { return o.now == nil && o.names > 0 && !o.isMadeByWork() }

// repositoryIn returns a git directory at or below a path on the disk, or "".
func (h *history) repositoryIn(path string) (found string) {
	search([]string{path}, func(name disk.Name, _ disk.State) bool {
		if dir, _ := disk.Split(name.Path); name.Base == "HEAD" && found == "" {
			if state, _ := h.cursor.Look(dir + "/objects"); state.IsFolder() {
				found = dir
			}
		}
		return found == ""
	})
	return found
}

// byRepository returns the slots in git directories that the work changed.
func (h *history) byRepository() map[*object][]*slot {
	slots := map[*object][]*slot{}
	for _, s := range h.slots {
		if !s.isWork() {
			continue
		}
		if dir := h.repositoryOf(s.folder); dir != nil {
			slots[dir] = append(slots[dir], s)
		}
	}
	return slots
}

// isUndoneByOthers reports whether the undo that took the entry back is no part of the work.
func (e *entry) isUndoneByOthers() bool {
	return slices.ContainsFunc(e.undoneBy, func(undo *entry) bool { return undo.role == other && !undo.Undone })
}

// gitWork returns the work in a git directory as gitplan takes it, and the change that each key stands for.
func (h *history) gitWork(dir *object, slots []*slot) (work []gitplan.Entry, keys []*change) {
	file := func(c Content) gitplan.File {
		f := gitplan.File{Exists: c.Exists(), Folder: c.Exists() && c.IsFolder()}
		if c.Exists() && c.IsRegular() {
			f.Read = func() ([]byte, error) { return h.bytes(c) }
		}
		return f
	}
	rows, top := map[*entry][]gitplan.Row{}, dir.home.path()
	add := func(path string, changes []*change, next Content) {
		for _, c := range slices.Backward(changes) {
			if c.entry.role != other && (!c.cancelled || !c.entry.isUndoneByOthers()) {
				intact := !c.isLate() && h.same(c.new(), next)
				rows[c.entry] = append(rows[c.entry], gitplan.Row{Path: path, Before: file(c.old()), After: file(c.new()), At: c.row.At, Intact: intact, Key: len(keys)})
				keys, next = append(keys, c), c.old()
			}
		}
	}
	add(".", dir.changes, dir.present())
	for _, s := range slots {
		add(s.path()[len(top)+1:], s.changes, s.now.present())
	}
	for _, e := range h.entries {
		if list := rows[e]; len(list) > 0 {
			slices.SortStableFunc(list, func(a, b gitplan.Row) int { return cmp.Compare(a.At, b.At) })
			work = append(work, gitplan.Entry{Rows: list, Survey: e.Surveys[top]})
		}
	}
	return work, keys
}

// revertRepositories lets gitplan decide about git's own files.
func (p *planner) revertRepositories() error {
	dirs := p.byRepository()
	for _, dir := range slices.SortedFunc(maps.Keys(dirs), func(a, b *object) int { return cmp.Compare(a.home.path(), b.home.path()) }) {
		slots := dirs[dir]
		if !slices.ContainsFunc(slots, func(s *slot) bool { return s.chosen }) {
			continue
		}
		if dir.isLost() {
			p.leaveRepository(dir, slots)
			continue
		}
		work, keys := p.gitWork(dir, slots)
		result, err := gitplan.Plan(dir.home.path(), work)
		if err != nil {
			return err
		}
		for _, s := range slots {
			s.byGit = true
		}
		for _, key := range result.Ordinary {
			keys[key].slot.byGit = false
		}
		for _, step := range result.Steps {
			if step.Path != "." {
				p.takeGitStep(dir, step, keys)
			}
		}
		for _, anchor := range result.Anchors {
			if s := p.slotBelow(p.top, strings.TrimPrefix(anchor, "/"), func(*slot) *object { return nil }); s != nil && s.now != nil {
				s.byGit = true
			}
		}
		for _, ref := range result.Refs {
			p.Refs = append(p.Refs, ref.Describe())
		}
		for _, key := range result.Remains {
			p.remains[keys[key].entry] = true
		}
		for _, left := range result.Left {
			p.Left = append(p.Left, Problem{Path: left.What, Reason: left.Why})
		}
	}
	return nil
}

// leaveRepository is for a git directory that someone has taken away. The work may
// live on in it, so that a missing file does not count as taken back.
func (p *planner) leaveRepository(dir *object, slots []*slot) {
	stands := false
	for _, s := range slots {
		s.byGit, s.left = true, true
		stands = stands || slices.ContainsFunc(s.changes, (*change).inEffect)
	}
	switch path, reason := dir.home.path(), difference(dir.home.now, dir); {
	case stands && p.force:
		p.Left = append(p.Left, Problem{Path: path, Reason: reason})
	case stands:
		for _, s := range slots {
			p.block(s, path, reason, nil)
		}
	}
}

func (p *planner) takeGitStep(dir *object, step gitplan.Step, keys []*change) {
	s := p.slotBelow(dir, step.Path, func(s *slot) *object {
		if step.Action == gitplan.Remove {
			return s.now
		}
		return p.install(s, disk.Folder)
	})
	if s == nil {
		return
	}
	var content Content
	switch s.byGit = true; step.Action {
	case gitplan.Remove:
		s.want = nil
		return
	case gitplan.Write:
		like := Content{State: &disk.State{Mode: disk.Regular | 0o644, UID: uint32(os.Getuid()), GID: uint32(os.Getgid())}}
		if s.now != nil && s.now.kind == disk.Regular {
			like = s.now.present()
		}
		content = like.withData(step.Content)
	case gitplan.Restore:
		var err error
		old := keys[step.Key].old()
		if content, err = p.locate(old); err == nil && content.isLive() && content.of != s.now {
			var data []byte // its file is about to go
			data, err = p.bytes(content)
			content = old.withData(data)
		}
		if err != nil {
			p.NotKept = append(p.NotKept, Problem{Path: s.path(), Reason: err.Error()})
			p.remains[keys[step.Key].entry] = true
			return
		}
	}
	o := p.install(s, content.Type())
	if o.access = content.State; o.now != nil && p.same(o.present(), content) {
		content = o.present()
	}
	o.want, o.replace = &content, o.now != nil && !content.isLive()
}

// install makes the slot hold an object of a kind after the undo: the one that
// is or was there, if it can be.
func (p *planner) install(s *slot, kind uint32) *object {
	o := cmp.Or(s.now, s.vacated)
	if o == nil || o.kind != kind || o.home != s || o.linked || o != s.now && (o.now != nil || o.place() != nil && s.want != o) {
		o = p.newObject(kind)
		o.enter(s)
		o.home = s
	}
	s.want = o
	return o
}

//go:build unix

package record

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// An end is one of the two entries of a rename.
type end struct {
	disk.Name
	state  disk.State
	in     kind    // of its folder
	folder *folder // its own node, if it is a folder in a kept one
}

func (r *Recorder) end(name disk.Name) (e end, err error) {
	name.Base = strings.TrimRight(name.Base, "/")
	e.Name = name
	e.in, _ = r.around(name.Path, true)
	if e.state, err = r.lookToMove(name); e.state.IsFolder() && e.in == kept {
		_, e.folder = r.kindOf(name.Path, true)
	}
	return e, err
}

func (e end) record(kind entry.Kind) entry.Record {
	return entry.Record{Kind: kind, Path: e.Path, State: e.state}
}

// Rename stands around a rename, or with exchange around a swap of two entries.
func (r *Recorder) Rename(fromName, toName disk.Name, exchange bool, commit func() error) error {
	r.leasing.RLock()
	defer r.leasing.RUnlock()
	carried := r.spec.rootsBelow(fromName.Path)
	if exchange {
		carried = append(carried, r.spec.rootsBelow(toName.Path)...)
	}
	return r.serve(commit, func() error {
		from, failed := r.end(fromName)
		to, err := r.end(toName)
		switch {
		case failed != nil, err != nil, !from.state.Exists(), exchange && !to.state.Exists(),
			paths.Within(to.Path, from.Path), paths.Within(from.Path, to.Path), !sameDevice(from.state, to.Name),
			!exchange && to.state.Exists() && from.state.IsFolder() != to.state.IsFolder():
			return commit() // it fails
		case from.state.ID() == to.state.ID(), from.in != kept && to.in != kept && len(carried) == 0:
			return commit() // it changes nothing that is kept
		case exchange && len(carried) > 0:
			if err := r.untraceable(carried[0], errors.New("a folder above it was swapped")); err != nil {
				return err
			}
			return commit()
		case exchange:
			return r.exchange(from, to, commit)
		case r.refreshesIndex(from, to):
			if err = commit(); err == nil {
				r.unlinked(from.state)
				r.mention(from.record(entry.Remove))
			}
			return err
		}
		// Whoever gives up a lock file has finished, and the next writer may be waiting
		// for it. A timer would take that one's commit for the command's.
		if err = r.rename(from, to, carried, commit); err == nil && from.Path == to.Path+".lock" {
			r.lookAtPending(time.Now(), nil)
		}
		return err
	}, append(carried, fromName.Path, toName.Path)...)
}

// eviction saves the roots that a folder above them is about to carry off, and
// returns the records of their going.
func (r *Recorder) eviction(roots []string) (records []entry.Record, leaving []disk.State, err error) {
	for _, root := range roots {
		name := disk.ByPath(root)
		state, _ := r.look(name)
		if !state.Exists() {
			continue
		}
		if leaving, err = r.touchTree(name, state, leaving); err != nil {
			return nil, nil, err
		}
		records = append(records, entry.Record{Kind: entry.Remove, Path: root, State: state})
	}
	return records, leaving, nil
}

func sameDevice(state disk.State, to disk.Name) bool {
	folder, err := disk.Name{Dir: to.Dir, Base: "."}.Look()
	// On an overlay, only folders are sure to show the device of their mount.
	return err != nil || !state.IsFolder() || folder.Device == state.Device
}

// refreshesIndex reports whether git, having changed nothing so far, replaces
// its index by one that means the same.
func (r *Recorder) refreshesIndex(from, to end) bool {
	if r.log != nil || r.isOlder(from.state) || !isIndexLock(from.Path) || from.Path != to.Path+".lock" || !to.state.IsRegular() {
		return false
	}
	sum := entry.Sum(to.Name, to.Path)
	return sum != "" && sum == entry.Sum(from.Name, to.Path)
}

func (r *Recorder) rename(from, to end, carried []string, commit func() error) error {
	evicted, leaving, err := r.eviction(carried)
	if err != nil {
		return err
	}
	var records []entry.Record
	var linked bool
	switch {
	case to.in == kept:
		records, linked, err = r.replacement(to)
		if move := from.record(entry.Move); from.in == kept {
			move.To = to.Path
			records = append(records, move)
		} else {
			records = append(records, entry.Record{Kind: entry.Create, Path: to.Path, State: from.state})
		}
	case from.in == kept:
		records, leaving, err = r.departure(from, leaving)
	}
	if err == nil {
		err = r.record(commit, append(evicted, records...)...)
	}
	if linked && (err != nil || r.broken != nil) {
		_ = unix.Unlinkat(r.copies, r.nextCopy().Base, 0)
	} else if linked {
		r.spend(to.state.Size)
	}
	if err != nil {
		return err
	}
	if to.state.Exists() && to.in == kept {
		r.removed(to.Path, to.state)
	}
	for _, root := range carried {
		r.setFolder(root, nil)
	}
	r.departed(from, leaving)
	r.movePending(from, to, false)
	r.arrived(from, to)
	return nil
}

// departure saves what is about to leave the kept places, and returns the record
// of its going.
func (r *Recorder) departure(from end, leaving []disk.State) (records []entry.Record, _ []disk.State, err error) {
	if leaving, err = r.touchTree(from.Name, from.state, leaving); err == nil {
		records, err = r.removal(from.Name, from.state)
	}
	return records, leaving, err
}

// replacement saves what a rename is about to replace. The name must never be
// missing, so the file is not moved but linked into the store, if it can be.
func (r *Recorder) replacement(to end) (records []entry.Record, linked bool, err error) {
	if !to.state.Exists() {
		return nil, false, nil
	}
	if r.movable(to.Name, to.state) {
		second, record := r.nextCopy(), to.record(entry.Remove)
		record.State.Sum = r.summer.Sum(to.Name, to.Path, to.state)
		if err = unix.Linkat(to.Dir, to.Base, second.Dir, second.Base, 0); err == nil {
			record.Copy = r.log.Copies + 1
			return []entry.Record{record}, true, nil
		}
		r.cannotMove(to.state, err)
	}
	records, err = r.removal(to.Name, to.state)
	return records, false, err
}

func (r *Recorder) departed(from end, leaving []disk.State) {
	for _, state := range leaving {
		r.unlinked(state)
	}
	if from.folder != nil {
		r.setFolder(from.Path, nil)
	}
}

// arrived notes that what was at from is now at to.
func (r *Recorder) arrived(from, to end) {
	if to.in != kept {
		return
	}
	if from.in != kept {
		r.imported(to.Name)
		return
	}
	if from.folder != nil {
		r.setFolder(to.Path, from.folder)
		if !from.folder.made || from.folder.holdsOlder {
			r.noteOlder(to.Path)
		}
		r.skipIfRebuildable(to.Path)
		return
	}
	now, _ := to.Look()
	known := r.inodes[from.state.ID()]
	if known.marks&own == 0 {
		if r.noteOlder(to.Path); now.Exists() && now.ID() != from.state.ID() {
			r.mention(entry.Record{Kind: entry.Renumber, Path: to.Path, State: now})
		}
	}
	if known.marks == 0 || !now.Exists() {
		return
	}
	// git's config arrives as a copy, and on an overlay a new name can come with a
	// new number.
	if r.resume(from.state.ID()); now.ID() != from.state.ID() && known.marks&own != 0 && from.state.Links == 1 {
		r.unlinked(from.state)
	}
	r.mark(to.Name, now.ID(), known.marks&^settled)
	r.pend(to.Path, now.ID(), now.IsRegular())
}

// imported records what has come from a place that is not kept as the command's
// own. The log has the creation of name itself.
func (r *Recorder) imported(name disk.Name) {
	state, _ := name.Look()
	if state.Links > 1 && !state.IsFolder() && r.isOlder(state) {
		return // it may be an older file under another name
	}
	if r.created(name); !state.IsFolder() {
		return
	}
	if r.setFolder(name.Path, &folder{made: true}); r.skipIfRebuildable(name.Path) {
		return
	}
	defer name.Admit(state)()
	_ = name.Each(func(inner disk.Name) error {
		state, _ := inner.Look()
		if k, _ := r.around(inner.Path, true); k != kept || !state.Exists() {
			return nil
		}
		if err := r.write(entry.Record{Kind: entry.Create, Path: inner.Path, State: state}); err != nil {
			if r.log != nil {
				r.log.MarkGap() // what is not listed stays after an undo
			}
			return err
		}
		r.imported(inner)
		return nil
	})
}

func (r *Recorder) exchange(one, other end, commit func() error) (err error) {
	if one.in != kept {
		one, other = other, one
	}
	var records []entry.Record
	var leaving []disk.State
	if other.in == kept {
		swap := one.record(entry.Swap)
		swap.To = other.Path
		records = []entry.Record{other.record(entry.Touch), swap}
	} else {
		records, leaving, err = r.departure(one, nil)
		records = append(records, entry.Record{Kind: entry.Create, Path: one.Path, State: other.state})
	}
	if err == nil {
		err = r.record(commit, records...)
	}
	if err != nil {
		return err
	}
	r.departed(one, leaving)
	r.departed(other, nil)
	r.movePending(one, other, true)
	r.arrived(one, other)
	r.arrived(other, one)
	return nil
}

// Link stands around a call that gives a file another name.
func (r *Recorder) Link(file File, name disk.Name, commit func() error) error {
	r.leasing.RLock()
	defer r.leasing.RUnlock()
	paths := []string{name.Path}
	if file.State.Links > 0 && strings.HasPrefix(file.Path, "/") {
		paths = append(paths, file.Path)
	}
	return r.serve(commit, func() error {
		to, err := r.end(name)
		if err != nil || to.state.Exists() || file.State.IsFolder() {
			return commit() // it fails
		}
		from := end{state: file.State, in: outside}
		if len(paths) > 1 {
			from.in, _ = r.around(file.Path, true)
			what := metadata
			if to.in != kept {
				what = exposed
			}
			if err := r.keep(file, what); err != nil {
				return err
			}
		}
		var records []entry.Record
		if to.in == kept {
			records = []entry.Record{{Kind: entry.Create, Path: name.Path}}
		}
		if err := r.record(func() error { return r.changing(file, commit) }, records...); err != nil {
			return err
		}
		if now, _ := to.Look(); from.in == kept && r.isOlder(file.State) && now.Exists() && now.ID() != file.State.ID() {
			// An overlay has renumbered it. This ties a write under the new number to the file.
			r.mention(entry.Record{Kind: entry.Touch, Path: file.Path, State: now})
		}
		if known, ok := r.inodes[file.State.ID()]; ok {
			known.marks |= linked
			r.inodes[file.State.ID()] = known
		}
		r.arrived(from, to)
		return nil
	}, paths...)
}

// rootsBelow returns the outermost roots below a path that is not kept itself.
func (s *Spec) rootsBelow(path string) (below []string) {
	for _, root := range s.Roots {
		if root != path && paths.Within(root, path) && s.Root(path) == "" && s.Root(filepath.Dir(root)) == "" && !slices.Contains(below, root) {
			below = append(below, root)
		}
	}
	return below
}

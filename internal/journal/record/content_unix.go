//go:build unix

package record

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// An effect is what a call may do to a file.
type effect uint8

const (
	metadata  effect = iota // its content stays
	written                 // it is changed in place
	truncated               // it is emptied, and then written to
	exposed                 // it gets a name through which it could be changed unseen
	destroyed               // it loses its name
)

// A write within this time of the one before may not show in a file's times.
const clockTick = 20 * time.Millisecond

func justChanged(state disk.State) bool { return time.Since(time.Unix(0, state.Changed)) < clockTick }

// nextCopy returns the name that the next content gets in the store.
func (r *Recorder) nextCopy() disk.Name {
	return disk.Name{Dir: r.copies, Base: manifest.CopyName(r.log.Copies + 1)}
}

func (r *Recorder) spend(size int64) {
	r.log.Copies++
	r.budget.Spend(size)
}

// copy saves a file as the next copy. If it returns false and no error, the
// session itself made the content, and there is no room for it.
func (r *Recorder) copy(name disk.Name, state disk.State, what effect) (copied bool, err error) {
	unopened := r.begin()
	if unopened != nil && !isFull(unopened) {
		return false, unopened
	}
	keep, err := r.budget.Admit(store.Content{Path: name.Path, State: state, Destroyed: what == truncated || what == destroyed})
	if !keep {
		return false, err
	} else if unopened != nil {
		return false, unopened
	}
	file, err := name.OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return false, fmt.Errorf("it cannot be read: %w", err)
	}
	defer func() { _ = file.Close() }()
	err = r.nextCopy().CopyFrom(file)
	return err == nil, err
}

// needsCopy reports whether the log lacks a content that the call would lose.
func (r *Recorder) needsCopy(state disk.State, what effect) bool {
	m := r.marksOf(state.ID())
	if what == metadata || !state.IsRegular() || m&(own|held) != 0 {
		return false
	}
	// If other links stay, what was written to it outlives this name, and needs a row.
	return m&saved == 0 || what == destroyed && state.Links > 1 && m&dirty != 0
}

// touch records a file as it is, with a copy of its content if that is due. The
// record holds whether or not a change follows.
func (r *Recorder) touch(name disk.Name, state disk.State, what effect) error {
	m := r.marksOf(state.ID())
	record := entry.Record{Kind: entry.Touch, Path: name.Path, State: state}
	copies := r.needsCopy(state, what)
	if copies {
		gained, err := r.save(name, &record, what)
		if err != nil {
			return err
		}
		m = m&^(dirty|summed) | gained
	}
	known := m&(own|held) != 0 || m&listed != 0 && state.Links == 1
	if copies || !known || m&(settled|watched) != 0 || state.IsFolder() {
		if err := r.write(record); err != nil && (m&expendable == 0 || r.log != nil) {
			if refused := r.unrecorded(name.Path, err); refused != nil {
				return refused
			}
		}
	}
	if what == written || what == truncated {
		m |= dirty
	}
	if state.Links == 1 || state.IsFolder() {
		m |= listed
	}
	r.resume(state.ID())
	r.mark(name, state.ID(), m&^(settled|watched))
	r.pend(name.Path, state.ID(), state.IsRegular())
	return nil
}

// save puts a copy, or why there is none, into a file's record.
func (r *Recorder) save(name disk.Name, record *entry.Record, what effect) (marks, error) {
	state := record.State
	if justChanged(state) {
		record.State.Changed = 0
	}
	copied, err := r.copy(name, state, what)
	if err != nil {
		record.Lost = reason(err)
		return saved, r.lose(name.Path, err)
	} else if !copied {
		record.Lost = store.OwnContent
		return saved | expendable, nil
	}
	record.Copy, record.State.Sum = r.log.Copies+1, r.summer.Sum(r.nextCopy(), name.Path, state)
	if record.State.Sum == "" && what == written && r.filesystem(name.Path, state).SilentMaps {
		record.State.Sum = entry.Sum(r.nextCopy(), name.Path)
	}
	if r.spend(state.Size); record.State.Sum != "" {
		return saved | summed, nil
	}
	return saved, nil
}

func (r *Recorder) filesystem(path string, state disk.State) disk.Filesystem {
	known, ok := r.filesystems[state.Device]
	if !ok {
		if known = disk.FilesystemOf(path); r.filesystems == nil {
			r.filesystems = map[uint64]disk.Filesystem{}
		}
		r.filesystems[state.Device] = known
	}
	return known
}

// movable reports whether the file itself can serve as its copy. It can if no
// other name and no descriptor could change it, or show that it still has a name.
func (r *Recorder) movable(name disk.Name, state disk.State) bool {
	if !r.needsCopy(state, destroyed) || state.Links > 1 || r.unmovable[state.Device] || r.begin() != nil || !name.Unused() {
		return false
	}
	keep, _ := r.budget.Admit(store.Content{Path: name.Path, State: state, Destroyed: true, Renamed: true})
	return keep
}

func (r *Recorder) cannotMove(state disk.State, err error) {
	if errors.Is(err, unix.EXDEV) {
		if r.unmovable == nil {
			r.unmovable = map[uint64]bool{}
		}
		r.unmovable[state.Device] = true
	}
}

// touchTree is touch for a file or a whole folder that is about to leave a kept
// folder. It appends the files that it has met.
func (r *Recorder) touchTree(name disk.Name, state disk.State, met []disk.State) ([]disk.State, error) {
	if state.IsFolder() {
		if k, _ := r.kindOf(name.Path, true); k != kept {
			return met, nil
		}
	}
	met = append(met, disk.State{Mode: state.Mode, Device: state.Device, Links: state.Links, Version: disk.Version{Inode: state.Inode}})
	if err := r.touch(name, state, destroyed); err != nil || !state.IsFolder() {
		return met, err
	}
	defer name.Admit(state)()
	var refused error
	err := name.Each(func(inner disk.Name) error {
		state, err := r.lookToMove(inner)
		if err != nil || !state.Exists() {
			return err
		}
		met, refused = r.touchTree(inner, state, met)
		return refused
	})
	if err != nil && refused == nil {
		refused = r.untraceable(name.Path, fmt.Errorf("it cannot be listed: %w", err))
	}
	return met, refused
}

// untraceable is lose for a change that no record can describe.
func (r *Recorder) untraceable(path string, cause error) error {
	if err := r.lose(path, cause); err != nil {
		return err
	}
	if r.write(entry.Record{Kind: entry.Lose, Path: path, Lost: reason(cause)}) != nil && r.log != nil {
		r.log.MarkGap()
	}
	return nil
}

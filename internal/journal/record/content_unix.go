//go:build unix

package record

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

var errDiskFull = errors.New("the disk is nearly full")

func (r *Recorder) unlimited() bool { return len(r.header.Undoes) > 0 }

// reserve returns nil if the store can take size more bytes.
func (r *Recorder) reserve(size int64) error {
	const step = 16 << 20
	if err := r.begin(); err != nil || r.unlimited() {
		return err
	}
	if r.bytes+size > r.budget {
		if r.header.FollowUp {
			return errors.New("background jobs have used up their share of the store")
		}
		if r.header.Partial {
			return errors.New("the files to copy beforehand exceed max_copy under [undo]")
		}
		return errors.New("the command's changes exceed max_size under [undo]")
	}
	if size >= r.room {
		room, err := r.spec.Store.Room()
		if err != nil {
			return err
		}
		if room < size {
			return errDiskFull
		}
		r.room = min(room, size+step)
	}
	return nil
}

// nextCopy returns the name that the next content gets in the store.
func (r *Recorder) nextCopy() disk.Name {
	return disk.Name{Dir: r.copies, Base: entry.CopyName(r.count + 1)}
}

func (r *Recorder) spend(size int64) {
	const block = 4 << 10
	size = (size + block - 1) / block * block
	r.count, r.bytes, r.room = r.count+1, r.bytes+size, r.room-size
}

func (r *Recorder) copy(name disk.Name, state disk.State) error {
	if state.Size > r.spec.Store.MaxCopy && !r.unlimited() {
		return errors.New("it is larger than max_copy under [undo]")
	}
	if err := r.reserve(state.Size); err != nil {
		return err
	}
	file, err := name.OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return fmt.Errorf("it cannot be read: %w", err)
	}
	defer func() { _ = file.Close() }()
	return r.nextCopy().CopyFrom(file)
}

// touch records an older file as it is, with a copy of its content if that is
// wanted. The record holds whether or not a change follows.
func (r *Recorder) touch(name disk.Name, state disk.State, content bool) error {
	m := r.marksOf(state.ID())
	copies := content && state.IsRegular() && m&saved == 0
	if m&listed != 0 && !copies && !state.IsFolder() && state.Links == 1 {
		return nil
	}
	record := entry.Record{Kind: entry.Touch, Path: name.Path, State: state}
	if copies && r.begin() == nil {
		if err := r.copy(name, state); err == nil {
			record.Copy, record.State.Sum = r.count+1, r.summer.Sum(r.nextCopy(), name.Path, state)
			r.spend(state.Size)
		} else if refused := r.lose(name.Path, err); refused != nil {
			return refused
		} else {
			record.Lost = reason(err)
		}
		// A write within the same tick of the file clock would not show.
		if time.Since(time.Unix(0, state.Changed)) < 20*time.Millisecond {
			record.State.Changed = 0
		}
	}
	if err := r.write(record); err != nil {
		if refused := r.unrecorded(name.Path, err); refused != nil {
			return refused
		}
	}
	if m |= older; copies {
		m |= saved
	}
	if state.Links == 1 {
		m |= listed
	}
	if !state.IsFolder() {
		r.mark(name, state.ID(), m)
	}
	return nil
}

// movable reports whether the file itself can serve as its copy. It can if no
// other name and no descriptor could change it, or show that it still has a name.
func (r *Recorder) movable(name disk.Name, state disk.State) bool {
	return state.IsRegular() && state.Links == 1 && r.marksOf(state.ID())&saved == 0 && !r.unmovable[state.Device] &&
		r.reserve(state.Size) == nil && name.Unused()
}

func (r *Recorder) cannotMove(state disk.State, err error) {
	if errors.Is(err, unix.EXDEV) {
		if r.unmovable == nil {
			r.unmovable = map[uint64]bool{}
		}
		r.unmovable[state.Device] = true
	}
}

// touchTree is touch for a file or a whole folder in a folder of kind k. It
// returns the inodes that it has met.
func (r *Recorder) touchTree(name disk.Name, state disk.State, k kind, met []disk.State) ([]disk.State, error) {
	if !state.IsFolder() {
		if r.marksOf(state.ID()) != 0 || r.isOlder(k, state) {
			met = append(met, disk.State{Device: state.Device, Links: state.Links, Version: disk.Version{Inode: state.Inode}})
		}
		if !r.isOlder(k, state) {
			return met, nil
		}
		return met, r.touch(name, state, true)
	}
	if k, _ = r.kindOf(name.Path, true); !k.watched() {
		return met, nil
	}
	if k == old {
		if err := r.touch(name, state, false); err != nil {
			return met, err
		}
	}
	defer name.Admit(state)()
	var refused error
	err := name.Each(func(inner disk.Name) error {
		state, err := r.look(inner)
		if err != nil || !state.Exists() {
			return err
		}
		met, refused = r.touchTree(inner, state, k, met)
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

//go:build unix

package record

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// serve runs commit at once if none of the paths is kept. Else it runs keep, with
// no other call under way.
func (r *Recorder) serve(commit, keep func() error, paths ...string) error {
	r.mu.RLock()
	watched := false
	for _, path := range paths {
		k, _ := r.around(path, false)
		watched = watched || k == kept || k == unknown
	}
	if !watched {
		defer r.mu.RUnlock()
		return commit()
	}
	r.mu.RUnlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, path := range paths {
		// The supervisor abridges what the kernel cannot name.
		if k, _ := r.around(path, true); k == kept && len(path) > unix.PathMax/2 && strings.Contains(path, "/.../") {
			if err := r.untraceable(path, errors.New("its path is too long")); err != nil {
				return err
			}
			return commit()
		}
	}
	return keep()
}

// Create stands around a call that makes a new entry, and fails if there is one.
func (r *Recorder) Create(name disk.Name, isFolder bool, commit func() error) error {
	return r.serve(commit, func() error {
		k, _ := r.around(name.Path, true)
		if k != kept {
			return commit()
		}
		if state, err := name.Look(); err != nil || state.Exists() {
			return commit() // it fails
		}
		record := entry.Record{Kind: entry.Create, Path: name.Path}
		if isFolder {
			return r.createFolder(name, commit)
		}
		var err error
		if !isIndexLock(name.Path) || r.log != nil {
			err = r.record(commit, record)
		} else if err = commit(); err == nil {
			r.mention(record)
		}
		if err == nil {
			r.created(name)
		}
		return err
	}, name.Path)
}

// isIndexLock reports whether path is the lock that git takes even to look.
func isIndexLock(path string) bool {
	index, ok := strings.CutSuffix(path, ".lock")
	return ok && gitfile.IsIndex(index)
}

func (r *Recorder) createFolder(name disk.Name, commit func() error) (err error) {
	made := &folder{made: true}
	if entry.Skips(&r.header, name.Path, &r.ignorer) {
		made.kind = rebuildable
		if err = commit(); err == nil {
			r.mention(entry.Record{Kind: entry.Skip, Path: name.Path})
		}
	} else if err = r.record(commit, entry.Record{Kind: entry.Create, Path: name.Path, State: disk.State{Mode: disk.Folder}}); err == nil {
		r.created(name)
	}
	if err == nil {
		r.setFolder(name.Path, made)
	}
	return err
}

// Removal says which call removes an entry.
type Removal int

// With Unlink, the recorder may instead rename the file into the store, which
// takes the same rights. With UnlinkAsOther, commit has other rights than it has.
const (
	Unlink Removal = iota
	UnlinkAsOther
	RemoveFolder
)

// Remove stands around a call that removes an entry.
func (r *Recorder) Remove(name disk.Name, how Removal, commit func() error) error {
	r.leasing.RLock()
	defer r.leasing.RUnlock()
	return r.serve(commit, func() error {
		if k, _ := r.around(name.Path, true); k != kept {
			return commit()
		}
		state, err := r.lookToMove(name)
		if err != nil || !state.Exists() || state.IsFolder() != (how == RemoveFolder) {
			return commit() // it fails
		}
		if how == Unlink && r.movable(name, state) && r.moveToStore(name, state) {
			return nil
		}
		records, err := r.removal(name, state)
		switch {
		case err != nil:
		case r.log == nil && isFull(r.broken) && r.marksOf(state.ID())&expendable != 0:
			err, r.broken = commit(), nil // there may be room for a log now
		case r.log != nil || !isIndexLock(name.Path) || r.isOlder(state) || len(records) == 0:
			err = r.record(commit, records...)
		default:
			if err = commit(); err == nil {
				r.mention(records[0])
			}
		}
		if err == nil {
			r.removed(name.Path, state)
		}
		return err
	}, name.Path)
}

// moveToStore reports whether it has removed the file. If not, nothing has
// changed, and the real call will give the real error.
func (r *Recorder) moveToStore(name disk.Name, state disk.State) bool {
	to := r.nextCopy()
	state.Sum = r.summer.Sum(name, name.Path, state)
	if r.write(entry.Record{Kind: entry.Remove, Path: name.Path, State: state, Copy: r.log.Copies + 1}) != nil {
		return false
	}
	if err := unix.Renameat(name.Dir, name.Base, to.Dir, to.Base); err != nil {
		r.cannotMove(state, err)
		r.broken = r.log.Retract()
		return false
	}
	r.spend(state.Size)
	r.removed(name.Path, state)
	return true
}

// removal saves a file or an empty folder that lies in a kept folder, and returns
// the record of its going, if one is due.
func (r *Recorder) removal(name disk.Name, state disk.State) ([]entry.Record, error) {
	records := []entry.Record{{Kind: entry.Remove, Path: name.Path, State: state}}
	if state.IsFolder() {
		if k, node := r.kindOf(name.Path, true); k == rebuildable && node.made && r.log == nil {
			return nil, nil
		} else if k == rebuildable {
			records[0].Kind = entry.Drop
		}
		return records, nil
	}
	if r.needsCopy(state, destroyed) {
		return records, r.touch(name, state, destroyed)
	}
	return records, nil
}

// removed forgets an entry that is gone. Its inode may be used again.
func (r *Recorder) removed(path string, state disk.State) {
	if r.unlinked(state); state.IsFolder() {
		r.setFolder(path, nil)
	}
}

// File is a file that a call has pinned, and where it was found.
type File struct {
	Path  string
	State disk.State
	// Steady tells that no other call has been served since it was found.
	Steady bool
	// Truncated tells that the call empties it, and Mappable that it opens it for
	// both reading and writing.
	Truncated, Mappable bool
}

// ErrMoved is the error for a file that another call has moved or removed since
// it was found. The call has not been made, and should start again.
var ErrMoved = errors.New("the file is no longer where it was found")

// Write stands around a call that opens a file for writing, or truncates it.
func (r *Recorder) Write(file File, commit func() error) error {
	if !file.State.IsRegular() {
		return commit()
	}
	r.leasing.RLock()
	defer r.leasing.RUnlock()
	if file.Truncated {
		return r.change(file, truncated, commit)
	}
	return r.change(file, written, commit)
}

// Alter stands around a call that changes a file's mode or owner.
func (r *Recorder) Alter(file File, commit func() error) error {
	return r.change(file, metadata, commit)
}

// SetTimes stands around a call that sets a file's times. That alone is not kept,
// but on a file that the command has changed it must not pass for another's work.
func (r *Recorder) SetTimes(file File, commit func() error) error {
	r.mu.RLock()
	if r.marksOf(file.State.ID()) == 0 || file.State.IsFolder() {
		defer r.mu.RUnlock()
		return commit()
	}
	r.mu.RUnlock()
	return r.Alter(file, commit)
}

func (r *Recorder) change(file File, what effect, commit func() error) error {
	if file.State.Links == 0 || !strings.HasPrefix(file.Path, "/") {
		return commit() // no folder holds it
	}
	r.mu.RLock()
	id := file.State.ID()
	m, pending := r.marksOf(id), r.pending[id]
	if pending != nil {
		pending.altered.Store(true)
	}
	recorded := m&(own|held) != 0 || m&listed != 0 && (what == metadata || m&dirty != 0 && (m&mappable != 0 || !file.Mappable))
	// A pending file is seldom replaced by another's, so that is checked only where content is at stake.
	if recorded && pending != nil && (what == metadata || !r.reused(disk.ByPath(file.Path), id)) {
		defer r.mu.RUnlock()
		return commit()
	}
	r.mu.RUnlock()
	return r.serve(commit, func() error {
		if err := r.keep(file, what); err != nil {
			return err
		}
		return r.changing(file, commit)
	}, file.Path)
}

// keep records a pinned file before it is changed.
func (r *Recorder) keep(file File, what effect) error {
	name := disk.ByPath(file.Path)
	state, _ := r.look(name) // stale marks must go, wherever the name is
	if k, _ := r.around(file.Path, true); k != kept {
		return nil
	}
	switch {
	case state.ID() == file.State.ID():
	case !file.Steady:
		return ErrMoved
	case r.marksOf(file.State.ID())&(own|saved) != 0:
		return nil
	default:
		return r.untraceable(file.Path, errors.New("it was reached by a name that is gone"))
	}
	if state.IsFolder() {
		if k, _ := r.kindOf(file.Path, true); k != kept {
			return nil
		}
	}
	err := r.touch(name, state, what)
	if known, ok := r.inodes[state.ID()]; ok && file.Mappable {
		known.marks |= mappable
		r.inodes[state.ID()] = known
	}
	return err
}

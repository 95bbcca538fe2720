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

// serve runs commit at once if no folder of the paths is watched. Else it runs
// keep, alone.
func (r *Recorder) serve(commit, keep func() error, paths ...string) error {
	r.mu.RLock()
	watched := false
	for _, path := range paths {
		k, _ := r.around(path, false)
		watched = watched || k.watched() || k == unknown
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
		if k, _ := r.around(path, true); k.watched() && len(path) > unix.PathMax/2 && strings.Contains(path, "/.../") {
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
		if k != old {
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
			r.markOwn(name)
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
	made := &folder{kind: fresh}
	if r.header.Skips(name.Path, &r.ignorer) {
		made = &folder{kind: rebuildable, made: true}
		if err = commit(); err == nil {
			r.mention(entry.Record{Kind: entry.Skip, Path: name.Path})
		}
	} else {
		err = r.record(commit, entry.Record{Kind: entry.Create, Path: name.Path, State: disk.State{Mode: disk.Folder}})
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
	return r.serve(commit, func() error {
		k, _ := r.around(name.Path, true)
		if !k.watched() {
			return commit()
		}
		state, err := r.look(name)
		if err != nil || !state.Exists() || state.IsFolder() != (how == RemoveFolder) {
			return commit() // it fails
		}
		if how == Unlink && r.isOlder(k, state) && r.movable(name, state) && r.moveToStore(name, state) {
			return nil
		}
		records, err := r.removal(name, state, k)
		if err != nil {
			return err
		}
		if r.log != nil || !isIndexLock(name.Path) || r.isOlder(k, state) || len(records) == 0 {
			err = r.record(commit, records...)
		} else if err = commit(); err == nil {
			r.mention(records[0])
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
	kept := r.nextCopy()
	if r.write(entry.Record{Kind: entry.Remove, Path: name.Path, State: state, Copy: r.count + 1}) != nil {
		return false
	}
	if err := unix.Renameat(name.Dir, name.Base, kept.Dir, kept.Base); err != nil {
		r.cannotMove(state, err)
		r.broken = r.log.Retract()
		return false
	}
	r.spend(state.Size)
	r.removed(name.Path, state)
	return true
}

// removal saves a file or an empty folder that lies in a folder of kind k, and
// returns the record of its going, if one is due.
func (r *Recorder) removal(name disk.Name, state disk.State, k kind) ([]entry.Record, error) {
	records := []entry.Record{{Kind: entry.Remove, Path: name.Path, State: state}}
	if state.IsFolder() {
		switch inner, node := r.kindOf(name.Path, true); {
		case inner == rebuildable && node != nil && !node.made:
			records[0].Kind = entry.Drop
		case inner == rebuildable && r.log == nil, !k.kept():
			return nil, nil
		case inner == rebuildable:
			records[0].Kind = entry.Drop
		}
		return records, nil
	}
	if !r.isOlder(k, state) {
		if !k.watched() {
			return nil, nil
		}
		return records, nil
	}
	if state.IsRegular() && r.marksOf(state.ID())&saved == 0 {
		return records, r.touch(name, state, true)
	}
	return records, nil
}

// removed forgets an entry that is gone. Its inode may be used again.
func (r *Recorder) removed(path string, state disk.State) {
	if state.IsFolder() {
		r.setFolder(path, nil)
	} else {
		r.unlinked(state)
	}
}

// File is a file that a call has pinned, and where it was found.
type File struct {
	Path  string
	State disk.State
	// Steady tells that no other call has been served since it was found.
	Steady bool
}

// ErrMoved is the error for a file that another call has moved or removed since
// it was found. The call has not been made, and should start again.
var ErrMoved = errors.New("the file is no longer where it was found")

// Write stands around a call that opens a file for writing, or truncates it.
func (r *Recorder) Write(file File, commit func() error) error {
	if !file.State.IsRegular() {
		return commit()
	}
	return r.change(file, true, commit)
}

// Alter stands around a call that changes a file's mode or owner.
func (r *Recorder) Alter(file File, commit func() error) error {
	return r.change(file, false, commit)
}

func (r *Recorder) change(file File, content bool, commit func() error) error {
	if file.State.Links == 0 || !strings.HasPrefix(file.Path, "/") {
		return commit() // no folder holds it
	}
	r.mu.RLock()
	m := r.marksOf(file.State.ID())
	known := m&own != 0 || m&listed != 0 && (m&saved != 0 || !content)
	if known && !file.State.IsFolder() && !r.reused(disk.ByPath(file.Path), file.State.ID()) {
		defer r.mu.RUnlock()
		return commit()
	}
	r.mu.RUnlock()
	return r.serve(commit, func() error {
		if err := r.keep(file, content); err != nil {
			return err
		}
		return r.changing(file, commit)
	}, file.Path)
}

// keep records a pinned file if it is older than the command.
func (r *Recorder) keep(file File, content bool) error {
	name := disk.ByPath(file.Path)
	state, _ := r.look(name) // stale marks must go, wherever the name is
	k, _ := r.around(file.Path, true)
	if !k.watched() {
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
		if inner, _ := r.kindOf(file.Path, true); inner != old {
			return nil
		}
	} else if !r.isOlder(k, state) {
		return nil
	}
	return r.touch(name, state, content)
}

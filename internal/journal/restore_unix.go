//go:build unix

package journal

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/record"
)

// A restorer carries out a plan. Every change goes through the recorder, and the
// plan's tree follows the disk, so a node's Path is where it is at that moment.
type restorer struct {
	*plan
	*versions
	recorder *record.Recorder
	store    string
	// last tells that no other plan follows, which might replace a file that has
	// been moved out of the store and take it for the undo's own.
	last bool

	here, there disk.Cursor
	steps       map[*entry.Node]step
	ready       map[*entry.Node]bool       // folders that can be written in
	empty       map[*entry.Node]bool       // folders that this undo has made
	copies      int                        // the entry's folder
	access      map[*entry.Node]disk.State // what folders get at the end
}

// A step is what the command did to a node, noted before the tree changes.
type step struct {
	gone, moved, replaced, rewritten, access bool
}

func restore(pl *plan, v *versions, recorder *record.Recorder, store string, last bool) error {
	r := &restorer{
		plan: pl, versions: v, recorder: recorder, store: store, last: last,
		empty: map[*entry.Node]bool{},
		steps: make(map[*entry.Node]step, len(pl.chosen)), ready: map[*entry.Node]bool{pl.tree.Top: true}, access: map[*entry.Node]disk.State{},
	}
	defer r.reset()
	var err error
	if r.copies, err = disk.ByPath(pl.Dir).Pin(); err != nil {
		return err
	}
	defer unix.Close(r.copies)
	for _, n := range pl.old {
		if pl.chosen[n] {
			r.steps[n] = step{n.Gone(), n.Moved(), n.Successor() != nil, n.Rewritten(), n.AccessChanged()}
		}
	}
	// What is new or moved leaves first, from the inside out. Then folders and
	// moved files return, from the outside in, and then the other files.
	present := pl.tree.Present()
	merged := map[*entry.Node]bool{}
	for _, n := range present {
		merged[n] = merges(n) && pl.chosen[n.Predecessor()]
	}
	for _, n := range slices.Backward(present) {
		if pl.chosen[n] && !merged[n] && (n.Made() || n.Moved()) {
			if err := r.withdraw(n); err != nil {
				return r.failed(n, err)
			}
		}
	}
	for _, n := range pl.old {
		if err := r.reinstate(n); err != nil {
			return r.failed(n, err)
		}
	}
	if err := r.files(); err != nil {
		return err
	}
	for _, n := range slices.Backward(pl.tree.Present()) {
		if want, due := r.access[n]; due {
			if err := r.setAccess(n.Path(), want); err != nil {
				return r.failed(n, err)
			}
		}
	}
	return nil
}

func (r *restorer) failed(n *entry.Node, err error) error {
	return fmt.Errorf("%s: %w", relative(n.Path(), r.Header.Project), err)
}

// reset is due whenever a folder has moved or gone.
func (r *restorer) reset() {
	r.here.Close()
	r.there.Close()
}

// prepare makes a folder one that can be written in. If it is missing, or is no
// folder, it is made if create is set, and else the result is false.
func (r *restorer) prepare(folder *entry.Node, create bool) (bool, error) {
	if r.ready[folder] {
		return true, nil
	}
	above := folder.Is.Folder
	if above == nil {
		above = folder.Was.Folder
	}
	if ok, err := r.prepare(above, create); !ok {
		return false, err
	}
	name, err := r.here.Name(folder.Path())
	if err != nil {
		return false, err
	}
	state, err := name.Look()
	switch covered := r.Covers(name.Path); {
	case err != nil, !state.IsFolder() && !create:
		return false, err
	case !state.IsFolder() && !covered:
		return false, fmt.Errorf("%s is no longer a folder", name.Path)
	case !state.IsFolder():
		if err = r.clear(name); err == nil {
			err = r.recorder.Create(name, true, func() error { return unix.Mkdirat(name.Dir, name.Base, 0o777) })
		}
		r.empty[folder] = len(r.conflicts) == 0
	case covered && state.Perm()&0o700 != 0o700:
		opened := state
		if opened.Mode |= 0o700; r.setAccess(name.Path, opened) == nil && !r.access[folder].Exists() {
			r.access[folder] = state
		}
	}
	r.ready[folder] = err == nil
	return err == nil, err
}

// withdraw removes a node that the command made, and sets aside one that it moved.
func (r *restorer) withdraw(n *entry.Node) error {
	ok, err := r.prepare(n.Is.Folder, false)
	var name disk.Name
	var state disk.State
	if ok {
		if name, err = r.here.Name(n.Path()); err == nil {
			state, err = name.Look()
		}
	}
	switch {
	case err != nil:
		return err
	case n.Moved() && state.Exists():
		aside := entry.Link{Folder: n.Is.Folder, Name: ".guardrun-" + strconv.FormatUint(rand.Uint64(), 36)}
		for aside.Folder.Made() {
			aside.Folder = aside.Folder.Is.Folder
		}
		return r.move(n, aside)
	case state.Exists():
		if err = r.remove(name, state); errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
			return nil
		}
	}
	n.Detach()
	return err
}

func (r *restorer) move(n *entry.Node, to entry.Link) error {
	defer r.there.Close()
	if n.IsFolder() {
		defer r.reset()
		if _, err := r.prepare(n, false); err != nil { // its .. is about to change
			return err
		}
	}
	from, err := r.here.Name(n.Path())
	if err != nil {
		return err
	}
	name, err := r.there.Name(disk.Join(to.Folder.Path(), to.Name))
	if err == nil {
		err = r.clear(name)
	}
	if err == nil {
		err = r.recorder.Rename(from, name, false, func() error { return unix.Renameat(from.Dir, from.Base, name.Dir, name.Base) })
	}
	if err == nil {
		n.Attach(to)
	}
	return err
}

func (r *restorer) remove(name disk.Name, state disk.State) error {
	if state.IsFolder() {
		return r.recorder.Remove(name, record.RemoveFolder, func() error { return unix.Unlinkat(name.Dir, name.Base, unix.AT_REMOVEDIR) })
	}
	return r.recorder.Remove(name, record.Unlink, func() error { return unix.Unlinkat(name.Dir, name.Base, 0) })
}

// clear removes whatever is at name. Only a forced undo finds anything there.
func (r *restorer) clear(name disk.Name) error {
	state, err := name.Look()
	if err != nil || !state.Exists() {
		return err
	}
	if state.IsFolder() {
		opened := state
		opened.Mode |= 0o700
		if err = r.setAccessAt(name, opened); err == nil {
			err = name.Each(r.clear)
		}
		if err != nil {
			return err
		}
	}
	return r.remove(name, state)
}

// reinstate brings back a folder, or a file that was set aside.
func (r *restorer) reinstate(n *entry.Node) error {
	s := r.steps[n]
	if s.moved && n.Gone() {
		// Someone has removed it since, and the undo is forced.
		if s.gone, s.moved = true, false; n.IsFolder() {
			r.problem(&r.lost, n.Origin(), "it has been deleted or moved since")
		}
		r.steps[n] = s
	}
	if s.moved {
		if _, err := r.prepare(n.Was.Folder, true); err != nil {
			return err
		}
		if err := r.move(n, n.Was); err != nil {
			return err
		}
	}
	if !n.IsFolder() || !s.gone && !s.access {
		return nil
	}
	if s.gone {
		if twin := n.Was.Folder.After[n.Was.Name]; twin != nil && twin.Made() {
			for name, inner := range twin.After {
				inner.Attach(entry.Link{Folder: n, Name: name})
			}
		}
		n.Attach(n.Was)
		delete(r.ready, n)
	}
	_, err := r.prepare(n, true)
	if n.File != nil {
		r.access[n] = n.File.Before
	}
	return err
}

func (r *restorer) setAccess(path string, want disk.State) error {
	name, err := r.here.Name(path)
	if err != nil {
		return err
	}
	return r.setAccessAt(name, want)
}

// setAccessAt gives an entry its mode, and its owner if this user may.
func (r *restorer) setAccessAt(name disk.Name, want disk.State) error {
	state, err := name.Look()
	if err != nil || state.Type() != want.Type() || state.SameAccess(want) {
		return err
	}
	return r.recorder.Alter(record.File{Path: name.Path, State: state, Steady: true}, func() error { return grant(name, state, want) })
}

func grant(name disk.Name, state, want disk.State) error {
	if state.UID != want.UID || state.GID != want.GID {
		_ = unix.Fchownat(name.Dir, name.Base, int(want.UID), int(want.GID), unix.AT_SYMLINK_NOFOLLOW)
	} else if state.Mode == want.Mode {
		return nil
	}
	if want.Type() == disk.Symlink {
		return nil
	}
	return name.Chmod(want.Perm())
}

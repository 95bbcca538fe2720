//go:build unix

// Package restore takes the steps of a plan. Each one goes through a recorder,
// so an undo is an entry like any other, and can be undone in turn.
package restore

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/plan"
	"github.com/guardrun/guardrun/internal/journal/record"
)

type restorer struct {
	recorder    *record.Recorder
	here, there disk.Cursor
}

// Apply takes the steps in order, and stops at the first that fails. It follows
// no symlink, and where the system allows it can write only in the roots and the store.
func Apply(p *plan.Plan, recorder *record.Recorder) error {
	r := &restorer{recorder: recorder}
	defer r.reset()
	for _, dir := range p.Above {
		name, err := r.here.Name(dir)
		if err == nil {
			err = unix.Mkdirat(name.Dir, name.Base, 0o777)
		}
		if err != nil {
			return fmt.Errorf("cannot make the folder %s: %w", dir, err)
		}
	}
	return confined(append(writable(p), recorder.Store().Dir), func() error {
		for _, step := range p.Steps {
			if err := r.take(step); err != nil {
				return fmt.Errorf("%s: %w", step.Path, err)
			}
		}
		return nil
	})
}

// writable returns the roots, and the folder around each one that comes or goes.
func writable(p *plan.Plan) []string {
	list := slices.Clone(p.Roots)
	for _, step := range p.Steps {
		for _, path := range []string{step.Path, step.From} {
			if step.Action.ChangesName() && slices.Contains(p.Roots, path) {
				dir, _ := disk.Split(path)
				list = append(list, dir)
			}
		}
	}
	return list
}

// reset is due whenever a folder has moved or gone.
func (r *restorer) reset() {
	r.here.Close()
	r.there.Close()
}

func (r *restorer) take(step plan.Step) error {
	name, err := r.here.Name(step.Path)
	if err != nil {
		return err
	}
	switch step.Action {
	case plan.Unlock:
		_ = r.setAccess(name, *step.Content.State) // someone else's folder may allow the change as it is
		return nil
	case plan.Remove:
		if err = r.remove(name); errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
			return nil // someone has just put a file there
		}
		return err
	case plan.RemoveTree:
		return r.removeTree(name)
	case plan.Move:
		return r.move(step.From, name)
	case plan.MakeFolder:
		return r.makeFolder(name, step.Content)
	case plan.Put, plan.Replace:
		return r.put(name, step)
	case plan.Link:
		r.recorder.Revive(name.Path, step.Content.Origin)
		return r.link(step.From, name)
	case plan.Overwrite:
		return r.overwrite(name, step)
	case plan.Touch:
		return r.date(name, step)
	case plan.TouchTree:
		return r.dateTree(name)
	case plan.SetAccess:
		return r.setAccess(name, *step.Content.State)
	}
	return fmt.Errorf("unknown step %d", step.Action)
}

func (r *restorer) remove(name disk.Name) error {
	state, err := name.Look()
	switch {
	case err != nil || !state.Exists():
		return err
	case state.IsFolder():
		return r.recorder.Remove(name, record.RemoveFolder, func() error { return unix.Unlinkat(name.Dir, name.Base, unix.AT_REMOVEDIR) })
	}
	return r.recorder.Remove(name, record.Unlink, func() error { return unix.Unlinkat(name.Dir, name.Base, 0) })
}

func (r *restorer) removeTree(name disk.Name) error {
	state, err := name.Look()
	if state.IsFolder() {
		state.Mode |= 0o700
		if err = r.setAccess(name, state); err == nil {
			err = name.Each(r.removeTree)
		}
	}
	if err != nil {
		return err
	}
	return r.remove(name)
}

func (r *restorer) move(path string, to disk.Name) error {
	defer r.reset()
	from, err := r.there.Name(path)
	if err != nil {
		return err
	}
	return r.rename(from, to)
}

func (r *restorer) rename(from, to disk.Name) error {
	return r.recorder.Rename(from, to, false, func() error { return unix.Renameat(from.Dir, from.Base, to.Dir, to.Base) })
}

func (r *restorer) makeFolder(name disk.Name, earlier plan.Content) error {
	r.recorder.Revive(name.Path, earlier.Origin)
	if err := r.recorder.Create(name, true, func() error { return unix.Mkdirat(name.Dir, name.Base, 0o777) }); err != nil {
		return err
	}
	return r.recorder.Store().Rebind(name.Path)
}

func (r *restorer) link(path string, name disk.Name) error {
	defer r.there.Close()
	from, err := r.there.Name(path)
	if err != nil {
		return err
	}
	state, err := from.Look()
	if err != nil {
		return err
	}
	return r.recorder.Link(record.File{Path: path, State: state, Steady: true}, name, func() error {
		return unix.Linkat(from.Dir, from.Base, name.Dir, name.Base, 0)
	})
}

// setAccess gives an entry its mode, and its owner if this user may.
func (r *restorer) setAccess(name disk.Name, want disk.State) error {
	state, err := name.Look()
	if err != nil || state.Type() != want.Type() || state.SameAccess(want) {
		return err
	}
	return r.recorder.Alter(record.File{Path: name.Path, State: state, Steady: true}, func() error { return grant(name, state, want) })
}

func grant(name disk.Name, state, want disk.State) error {
	if state.UID != want.UID || state.GID != want.GID {
		_ = unix.Fchownat(name.Dir, name.Base, int(want.UID), int(want.GID), unix.AT_SYMLINK_NOFOLLOW)
	}
	if want.Type() == disk.Symlink {
		return nil
	}
	return name.Chmod(want.Perm())
}

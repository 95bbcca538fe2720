//go:build unix

package restore

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/plan"
	"github.com/guardrun/guardrun/internal/journal/record"
)

// put creates a file. One that replaces another is written beside it first, so
// that the name is never missing.
func (r *restorer) put(name disk.Name, step plan.Step) error {
	r.recorder.Revive(name.Path, step.Content.Origin)
	if moved, err := r.moveOut(name, step); moved || err != nil {
		return err
	}
	draft := name
	if step.Action == plan.Replace {
		dir, _ := disk.Split(name.Path)
		draft.Base = plan.SpareName()
		draft.Path = disk.Join(dir, draft.Base)
	}
	err := r.recorder.Create(draft, false, func() error { return create(draft, step.Content) })
	if err == nil {
		err = r.setAccess(draft, *step.Content.State)
	}
	if err == nil {
		err = r.date(draft, step)
	}
	if err != nil || draft == name {
		return err
	}
	return r.rename(draft, name)
}

func create(name disk.Name, content plan.Content) error {
	switch content.Type() {
	case disk.Symlink:
		return unix.Symlinkat(content.Target, name.Dir, name.Base)
	case disk.Pipe:
		return name.MakePipe()
	}
	out, err := name.Open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = content.Recreate(out); err == nil {
		// This spares setAccess its look-ups, and leaves it what fails.
		_ = out.Chown(int(content.UID), int(content.GID))
		_ = unix.Fchmod(int(out.Fd()), content.Perm())
	}
	return errors.Join(err, out.Close())
}

// moveOut renames a copy from the store into place, which takes no time and no
// room. If the file is ever removed again, a later entry has it. A small copy
// stays, so that diff can still show it.
func (r *restorer) moveOut(name disk.Name, step plan.Step) (moved bool, err error) {
	const small = 1 << 20
	want := *step.Content.State
	if want.Size <= small {
		return false, nil
	}
	kept, ok := step.Content.Stored()
	state, _ := kept.Look()
	if folder, _ := (disk.Name{Dir: name.Dir, Base: "."}).Look(); !ok || state.Links != 1 || state.Device != folder.Device {
		return false, nil
	}
	if err = r.recorder.Restored(want.Version, state.Version); err == nil {
		err = r.rename(kept, name)
	}
	if errors.Is(err, unix.EXDEV) {
		return false, nil
	}
	if err == nil {
		err = r.setAccess(name, want)
	}
	if err == nil {
		err = r.date(name, step)
	}
	return true, err
}

// overwrite restores a file in place, and so under all its names and for whoever has it open.
func (r *restorer) overwrite(name disk.Name, step plan.Step) error {
	state, err := name.Look()
	if err != nil {
		return err
	}
	err = r.recorder.Write(record.File{Path: name.Path, State: state, Steady: true}, func() error {
		out, err := name.OpenAsOwner(unix.O_WRONLY | unix.O_TRUNC)
		if err != nil {
			return err
		}
		return errors.Join(step.Content.WriteTo(out), out.Close())
	})
	if errors.Is(err, unix.ETXTBSY) {
		step.Action = plan.Replace
		return r.put(name, step)
	}
	if err == nil {
		err = r.setAccess(name, *step.Content.State) // writing clears the set-id bits
	}
	if err != nil {
		return err
	}
	return r.date(name, step)
}

// date sets a file's time, and records which content the new version stands for.
// That record comes first, in case of a kill. Someone else's file keeps its time.
func (r *restorer) date(name disk.Name, step plan.Step) error {
	state, err := name.Look()
	if err != nil {
		return err
	}
	note := func(now disk.Version) error {
		if step.Content.Merged() {
			return nil
		}
		return r.recorder.Restored(step.Content.Version, now)
	}
	intended := state.Version
	if intended.Modified = step.Content.Modified; step.Fresh {
		intended.Modified = time.Now().UnixNano()
	}
	if err := note(intended); err != nil {
		return err
	}
	_ = name.SetModified(intended.Modified)
	if state, err = name.Look(); err != nil || state.Version == intended {
		return err
	}
	return note(state.Version)
}

// dateTree gives the files in a folder the current time, the oldest first, so that
// make still sees which of them is built from which. Git's own files keep theirs.
func (r *restorer) dateTree(folder disk.Name) error {
	var steps []plan.Step
	var visit func(disk.Name) error
	visit = func(name disk.Name) error {
		if state, _ := name.Look(); state.IsFolder() && name.Base != ".git" {
			_ = name.Each(visit) // make cannot read such a folder either
		} else if state.IsRegular() && state.Links == 1 { // another link may lie outside the roots
			steps = append(steps, plan.Step{Action: plan.Touch, Path: name.Path, Content: plan.Content{State: &state}, Fresh: true})
		}
		return nil
	}
	_ = visit(folder)
	slices.SortStableFunc(steps, func(a, b plan.Step) int { return cmp.Compare(a.Content.Modified, b.Content.Modified) })
	for _, step := range steps {
		if err := r.take(step); err != nil {
			return err
		}
	}
	return nil
}

//go:build unix

package journal

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/record"
)

// files gives each chosen file its content, its mode and all its names.
func (r *restorer) files() error {
	var list []*entry.File
	listed := make(map[*entry.File]bool, len(r.tree.Files))
	for _, n := range r.old {
		if _, chosen := r.steps[n]; chosen && !n.IsFolder() && !listed[n.File] {
			list, listed[n.File] = append(list, n.File), true
		}
	}
	for _, file := range r.tree.Files {
		if len(file.Names) == 0 && r.sources[file].path != "" {
			list = append(list, file)
		}
	}
	others := r.otherNames(list)
	for _, file := range list {
		if err := r.file(file, others[file]); err != nil {
			where := others[file]
			if len(file.Names) > 0 {
				where = file.Names[0].Path()
			}
			return fmt.Errorf("%s: %w", relative(where, r.Header.Project), err)
		}
	}
	return nil
}

// otherNames finds a name for each file that has lost those which the log knows,
// but had more. Only for hard links does an undo search the roots.
func (r *restorer) otherNames(list []*entry.File) map[*entry.File]string {
	found, wanted, inodes := map[*entry.File]string{}, map[disk.Version]*entry.File{}, map[disk.ID]*entry.File{}
	for _, file := range list {
		if file.Before.Links > uint64(len(file.Names)) && !slices.ContainsFunc(file.Names, func(n *entry.Node) bool { return !n.Gone() }) {
			wanted[r.first(file.Last.Version)], inodes[file.Last.ID()] = file, file
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	// A forced undo is about to remove what is at these places.
	doomed := map[string]bool{r.store: true}
	for n, s := range r.steps {
		doomed[n.Path()] = doomed[n.Path()] || s.gone && !n.IsFolder()
	}
	var search func(disk.Name) error
	search = func(name disk.Name) error {
		if len(wanted) == 0 || doomed[name.Path] {
			return nil
		}
		state, _ := name.Look()
		if state.IsFolder() {
			defer name.Admit(state)()
			_ = name.Each(search)
		} else if file := wanted[r.first(state.Version)]; file != nil && file.Before.Type() == state.Type() && !r.isAnother(name.Path, state, file) {
			found[file] = name.Path
			delete(wanted, r.first(state.Version))
		} else if file := inodes[state.ID()]; file != nil && found[file] == "" && r.writtenNameless(file, name, state) {
			found[file] = name.Path
			delete(wanted, r.first(file.Last.Version))
		}
		return nil
	}
	for _, root := range r.Roots {
		if name, err := r.here.Name(root); err == nil {
			_ = search(name)
		}
	}
	return found
}

// isAnother reports whether the log has what is at path as a separate file. An
// overlay splits hard links, and an undo then gives two files the same content.
func (r *restorer) isAnother(path string, state disk.State, file *entry.File) bool {
	n := r.tree.Find(path)
	return n != nil && n.File != nil && n.File.Last.ID() != file.Last.ID() && state.ID() == n.Left.ID()
}

// writtenNameless is for a file that has changed since the command removed the
// last name that the log knows. It reports whether the command did that, through
// a descriptor. If someone has added to the command's work, that is a loss.
func (r *restorer) writtenNameless(file *entry.File, name disk.Name, state disk.State) bool {
	// The number of an inode may have gone to a new file.
	if born := name.Born(); born == 0 || born > r.Header.At || !state.IsRegular() || r.sources[file].path == "" {
		return false
	}
	log, _ := disk.ByPath(r.Dir + "/log").Look()
	if r.Finished && !r.Partial && state.Changed <= log.Modified {
		return true
	}
	if file.Last.Version != file.Before.Version {
		r.problem(&r.lost, name.Path, "the command changed it through another hard link, and it has been changed since")
	}
	return false
}

// file restores one inode. other is a name of it that the log does not have.
func (r *restorer) file(file *entry.File, other string) error {
	anchor := other // where the inode is, as it was before the command
	if other != "" {
		from := r.sources[file].path
		differs := from != "" && entry.Sum(disk.ByPath(from), "") != entry.Sum(disk.ByPath(other), "")
		if err := r.mend(other, file, step{rewritten: differs, access: !file.Last.SameAccess(file.Before)}); err != nil {
			return err
		}
	}
	var missing []*entry.Node
	for _, n := range file.Names {
		s, chosen := r.steps[n]
		if n.Gone() || n.Is.Folder == nil {
			if chosen {
				missing = append(missing, n)
			}
			continue
		}
		if _, err := r.prepare(n.Is.Folder, false); err != nil {
			return err
		}
		state, _ := r.here.Look(n.Path())
		ours := state.Inode == n.Left.Inode || r.first(state.Version) == r.first(n.Left.Version)
		switch {
		case !chosen:
			if anchor == "" && ours && !n.Rewritten() && r.same(sight{state, n.Path()}, n.Left) {
				anchor = n.Path()
			}
		case state.Type() != file.Before.Type() || !ours && state.Links > 1 && !r.isAt(anchor, state):
			missing = append(missing, n) // to write here would change some other file
		case r.isAt(anchor, state):
		default:
			if err := r.mend(n.Path(), file, s); errors.Is(err, unix.ETXTBSY) {
				missing = append(missing, n)
			} else if err != nil {
				return err
			} else {
				anchor = n.Path()
			}
		}
	}
	replaced := slices.ContainsFunc(missing, func(n *entry.Node) bool { return r.steps[n].replaced || r.steps[n].rewritten })
	for _, n := range missing {
		if anchor == "" && file.Before.IsRegular() && r.sources[file].path == "" {
			r.problem(&r.lost, n.Origin(), noCopy)
			continue
		}
		if err := r.put(n, anchor, replaced); err != nil {
			return err
		}
		anchor = n.Path()
	}
	return nil
}

func (r *restorer) isAt(path string, state disk.State) bool {
	if path == "" {
		return false
	}
	there, _ := r.here.Look(path)
	return there.ID() == state.ID()
}

// mend restores a file in place, and so under all its names.
func (r *restorer) mend(path string, file *entry.File, s step) error {
	name, err := r.here.Name(path)
	if err != nil {
		return err
	}
	state, err := name.Look()
	if err != nil {
		return err
	}
	if from := r.sources[file].path; s.rewritten && from != "" {
		err = r.recorder.Write(record.File{Path: path, State: state, Steady: true}, func() error { return overwrite(name, from) })
		if err == nil {
			err = r.date(name, file.Before.Version, time.Now().UnixNano())
		}
		s.access = true // writing clears the set-id bits
	} else if s.replaced && state.IsRegular() {
		err = r.date(name, state.Version, time.Now().UnixNano())
	}
	if err == nil && s.access {
		err = r.setAccessAt(name, file.Before)
	}
	return err
}

func overwrite(name disk.Name, from string) error {
	in, err := disk.ByPath(from).OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := name.OpenAsOwner(unix.O_WRONLY | unix.O_TRUNC)
	if err != nil {
		return err
	}
	return errors.Join(disk.Fill(out, in), out.Close())
}

// date sets a file's time, and records which content that version stands for.
// Someone else's file keeps the time that it has.
func (r *restorer) date(name disk.Name, content disk.Version, at int64) error {
	state, err := name.Look()
	if err == nil && state.Modified != at {
		intended := state.Version
		intended.Modified = at
		if err = r.note(content, intended); err == nil && name.SetModified(at) == nil {
			state, err = name.Look()
		}
	}
	if err != nil {
		return err
	}
	return r.note(content, state.Version)
}

func (r *restorer) note(content, now disk.Version) error {
	from, to := r.first(now), r.first(content)
	if from == to {
		return nil
	}
	r.earlier[from] = to
	return r.recorder.Restored(content, now)
}

// put gives a file a name again: as a link to anchor, or else from the store.
func (r *restorer) put(n *entry.Node, anchor string, replaced bool) error {
	if n.Gone() {
		n.Attach(n.Was)
	}
	if _, err := r.prepare(n.Is.Folder, true); err != nil {
		return err
	}
	name, err := r.here.Name(n.Path())
	if err == nil && !r.empty[n.Is.Folder] {
		err = r.clear(name)
	}
	if err != nil {
		return err
	}
	if anchor != "" {
		return r.link(anchor, name)
	}
	before, at := n.File.Before, n.File.Before.Modified
	// Git distrusts what it knows of files that are no older than its index.
	if replaced && !gitfile.IsIndex(name.Path) {
		at = time.Now().UnixNano()
	}
	if from := r.sources[n.File]; from.own && r.last {
		if moved, err := r.moveOut(from, name, before, at); moved || err != nil {
			return err
		}
	}
	if err := r.recorder.Create(name, false, func() error { return create(name, before, r.sources[n.File].path) }); err != nil {
		return err
	}
	if err := r.setAccessAt(name, before); err != nil {
		return err
	}
	return r.date(name, before.Version, at)
}

func create(name disk.Name, want disk.State, from string) error {
	switch want.Type() {
	case disk.Symlink:
		return unix.Symlinkat(want.Target, name.Dir, name.Base)
	case disk.Pipe:
		return name.MakePipe()
	}
	in, err := disk.ByPath(from).OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	return name.CopyFrom(in)
}

// moveOut renames a copy from the store into place, which takes no time and no
// space. If it is ever removed again, a later entry has it.
func (r *restorer) moveOut(from source, name disk.Name, want disk.State, at int64) (moved bool, err error) {
	kept, state := disk.Name{Dir: r.copies, Base: path.Base(from.path), Path: from.path}, from.state
	if state.Links != 1 || state.Device != want.Device {
		return false, nil
	}
	if state.Version != want.Version || at != state.Modified {
		err = r.date(kept, want.Version, at)
	}
	if err == nil {
		err = grant(kept, state, want)
	}
	if err == nil {
		err = r.recorder.Rename(kept, name, false, func() error { return unix.Renameat(kept.Dir, kept.Base, name.Dir, name.Base) })
	}
	if errors.Is(err, unix.EXDEV) {
		return false, nil
	}
	return err == nil, err
}

func (r *restorer) link(anchor string, name disk.Name) error {
	defer r.there.Close()
	from, err := r.there.Name(anchor)
	if err != nil {
		return err
	}
	state, err := from.Look()
	if err != nil {
		return err
	}
	return r.recorder.Link(record.File{Path: anchor, State: state, Steady: true}, name, func() error {
		return unix.Linkat(from.Dir, from.Base, name.Dir, name.Base, 0)
	})
}

//go:build unix

package record

import (
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// marks say what the recorder knows of an inode. A file has one inode under all
// its names, and keeps it when it or its folder moves.
type marks uint16

const (
	own        marks = 1 << iota // the command made it
	listed                       // the log has its state under its only name
	saved                        // the log has its content, or why not
	summed                       // and a digest, so one of the result is due too
	expendable                   // the session made it, and there was no room for a copy
	dirty                        // it may have been written to since it was saved
	mappable                     // it was opened in a way that allows a shared mapping
	settled                      // the log has how the command left it
	held                         // the log says that a job has it open for writing
	watched                      // only an earlier command's job may be writing to it
	linked                       // the command has given it another name
)

type inode struct {
	marks  marks
	born   int64       // 0 if the filesystem does not say
	left   entry.Stamp // if it is settled
	result uint64      // the copy of how it was left, or 0
}

func (r *Recorder) marksOf(id disk.ID) marks { return r.inodes[id].marks }

// isOlder reports whether a file is not the command's own work.
func (r *Recorder) isOlder(state disk.State) bool { return r.marksOf(state.ID())&own == 0 }

// mark sets the marks of the inode that name has.
func (r *Recorder) mark(name disk.Name, id disk.ID, m marks) {
	r.remember(id, inode{marks: m, born: name.Born()})
}

func (r *Recorder) remember(id disk.ID, known inode) {
	if r.inodes == nil {
		r.inodes = map[disk.ID]inode{}
	}
	r.inodes[id] = known
}

// created notes that the command has made what is at name.
func (r *Recorder) created(name disk.Name) {
	file := name.Identify()
	if file.Type == 0 {
		return
	}
	if m := r.marksOf(file.ID); m != 0 && m&own == 0 { // someone else has removed the file that had its number
		state, _ := name.Look()
		r.mention(entry.Record{Kind: entry.Forget, Path: name.Path, State: state})
	}
	r.remember(file.ID, inode{marks: own, born: file.Born})
	r.pend(name.Path, file.ID, file.Type == disk.Regular)
}

// changing stands around a call on a pinned file. On an overlay, the first change
// copies an older file up, which gives it a new birth time.
func (r *Recorder) changing(file File, commit func() error) error {
	name, id := disk.ByPath(file.Path), file.State.ID()
	known := r.inodes[id]
	if known.marks == 0 || known.marks&own != 0 {
		return commit()
	}
	before, _ := name.Look()
	err := commit()
	if known.born = name.Born(); known.born != 0 && before.ID() == id {
		r.inodes[id] = known
	}
	return err
}

// unlinked notes that a file has lost a name.
func (r *Recorder) unlinked(state disk.State) {
	id := state.ID()
	r.resume(id)
	if known, ok := r.inodes[id]; ok && state.Links > 1 && !state.IsFolder() {
		known.marks &^= listed
		r.inodes[id] = known
	} else {
		r.forget(id)
	}
}

func (r *Recorder) forget(id disk.ID) {
	delete(r.inodes, id)
	delete(r.pending, id)
}

// reused reports whether the marks of an inode's number are those of an earlier
// file, which someone else has removed.
func (r *Recorder) reused(name disk.Name, id disk.ID) bool {
	known := r.inodes[id].born
	if known == 0 {
		return false
	}
	born := name.Born()
	return born != 0 && born != known
}

// look returns the state of an entry. If someone else has changed or replaced the
// file since the command left it, it counts as older from now on.
func (r *Recorder) look(name disk.Name) (disk.State, error) {
	state, err := name.Look()
	known := r.inodes[state.ID()]
	if known.marks&settled != 0 && known.left != entry.StampOf(state) || r.reused(name, state.ID()) {
		if r.forget(state.ID()); r.header.Covers(name.Path) {
			r.mention(entry.Record{Kind: entry.Forget, Path: name.Path, State: state})
		}
	}
	return state, err
}

// lookToMove is look for a file that is about to lose its name. If a job holds it,
// the open row ends here, since it is known by that name.
func (r *Recorder) lookToMove(name disk.Name) (disk.State, error) {
	state, err := r.look(name)
	if file := r.pending[state.ID()]; file != nil && r.marksOf(state.ID())&held != 0 {
		r.release(state.ID(), file.path, state)
	}
	return state, err
}

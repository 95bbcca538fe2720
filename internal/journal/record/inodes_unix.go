//go:build unix

package record

import (
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// marks say what the recorder knows of an inode. A file has one inode under all
// its names, and keeps it when it or its folder moves.
type marks uint8

const (
	own    marks = 1 << iota // the command made it
	older                    // it did not, although it may lie in a folder that it made
	listed                   // the log has its state under its only name
	saved                    // the log has its content, or why not
)

type inode struct {
	marks marks
	born  int64 // 0 if the filesystem does not say
}

func (r *Recorder) marksOf(id disk.ID) marks {
	return r.inodes[id.Device][id.Inode].marks
}

// mark sets the marks of the inode that name has.
func (r *Recorder) mark(name disk.Name, id disk.ID, m marks) {
	if r.inodes == nil {
		r.inodes = map[uint64]map[uint64]inode{}
	}
	if r.inodes[id.Device] == nil {
		r.inodes[id.Device] = map[uint64]inode{}
	}
	r.inodes[id.Device][id.Inode] = inode{m, name.Born()}
}

func (r *Recorder) markOwn(name disk.Name) {
	if state, _ := name.Look(); state.Exists() {
		r.mark(name, state.ID(), own)
	}
}

// changing stands around a call on a pinned file. On an overlay, a file is born
// again when it is first changed, which only a name that leads to it can show.
func (r *Recorder) changing(file File, commit func() error) error {
	name, id := disk.ByPath(file.Path), file.State.ID()
	m := r.marksOf(id)
	if m&older == 0 {
		return commit()
	}
	before, _ := name.Look()
	err := commit()
	if born := name.Born(); born != 0 && before.ID() == id {
		r.inodes[id.Device][id.Inode] = inode{m, born}
	}
	return err
}

func (r *Recorder) unlinked(state disk.State) {
	inodes := r.inodes[state.Device]
	if known, ok := inodes[state.Inode]; ok && state.Links > 1 {
		known.marks &^= listed
		inodes[state.Inode] = known
	} else {
		delete(inodes, state.Inode)
	}
}

// reused reports whether the marks of an inode's number are those of an earlier
// file, which someone else has removed.
func (r *Recorder) reused(name disk.Name, id disk.ID) bool {
	known := r.inodes[id.Device][id.Inode].born
	if known == 0 {
		return false
	}
	born := name.Born()
	return born != 0 && born != known
}

// look returns the state of an entry, and sees to it that its marks are its own.
func (r *Recorder) look(name disk.Name) (disk.State, error) {
	state, err := name.Look()
	if r.reused(name, state.ID()) {
		// It stays older, since it may be the same file after a change that is not followed.
		r.mark(name, state.ID(), r.marksOf(state.ID())&older)
		if r.header.Covers(name.Path) {
			r.mention(entry.Record{Kind: entry.Reuse, Path: name.Path, State: state})
		}
	}
	return state, err
}

// isOlder reports whether a file in a folder of kind k was there before the command.
func (r *Recorder) isOlder(k kind, state disk.State) bool {
	m := r.marksOf(state.ID())
	return k == old && m&own == 0 || k == mixed && m&older != 0
}

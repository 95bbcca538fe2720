//go:build unix

package record

import (
	"sync/atomic"
	"time"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// No call shows when a command has finished with a file. So a timer looks at each
// file that it has changed until no process has it open for writing, and then
// settles it: the log gets its state, and a later change is someone else's. What
// cannot be settled is looked at when the entry is closed.

const (
	firstLook, slowestLook = 2 * time.Millisecond, time.Second
	// A round of looks is followed by a pause for each file in it, so that a busy
	// command is seldom interrupted.
	pausePerFile, longestPause = 5 * time.Millisecond, 50 * time.Millisecond
	// A job that has a file open for this long holds it.
	holdAfter = 100 * time.Millisecond
)

// A pendingFile is one that the command may still be changing.
type pendingFile struct {
	path       string
	isRegular  bool
	since, due time.Time
	altered    atomic.Bool // a call has changed its metadata since the round began
}

// A look is what a lease has shown of a file: see disk.Name.Writers.
type look struct {
	state      disk.State
	open, sure bool
}

func lookWithLease(path string) (l look) {
	l.state, l.open, l.sure = disk.ByPath(path).Writers()
	return l
}

func (r *Recorder) needsLease(id disk.ID, file *pendingFile) bool {
	return file.isRegular && r.marksOf(id)&(own|saved|held) != 0
}

// pend has a file looked at soon.
func (r *Recorder) pend(path string, id disk.ID, isRegular bool) {
	if r.header.Partial || len(r.header.Undoes) > 0 {
		return // they change files by calls that the recorder does not see
	}
	if r.pending == nil {
		r.pending = map[disk.ID]*pendingFile{}
	}
	now := time.Now()
	r.pending[id] = &pendingFile{path: path, isRegular: isRegular, since: now, due: now}
	if r.settling == nil || r.nextLook.Sub(now) > longestPause {
		r.lookAgain(0)
	}
}

func (r *Recorder) lookAgain(after time.Duration) {
	if r.settling != nil {
		r.settling.Stop()
	}
	after = max(after, firstLook, time.Until(r.pauseEnd))
	r.settling, r.nextLook = time.AfterFunc(after, r.settleDue), time.Now().Add(after)
}

// resume notes that the command has come back to a file, which the log must say already.
func (r *Recorder) resume(id disk.ID) {
	if known := r.inodes[id]; known.marks&settled != 0 {
		r.log.DropResult(known.result)
		r.inodes[id] = inode{marks: known.marks &^ settled, born: known.born}
	}
}

// movePending follows the pending files through a rename of their folder.
func (r *Recorder) movePending(from, to end, exchange bool) {
	if !from.state.IsFolder() && !to.state.IsFolder() {
		return
	}
	for id, file := range r.pending {
		old := file.path
		if disk.Within(old, from.Path) {
			file.path = to.Path + old[len(from.Path):]
		} else if exchange && disk.Within(old, to.Path) {
			file.path = from.Path + old[len(to.Path):]
		}
		if file.path != old && r.marksOf(id)&held != 0 {
			r.listHeld()
		}
	}
}

// settleDue makes a round of looks. It takes their leases first and without mu, so that
// a command which unpacks or checks out a tree goes on meanwhile.
func (r *Recorder) settleDue() {
	r.leasing.Lock()
	defer r.leasing.Unlock()
	start, ahead := time.Now(), map[*pendingFile]look{}
	for _, file := range r.dueForLease(start) {
		ahead[file] = lookWithLease(file.path)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lookAtPending(start, ahead)
}

func (r *Recorder) dueForLease(now time.Time) (due []*pendingFile) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, file := range r.pending {
		if r.canSettle() && !file.due.After(now) && r.needsLease(id, file) {
			file.altered.Store(false)
			due = append(due, file)
		}
	}
	return due
}

// canSettle is false without a log, when there is only the lock of a git that looks.
func (r *Recorder) canSettle() bool { return r.log != nil && r.broken == nil }

// lookAtPending settles the files that were due at start, and plans the next round. ahead
// has the looks that have been taken already. The caller holds mu.
func (r *Recorder) lookAtPending(start time.Time, ahead map[*pendingFile]look) {
	if r.settling != nil {
		r.settling.Stop()
	}
	if r.settling = nil; !r.canSettle() {
		return
	}
	r.descriptors = nil
	next, pause := start.Add(slowestLook), time.Duration(0)
	for id, file := range r.pending {
		if !file.due.After(start) {
			age := start.Sub(file.since)
			file.due = start.Add(min(age/4, slowestLook))
			seen, taken := ahead[file]
			if !taken || file.altered.Load() {
				seen = r.lookAt(id, file)
			}
			r.settleAs(id, file, seen, r.hasJobs && age > holdAfter)
			pause += pausePerFile
		}
		if r.pending[id] == file && file.due.Before(next) {
			next = file.due
		}
	}
	r.writeQueued()
	if r.pauseEnd = time.Now().Add(min(pause, longestPause)); len(r.pending) > 0 {
		r.lookAgain(time.Until(next))
	}
}

// settle looks at a pending file once. With hold, one that is still open is left
// to its job. The caller calls writeQueued before it unlocks.
func (r *Recorder) settle(id disk.ID, file *pendingFile, hold bool) {
	r.settleAs(id, file, r.lookAt(id, file), hold)
}

func (r *Recorder) lookAt(id disk.ID, file *pendingFile) look {
	if r.needsLease(id, file) {
		return lookWithLease(file.path)
	}
	state, _ := disk.ByPath(file.path).Look()
	return look{state: state, sure: true}
}

func (r *Recorder) settleAs(id disk.ID, file *pendingFile, seen look, hold bool) {
	name, known := disk.ByPath(file.path), r.inodes[id]
	state, open, sure := seen.state, seen.open, seen.sure
	if state.ID() != id {
		open, sure = false, false
	} else if !sure {
		r.leaseless = true
		open = (hold || known.marks&held != 0) && r.openFiles()[id] != ""
		sure = open
		state, _ = name.Look() // a last write may have come during the search
	}
	k, _ := r.around(file.path, true)
	switch {
	case known.marks&held != 0:
		if !open {
			r.release(id, file.path, state)
		}
	case k != kept, !sure:
		delete(r.pending, id)
	case open:
		if hold {
			r.hold(id, name, state)
		}
	// The log does not say of which file a new name is a link, and a mapping may outlive its descriptor.
	case state.Links > 1 && known.marks&linked != 0, known.marks&(own|mappable) == mappable && r.filesystem(file.path, state).HiddenMaps:
		delete(r.pending, id)
	default:
		delete(r.pending, id)
		r.leave(name, state, known)
	}
}

// openFiles returns what the command's processes have open for writing. It reads
// their descriptors once in a round of looks.
func (r *Recorder) openFiles() map[disk.ID]string {
	if r.descriptors == nil {
		r.descriptors = disk.OpenForWriting()
	}
	return r.descriptors
}

// leave queues the record of how the command has left a file.
func (r *Recorder) leave(name disk.Name, state disk.State, known inode) {
	if r.broken != nil {
		return
	}
	record := r.outcome(entry.Leave, name, state, known.marks)
	if known.marks&own != 0 && !state.IsFolder() && record.Copy == 0 && len(r.inodes) > r.maxInodes {
		record.Kind = entry.Seal
		r.forget(state.ID())
		r.noteOlder(name.Path)
	} else {
		r.inodes[state.ID()] = inode{known.marks | settled, known.born, entry.StampOf(state), record.Copy}
	}
	r.log.Queue(record)
	if dir, base := disk.Split(name.Path); base == "CACHEDIR.TAG" || base == "pyvenv.cfg" || base == ".gitignore" {
		r.skipIfRebuildable(dir)
	}
}

func (r *Recorder) writeQueued() {
	if r.log.HasQueued() {
		_ = r.write() // the next change meets the failure
	}
}

// outcome returns a record of how a file is now. It keeps the content, if the command
// may have written that.
func (r *Recorder) outcome(kind entry.Kind, name disk.Name, state disk.State, m marks) entry.Record {
	record := entry.Record{Kind: kind, Path: name.Path, State: state}
	if m&watched != 0 && state.Size > 0 && isText(name) {
		record.Kind = entry.Unwatch
	} else if m&(own|saved|held) != 0 {
		record.State.Sum, record.Copy = r.log.KeepResult(name, state, m&summed != 0)
	}
	return record
}

//go:build unix

package record

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// Summary is what there is to say when an entry has been closed.
type Summary struct {
	Stored bool // the store has grown, and may be due for pruning
	Losses int  // changes that went ahead without being kept
	First  Loss
	// Crowding is the entry's id if it keeps deleted files on a nearly full disk.
	Crowding string
}

// Notice returns the one line that tells of the losses or the lack of space, or "".
func (s Summary) Notice() string {
	switch {
	case s.Losses == 0 && s.Crowding != "":
		return "the disk is nearly full, and deleting frees no space while undo keeps the files; the user can free it with guardrun changes forget " + s.Crowding
	case s.Losses == 0:
		return ""
	case s.Losses == 1:
		return fmt.Sprintf("not kept for undo: %s: %s", s.First.Path, s.First.Reason)
	}
	return fmt.Sprintf("not kept for undo: %s, and %d more: %s", s.First.Path, s.Losses-1, s.First.Reason)
}

// Close ends the entry of a command that has left no process behind.
func (r *Recorder) Close() Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.close(r.followUp(), entry.End{Finished: true}, false)
}

// Detach ends the entry of a command whose jobs go on. What they change afterwards
// goes into a follow-up entry, which Close ends.
func (r *Recorder) Detach() Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.close(r.followUp(), entry.End{Finished: true}, true)
}

// Continue ends the entry of a process that goes on, such as a server between two
// requests, and starts one with another id and command text.
func (r *Recorder) Continue(id, command string) Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spec.ID, r.spec.Command = id, command
	summary := r.close(r.spec.header(), entry.End{Finished: true}, true)
	r.findJobs()
	r.watchJobs() // a request reaches the server through its input
	return summary
}

// Abort ends an undo that could not be finished.
func (r *Recorder) Abort() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.close(r.followUp(), entry.End{}, false)
}

func (r *Recorder) followUp() entry.Header {
	h := r.spec.header()
	h.ID, h.FollowUp = h.ID+FollowUpSuffix, true
	return h
}

func (r *Recorder) close(next entry.Header, end entry.End, jobsGoOn bool) Summary {
	if r.settling != nil {
		r.settling.Stop()
	}
	var open map[disk.ID]*pendingFile
	if r.log != nil {
		open = r.holdOpenFiles(jobsGoOn)
		r.heartbeat.Stop()
		_ = unix.Close(r.copies)
		// If this fails, the next reader closes the entry.
		err := r.log.Close(end)
		if isFull(err) && r.spec.Store.ReleaseReserve() {
			err = r.log.Close(end)
		}
		if err == nil {
			_ = r.spec.Store.Finalize(r.log)
		}
		r.log.Release()
	}
	summary := Summary{Stored: r.log != nil, Losses: r.losses, First: r.firstLoss}
	if r.log != nil && r.budget.CrowdsDisk() {
		summary.Crowding = r.log.ID
	}
	r.start(next)
	if r.hasJobs = jobsGoOn; len(open) > 0 && r.begin() == nil {
		for id, file := range open {
			r.mark(disk.ByPath(file.path), id, held)
			r.pend(file.path, id, true)
		}
		r.listHeld()
	}
	return summary
}

// holdOpenFiles leaves open the rows of the files that jobs still write to, and
// returns those that this recorder's own jobs hold.
func (r *Recorder) holdOpenFiles(jobsGoOn bool) map[disk.ID]*pendingFile {
	open := map[disk.ID]*pendingFile{}
	hadJobs := r.hasJobs
	r.hasJobs, r.descriptors = false, nil
	if jobsGoOn && r.leaseless { // such files are no longer pending
		for id, path := range r.openFiles() {
			if m := r.marksOf(id); m&(own|saved) != 0 && m&settled == 0 && r.pending[id] == nil {
				r.pending[id] = &pendingFile{path: path, isRegular: true}
			}
		}
	}
	for id, file := range r.pending {
		name, m := disk.ByPath(file.path), r.marksOf(id)
		others := m&held == 0 && r.jobFiles[file.path] != ""
		switch {
		case m&held != 0 && !jobsGoOn:
			state, _ := name.Look()
			r.release(id, file.path, state)
		case m&(held|saved) == held|saved: // this entry has a row for it, by Continue
			r.mark(name, id, m&^held)
			r.settle(id, file, true)
			if r.marksOf(id)&held == 0 {
				state, _ := name.Look()
				r.release(id, file.path, state)
			}
		case others || jobsGoOn:
			r.settle(id, file, true)
		}
		if !others && r.marksOf(id)&held != 0 {
			open[id] = file
		}
	}
	r.writeQueued()
	if hadJobs {
		_ = r.log.SetHeld(nil)
	}
	return open
}

//go:build unix

package record

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// maxLog bounds the records of one entry, at about three million files.
const maxLog = 512 << 20

// Recorder keeps the changes of one command. It is safe for concurrent use, but
// no folder may be renamed while the path of another call is being resolved. It
// touches the store only when there is something to keep.
type Recorder struct {
	spec Spec

	// mu is held for writing from a record until its call has been made, and for
	// reading during a call that needs no record.
	mu sync.RWMutex
	recording
}

// A recording is the state of one entry.
type recording struct {
	header  entry.Header
	top     folder
	inodes  map[uint64]map[uint64]inode // by device
	ignorer gitfile.Ignorer
	summer  entry.Summer

	log     *entry.Log
	copies  int            // the entry's folder
	waiting []entry.Record // not worth an entry by themselves
	broken  error          // why no more records are written
	pulse   *time.Timer
	active  time.Time

	budget, bytes int64 // what the copies may take, and do
	room          int64 // what they may take before the disk is looked at again
	count         uint64
	unmovable     map[uint64]bool // devices from which nothing can be renamed into the store
	losses        int
	firstLoss     Loss
	lastLost      string
}

// New returns a recorder. It makes no system call.
func New(spec Spec) *Recorder {
	r := &Recorder{spec: spec}
	r.header = entry.Header{ID: spec.ID, Session: spec.Session, Command: spec.Command, Project: spec.Project, Roots: spec.Roots}
	r.budget = spec.Store.MaxSize
	return r
}

// NewUndo returns a recorder for taking back other entries, or the given paths
// of them. It keeps everything, whatever the limits, or else refuses.
func NewUndo(spec Spec, undoes, only []string) (*Recorder, error) {
	spec.Strict = true
	r := New(spec)
	r.header.Undoes, r.header.Only = undoes, only
	return r, r.begin()
}

// Promise returns why no change could be kept now, or nil. It writes nothing
// once the store exists.
func (s Spec) Promise() error {
	if len(s.Roots) == 0 {
		return errors.New("nothing is kept here")
	}
	if err := s.Store.Prepare(); err != nil {
		return err
	}
	if err := unix.Access(s.Store.Dir, unix.W_OK); err != nil {
		return fmt.Errorf("cannot write to the undo store %s: %w", s.Store.Dir, err)
	}
	room, err := s.Store.Room()
	if err == nil && room <= 0 {
		return errDiskFull
	}
	return err
}

// begin opens the log if it is not open yet.
func (r *Recorder) begin() error {
	if r.log != nil || r.broken != nil {
		return r.broken
	}
	log, err := r.spec.Store.Begin(r.header)
	if err == nil {
		if r.copies, err = disk.ByPath(log.Dir).Pin(); err != nil {
			log.Release()
		}
	}
	if err != nil {
		r.broken = err
		return err
	}
	r.log, r.active = log, time.Now()
	r.showLife(log)
	for _, record := range r.waiting {
		err = errors.Join(err, r.write(record))
	}
	r.waiting = nil
	return err
}

// The signs of life come quickly while the last record is recent, else slowly.
const quick, slow, recent = 25 * time.Millisecond, time.Second, 10 * time.Second

// showLife keeps the log's time current. If this process is killed, that time
// parts the command's changes from those that others make later.
func (r *Recorder) showLife(log *entry.Log) {
	var beat func()
	beat = func() {
		// It must go on during a long copy, so it waits for no lock.
		if !r.mu.TryRLock() {
			log.Vouch(time.Now())
			time.AfterFunc(quick, beat)
			return
		}
		defer r.mu.RUnlock()
		if r.log != log {
			return
		}
		pause, until := quick, time.Now()
		if time.Since(r.active) > recent {
			pause, until = slow, until.Add(slow)
		}
		log.Vouch(until)
		r.pulse = time.AfterFunc(pause, beat)
	}
	r.pulse = time.AfterFunc(quick, beat)
}

// write appends one frame. After a failure nothing more is written, for later
// records would be read against the wrong tree.
func (r *Recorder) write(records ...entry.Record) error {
	if err := r.begin(); err != nil {
		return err
	}
	if size := r.log.Size(); size > maxLog || !r.unlimited() && size > r.budget+1<<20 {
		r.broken = errors.New("the command made too many changes to record")
	} else {
		r.broken = r.log.Append(records...)
	}
	now := time.Now()
	if now.Sub(r.active) > recent && r.pulse.Stop() {
		r.pulse.Reset(quick) // the write has taken back the time that was vouched for
	}
	r.active = now
	return r.broken
}

// mention writes a record that is worth having only beside others.
func (r *Recorder) mention(record entry.Record) {
	const maxWaiting = 1000
	if r.log == nil && r.broken == nil && len(r.waiting) < maxWaiting {
		r.waiting = append(r.waiting, record)
	} else if r.log != nil || record.Kind != entry.Skip {
		_ = r.write(record) // the next change meets the failure
	}
}

// record writes the frame of a call, makes the call, and retracts the frame if
// it fails.
func (r *Recorder) record(commit func() error, records ...entry.Record) error {
	if len(records) == 0 {
		return commit()
	}
	if err := r.write(records...); err != nil {
		if err := r.unrecorded(records[0].Path, err); err != nil {
			return err
		}
		return commit()
	}
	err := commit()
	if err != nil {
		if r.broken = r.log.Retract(); r.broken != nil {
			r.log.MarkGap()
		}
	}
	return err
}

// unrecorded is lose for a change of which the log will know nothing.
func (r *Recorder) unrecorded(path string, cause error) error {
	if err := r.lose(path, cause); err != nil {
		return err
	}
	if r.log != nil && !r.log.Gap {
		r.log.MarkGap()
	}
	return nil
}

// lose returns nil if a change that cannot be kept is to go ahead.
func (r *Recorder) lose(path string, cause error) error {
	loss := Loss{path, reason(cause)}
	if r.spec.Strict {
		return &loss
	}
	if r.losses == 0 {
		r.firstLoss = loss
	}
	if path != r.lastLost {
		r.losses, r.lastLost = r.losses+1, path
	}
	return nil
}

func reason(cause error) string {
	if errors.Is(cause, unix.ENOSPC) || errors.Is(cause, unix.EDQUOT) {
		return "the disk is full"
	}
	return cause.Error()
}

// Restored notes that the file now in state has the content of an earlier version.
func (r *Recorder) Restored(earlier, now disk.Version) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier == now {
		return nil
	}
	return r.write(entry.Record{Kind: entry.Restore, Same: earlier, State: disk.State{Version: now}})
}

// Summary is what there is to say when an entry has been closed.
type Summary struct {
	Stored bool // the store has grown, and may be due for pruning
	Losses int  // changes that went ahead without being kept
	First  Loss
}

// Close ends the entry. What background jobs change afterwards goes into a
// follow-up entry with a small budget, which the next Close ends.
func (r *Recorder) Close() Summary {
	return r.close(true)
}

// Abort ends an undo that could not be finished.
func (r *Recorder) Abort() {
	r.close(false)
}

func (r *Recorder) close(finished bool) Summary {
	const followUpShare, maxFollowUp = 10, 256 << 20
	r.mu.Lock()
	defer r.mu.Unlock()
	ended := Summary{r.log != nil, r.losses, r.firstLoss}
	log, bytes, header := r.log, r.bytes, r.header
	if log != nil {
		r.pulse.Stop()
		_ = unix.Close(r.copies)
	}
	header.ID, header.FollowUp = r.spec.ID+FollowUpSuffix, true
	r.recording = recording{header: header, budget: min(r.spec.Store.MaxSize/followUpShare, maxFollowUp)}
	if log != nil {
		// If this fails, the next reader closes the entry.
		if log.Close(entry.End{Bytes: bytes, Finished: finished}) == nil {
			_ = r.spec.Store.Shelve(log)
		}
		log.Release()
	}
	return ended
}

// Store returns the store that the recorder writes to.
func (r *Recorder) Store() store.Store { return r.spec.Store }

// Notice returns the one line that tells of the losses, or "".
func (s Summary) Notice() string {
	switch s.Losses {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("not kept for undo: %s: %s", s.First.Path, s.First.Reason)
	}
	return fmt.Sprintf("not kept for undo: %s, and %d more: %s", s.First.Path, s.Losses-1, s.First.Reason)
}

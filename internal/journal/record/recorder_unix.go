//go:build unix

package record

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// Recorder keeps the changes of one command. It is safe for concurrent use, but
// no folder may be renamed while the path of another call is being resolved. It
// touches the store only when there is something to keep.
type Recorder struct {
	spec Spec
	// maxInodes is how many files it knows before it seals the new ones.
	maxInodes int
	// unwatched tells that jobFiles are still to be copied. It is read without mu.
	unwatched atomic.Bool

	// leasing is held for writing during a round of looks, and for reading during each call
	// but one that creates a file or changes metadata. So no call meets a lease, and no
	// file is opened or moved between a look and its record. It is taken before mu.
	leasing sync.RWMutex
	// mu is held for writing from a record until its call has been made, and for
	// reading during a call that needs no record.
	mu sync.RWMutex
	recording
}

// A recording is the state of one entry.
type recording struct {
	header  entry.Header
	budget  *store.Budget
	top     folder
	inodes  map[disk.ID]inode
	ignorer gitfile.Ignorer
	summer  entry.Summer

	log       *entry.Log
	copies    int            // the entry's folder
	waiting   []entry.Record // not worth an entry by themselves
	broken    error          // why no more records are written
	heartbeat *time.Timer
	active    time.Time

	pending  map[disk.ID]*pendingFile // what the command may not have finished with
	settling *time.Timer              // nil unless a check of those is due
	nextLook time.Time                // when that is
	pauseEnd time.Time                // before which there is none
	jobFiles map[string]string        // what the jobs of earlier commands have open, and their entries' folders
	hasJobs  bool                     // processes go on from an earlier entry

	leaseless   bool               // no lease could tell whether some file was open
	descriptors map[disk.ID]string // see openFiles

	filesystems map[uint64]disk.Filesystem // by device
	unmovable   map[uint64]bool            // devices from which nothing can be renamed into the store
	losses      int
	firstLoss   Loss
	lastLost    string
}

// New returns a recorder. It makes no system call.
func New(spec Spec) *Recorder {
	const maxInodes = 40_000
	r := &Recorder{spec: spec, maxInodes: maxInodes}
	r.start(spec.header())
	return r
}

func (s *Spec) header() entry.Header {
	return entry.Header{ID: s.ID, Session: s.Session, Command: s.Command, Project: s.Project, Roots: s.Roots}
}

func (r *Recorder) start(h entry.Header) {
	r.recording = recording{header: h, budget: r.spec.Store.Budget(h)}
	r.unwatched.Store(false)
}

// NewUndo returns a recorder for taking back other entries. It keeps everything, or else refuses.
func NewUndo(spec Spec, undo manifest.Undo) (*Recorder, error) {
	spec.Strict = true
	r, h := &Recorder{spec: spec}, spec.header()
	h.Undo = undo
	r.start(h)
	r.mu.Lock()
	defer r.mu.Unlock()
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
	return nil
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
	r.startHeartbeat(log)
	for _, record := range r.waiting {
		err = errors.Join(err, r.write(record))
	}
	r.waiting = nil
	return err
}

// Heartbeats come quickly while the last record is recent, else slowly.
const quick, slow, recent = 25 * time.Millisecond, time.Second, 10 * time.Second

// startHeartbeat keeps the log's time current. If this process is killed, that time
// parts the command's changes from those that others make later.
func (r *Recorder) startHeartbeat(log *entry.Log) {
	var beat func()
	beat = func() {
		// It must go on during a long copy, so it waits for no lock.
		if !r.mu.TryRLock() {
			log.Heartbeat(time.Now())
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
		log.Heartbeat(until)
		r.heartbeat = time.AfterFunc(pause, beat)
	}
	r.heartbeat = time.AfterFunc(quick, beat)
}

// write appends the queued frames, and one with the records. After a failure nothing
// more is written, for later records would be read against the wrong tree.
func (r *Recorder) write(records ...entry.Record) error {
	if err := r.begin(); err != nil {
		return err
	}
	if r.broken = r.budget.AdmitLog(r.log.Size()); r.broken == nil {
		if r.broken = r.log.Append(records...); isFull(r.broken) && r.spec.Store.ReleaseReserve() {
			r.broken = r.log.Append(records...)
		}
	}
	now := time.Now()
	if now.Sub(r.active) > recent && r.heartbeat.Stop() {
		r.heartbeat.Reset(quick) // the write has set the log's time back to now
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

func isFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

func reason(cause error) string {
	if isFull(cause) {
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

// Revive notes which earlier file the one that is created at path next stands for.
func (r *Recorder) Revive(path string, origin manifest.Origin) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.header.Covers(path) { // a log that names any other path counts as damaged
		r.log.Queue(entry.Record{Kind: entry.Revive, Path: path, Origin: origin})
	}
}

// Store returns the store that the recorder writes to.
func (r *Recorder) Store() store.Store { return r.spec.Store }

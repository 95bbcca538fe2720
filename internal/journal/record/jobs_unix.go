//go:build unix

package record

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// A job writes through descriptors that no call shows. A file that it has open is
// held: its row stays open, and the job's entry lists it until the job closes it.

// maxWatched is the size up to which a held file is copied again before a command.
const maxWatched = 64 << 20

// hold ends a file's row with the note that a job still has it open.
func (r *Recorder) hold(id disk.ID, name disk.Name, state disk.State) {
	m := r.marksOf(id)
	if r.write(r.outcome(entry.Hold, name, state, m)) == nil {
		r.mark(name, id, held)
		r.listHeld()
	}
}

// release notes how a job has left a file. If it comes back, the file is kept anew.
func (r *Recorder) release(id disk.ID, path string, state disk.State) {
	m := r.marksOf(id)
	if r.forget(id); r.header.Covers(path) {
		_ = r.write(r.outcome(entry.Release, disk.ByPath(path), state, m&^watched)) // the next change meets a failure
	}
	r.listHeld()
}

func (r *Recorder) listHeld() {
	if !r.hasJobs {
		return // the entry is being closed, and the next one lists them
	}
	var paths []string
	for id, file := range r.pending {
		if r.marksOf(id)&held != 0 {
			paths = append(paths, file.path)
		}
	}
	slices.Sort(paths)
	_ = r.log.SetHeld(paths) // without the list, later commands only make no copies
}

// FindJobs is called before the command starts. It learns which files the session's
// jobs hold.
func (r *Recorder) FindJobs() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findJobs()
}

func (r *Recorder) findJobs() {
	r.jobFiles = map[string]string{}
	for _, dir := range r.spec.Store.OpenDirs(r.spec.Project) {
		paths := entry.HeldFiles(dir)
		if len(paths) == 0 || !r.isLiveJob(dir) {
			continue
		}
		for _, path := range paths {
			if r.header.Covers(path) && r.jobFiles[path] == "" {
				r.jobFiles[path] = dir
			}
		}
	}
	r.unwatched.Store(len(r.jobFiles) > 0)
}

// HasUnwatchedJobs reports whether WatchJobs has anything to do.
func (r *Recorder) HasUnwatchedJobs() bool { return r.unwatched.Load() }

// WatchJobs is called before a call by which the command may make a job act. It copies
// the small files that the jobs hold, so that what the command makes a server do to its
// database can be undone without what came before. Text is taken for a log, which only
// grows. That, and what a job writes unasked, is covered by the job's own row.
func (r *Recorder) WatchJobs() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watchJobs()
}

func (r *Recorder) watchJobs() {
	if !r.unwatched.Load() {
		return
	}
	defer r.unwatched.Store(false) // only then, so that a second caller waits for the copies
	for _, path := range slices.Sorted(maps.Keys(r.jobFiles)) {
		r.watch(r.jobFiles[path], path)
	}
}

func (r *Recorder) isLiveJob(dir string) bool {
	log, err := entry.Open(dir)
	if err != nil {
		return false
	}
	defer log.Release()
	return log.Session == r.spec.Session && !log.Lock()
}

func (r *Recorder) watch(jobDir, path string) {
	var cursor disk.Cursor
	defer cursor.Close()
	name, err := cursor.Name(path)
	state, _ := name.Look()
	if k, _ := r.around(path, true); err != nil || k != kept || !state.IsRegular() || state.Size > maxWatched ||
		r.marksOf(state.ID())&^held != 0 || state.Size > 0 && isText(name) || r.begin() != nil {
		return
	}
	if keep, _ := r.budget.Admit(store.Content{Path: path, State: state}); !keep || r.checkpoint(jobDir, name, state) != nil {
		return // the job's own row still covers it
	}
	record := entry.Record{Kind: entry.Watch, Path: path, State: state, Copy: r.log.Copies + 1}
	m := r.marksOf(state.ID())&held | saved | listed | dirty | watched
	if justChanged(state) || r.filesystem(path, state).SilentMaps {
		record.State.Sum, m = entry.Sum(r.nextCopy(), path), m|summed
	}
	if r.spend(state.Size); r.write(record) == nil {
		r.mark(name, state.ID(), m)
		r.pend(path, state.ID(), true)
	}
}

// checkpoint makes the next copy that of a held file. It shares the last one that
// any command took, if the file has not changed since.
func (r *Recorder) checkpoint(jobDir string, name disk.Name, state disk.State) error {
	shared, next := entry.Checkpoint(jobDir, state.ID()), r.nextCopy()
	if unix.Linkat(shared.Dir, shared.Base, next.Dir, next.Base, 0) == nil {
		// The copy's modification time is the file's change time.
		if last, _ := next.Look(); last.Size == state.Size && last.Modified == state.Changed {
			return nil
		}
		_ = unix.Unlinkat(next.Dir, next.Base, 0)
		_ = unix.Unlink(shared.Path)
	}
	reliable := !justChanged(state) && !r.filesystem(name.Path, state).SilentMaps
	file, err := name.Open(unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := next.CopyFrom(file); err != nil {
		return err
	}
	if reliable && next.SetModified(state.Changed) == nil {
		_ = unix.Linkat(next.Dir, next.Base, shared.Dir, shared.Base, 0)
	}
	return nil
}

func isText(name disk.Name) bool {
	file, err := name.Open(unix.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, 8000)
	n, _ := file.Read(start)
	return entry.IsText(start[:n])
}

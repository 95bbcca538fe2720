//go:build unix

package store

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/entry"
)

// Begin starts an entry, whose log stays locked until it is released.
func (s Store) Begin(h entry.Header) (log *entry.Log, err error) {
	if h.ID == "" || strings.ContainsAny(h.ID, "/\x00") {
		return nil, fmt.Errorf("%q cannot be an entry's id", h.ID)
	}
	err = s.withReserve(func() error {
		log, err = s.begin(h)
		return err
	})
	return log, err
}

func (s Store) begin(h entry.Header) (*entry.Log, error) {
	if err := s.Prepare(); err != nil {
		return nil, err
	}
	b, err := s.locate(h.Project)
	if err != nil {
		return nil, err
	}
	s.closeAbandoned(b)
	if !exists(b.dir) {
		if err := errors.Join(makeFolder(b.dir), s.writeBinding(b)); err != nil {
			return nil, err
		}
	}
	h.At = time.Now().UnixNano()
	dir := path.Join(b.dir, openFolder, entryName(h.At, "", h.ID))
	if err := makeFolder(dir); err != nil {
		return nil, err
	}
	log, err := entry.Begin(dir, h)
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return log, err
}

// Finalize reduces an entry whose log is locked, and puts it among the
// others. It deletes one that has turned out to change nothing.
func (s Store) Finalize(log *entry.Log) error {
	projectDir := path.Dir(log.Dir)
	if path.Base(projectDir) == openFolder {
		projectDir = path.Dir(projectDir)
	}
	var empty bool
	err := s.withReserve(func() (err error) {
		empty, err = reduce(log)
		return err
	})
	if err != nil {
		return err
	} else if empty {
		return s.remove(log.Dir)
	}
	dir := path.Join(projectDir, entryName(log.At, keptTag, log.ID))
	if err := s.withReserve(func() error { return unix.Rename(log.Dir, dir) }); err != nil {
		return err
	}
	log.Dir, log.Manifest.Dir = dir, dir
	_ = unix.Unlink(dir + "/" + entry.FileName)
	s.account(func(u *usage) { u.Bytes += log.Bytes + log.Size() + entryOverhead })
	if len(log.Undoes) > 0 {
		s.rebindRestored(log.Manifest)
	}
	return nil
}

// CloseAbandoned closes the project's entries that no process will. It comes
// before any other change, which would blur how their commands left things.
func (s Store) CloseAbandoned(project string) {
	if !exists(s.projectDir(project)) {
		return
	}
	if b, err := s.locate(project); err == nil {
		s.closeAbandoned(b)
	}
}

func (s Store) closeAbandoned(b binding) {
	refs, _ := readRefs(b, true)
	for _, ref := range refs {
		s.closeUnless(ref, commandRuns)
	}
}

// Finish closes a partial entry whose work is done, although its process goes on.
func (s Store) Finish(project, id string) {
	refs, _ := readRefs(binding{dir: s.projectDir(project), project: project}, true)
	for _, ref := range refs {
		if ref.ID == id {
			s.closeUnless(ref, func(entry.Header) bool { return false })
		}
	}
}

// closeUnless closes an entry unless it is busy or its writer lives. After a
// failure the next reader tries again.
func (s Store) closeUnless(ref Ref, busy func(entry.Header) bool) {
	log, err := entry.Open(ref.Dir)
	if err != nil {
		return
	}
	defer log.Release()
	if !busy(log.Header) && log.Lock() {
		if !log.Closed {
			log.Rebase(ref.Project)
		}
		_ = s.Finalize(log)
	}
}

// OpenDirs returns the folders of the project's entries that are not closed.
func (s Store) OpenDirs(project string) (dirs []string) {
	refs, _ := readRefs(binding{dir: s.projectDir(project)}, true)
	for _, ref := range refs {
		dirs = append(dirs, ref.Dir)
	}
	return dirs
}

// commandRuns reports whether a partial entry's command is still at work. After
// a day its process id is more likely another's.
func commandRuns(h entry.Header) bool {
	return h.Process > 0 && h.Process != os.Getpid() && time.Since(time.Unix(0, h.At)) < day && unix.Kill(h.Process, 0) == nil
}

// Discard deletes an open entry whose log the caller has locked.
func (s Store) Discard(ref Ref) error { return s.remove(ref.Dir) }

// remove first takes the entry out of sight, so that half of one is never read.
func (s Store) remove(dir string) error {
	gone := s.Dir + "/" + gonePrefix + path.Base(dir)
	if err := unix.Rename(dir, gone); err != nil {
		gone = dir // a full disk may have no room for another name
	}
	return os.RemoveAll(gone)
}

//go:build unix

package store

import (
	"fmt"
	"os"
	"path"
	"sync"

	"github.com/guardrun/guardrun/internal/journal/entry"
)

// migrate takes over a store of the first format. The number changes first, so
// that an older guardrun begins no further entry. Each later step shows in the
// store whether it is done, and whoever meets one that is not does it. That also
// covers a kill, and an entry that an older supervisor closes afterwards.
func (s Store) migrate() error {
	if err := s.writeFile(s.Dir+"/format", format+"\n"); err != nil {
		return fmt.Errorf("cannot migrate the undo store %s: %s", s.Dir, err) //nolint:errorlint // no cause may pass for a missing store
	}
	s.bindUnbound()
	return nil
}

// bindUnbound binds the folders that are known only by the hash of a path.
func (s Store) bindUnbound() {
	for _, b := range s.bindings() {
		if b.project != "" {
			continue
		}
		open, _ := readRefs(b, true)
		closed, _ := readRefs(b, false)
		for _, ref := range append(closed, open...) {
			if h, err := readHeader(ref); err == nil && s.projectDir(h.Project) == b.dir {
				_, _ = s.locate(h.Project)
				break
			}
		}
	}
}

// reduceClosed finalizes the entries of a project that have only a closed log, and
// returns all closed ones. One that is damaged stays as it is, for a reader to report.
func (s Store) reduceClosed(b binding) ([]Ref, error) {
	unlock, err := lockFile(s.Dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s.convertMarks()
	refs, _ := readRefs(b, false)
	for _, ref := range refs {
		if !ref.Unreduced {
			continue
		}
		if log, err := entry.Open(ref.Dir); err == nil {
			if log.Closed {
				_ = s.Finalize(log)
			}
			log.Release()
		}
	}
	s.markDue()
	return readRefs(b, false)
}

// convertMarks makes an expired entry of each file PROJECT/pruned/HASH, which says
// that a session has lost entries. A session that has none left needs no mark,
// since an unknown id is an error.
func (s Store) convertMarks() {
	firsts := sync.OnceValue(s.firstEntries)
	for _, b := range s.bindings() {
		marks, _ := os.ReadDir(b.dir + "/pruned")
		for _, mark := range marks {
			if first, ok := firsts()[mark.Name()]; ok && s.addPruned(first) != nil {
				return
			}
		}
		_ = os.RemoveAll(b.dir + "/pruned")
	}
}

// firstEntries returns each session's first entry that has not expired, by the hash of its id.
func (s Store) firstEntries() map[string]Ref {
	firsts := map[string]Ref{}
	for _, b := range s.bindings() {
		open, _ := readRefs(b, true)
		closed, _ := readRefs(b, false)
		for _, ref := range append(open, closed...) {
			h, err := readHeader(ref)
			if known, ok := firsts[hashName(h.Session)]; err == nil && !ref.Expired && (!ok || ref.At < known.At) {
				firsts[hashName(h.Session)] = ref
			}
		}
	}
	return firsts
}

// addPruned adds an expired entry with unknown changes before a session's first.
func (s Store) addPruned(first Ref) error {
	h, err := readHeader(first)
	if err != nil {
		return err
	}
	h = entry.Header{
		ID: "pruned_" + hashName(h.Session)[:12], Session: h.Session, At: first.At - 1,
		Command: "# earlier commands of the session", Project: h.Project, Roots: h.Roots,
	}
	dir := path.Join(first.projectDir(), entryName(h.At, expiredTag, h.ID))
	if exists(dir) {
		return nil
	}
	draft, err := os.MkdirTemp(s.Dir, draftPrefix)
	if err != nil {
		return err
	}
	log, err := entry.Begin(draft, h)
	if err != nil {
		return err
	}
	defer log.Release()
	log.MarkGap()
	if err := log.Close(entry.End{Finished: true}); err != nil {
		return err
	}
	if _, err := reduce(log); err != nil {
		return err
	}
	return os.Rename(draft, dir)
}

//go:build unix

package store

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/journal/entry"
)

// ErrInUse is the error for an entry that is being written.
var ErrInUse = errors.New("its command is still running")

// Remove deletes an entry, unless it is in use. A content that it shares with
// another entry is a hard link, and goes with the last of them.
func (s Store) Remove(ref Ref) error {
	if !ref.Open {
		return s.remove(ref.Dir)
	}
	if log, err := entry.Open(ref.Dir); err == nil {
		defer log.Release()
		if commandRuns(log.Header) || !log.Lock() {
			return ErrInUse
		}
	} else if info, err := os.Lstat(ref.Dir); err == nil && time.Since(info.ModTime()) < time.Minute {
		return ErrInUse // its log is about to be written
	}
	return s.remove(ref.Dir)
}

// Forget deletes, in every project, the entry with an id and the follow-up of its
// command, or else the entries of a session. It returns how many went.
func (s Store) Forget(id, session string) (n int, err error) {
	if err := s.Check(); err != nil {
		return 0, err
	}
	for _, ref := range s.All() {
		chosen := id != "" && (ref.ID == id || strings.HasPrefix(ref.ID, id+"."))
		if id == "" && session != "" {
			h, failed := readHeader(ref)
			chosen = failed == nil && h.Session == session
		}
		if !chosen {
			continue
		}
		if failed := s.removeInTurn(ref); failed != nil {
			err = errors.Join(err, fmt.Errorf("cannot forget %s: %w", ref.ID, failed))
		} else {
			n++
		}
	}
	s.markDue()
	return n, err
}

// removeInTurn is Remove after any undo in the project has ended.
func (s Store) removeInTurn(ref Ref) error {
	if unlock, err := lockFile(ref.projectDir()); err == nil {
		defer unlock()
	}
	return s.Remove(ref)
}

// Empty deletes every entry that is not in use, and whatever else is in the
// store. It returns how many entries went, and how many stay.
func (s Store) Empty() (removed, inUse int, err error) {
	usable := s.Check() == nil
	for _, b := range s.bindings() {
		// Not list, which would convert the entries of a store of any format.
		open, _ := readRefs(b, true)
		closed, _ := readRefs(b, false)
		for _, ref := range append(open, closed...) {
			if failed := s.removeInTurn(ref); errors.Is(failed, ErrInUse) {
				inUse++
			} else {
				removed, err = removed+1, errors.Join(err, failed)
			}
		}
	}
	// The folder itself stays, for running supervisors have their rights on it.
	rest, _ := os.ReadDir(s.Dir)
	for _, item := range rest {
		name := item.Name()
		if inUse == 0 && (name != "format" || !usable) || name == "usage" || strings.HasPrefix(name, gonePrefix) {
			err = errors.Join(err, os.RemoveAll(s.Dir+"/"+name))
		}
	}
	return removed, inUse, err
}

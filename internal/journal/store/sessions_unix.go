//go:build unix

package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/spelling"
)

// Session is what the store has of one session, expired entries included.
type Session struct {
	ID          string
	Projects    []Project
	Entries     int
	First, Last time.Time // when its first and its last entry began
}

// Project is a folder in which commands were started.
type Project struct {
	Path string
	// Missing is set if the folder has been deleted, or moved to an unknown place.
	// Whatever is at Path now is another project.
	Missing bool
}

// Sessions returns the sessions of all projects, the one with the latest entry
// last. It reads the header of every entry, and passes over a damaged one.
func (s Store) Sessions() ([]Session, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	sessions := map[string]Session{}
	for _, b := range s.bindings() {
		b = s.follow(b)
		refs, err := s.list(b)
		if err != nil {
			return nil, err
		}
		missing := s.missing(b)
		for _, ref := range refs {
			if h, err := readHeader(ref); err == nil && h.Session != "" {
				sessions[h.Session] = sessions[h.Session].with(h.Session, Project{cmp.Or(b.project, h.Project), missing}, time.Unix(0, ref.At))
			}
		}
	}
	return slices.SortedFunc(maps.Values(sessions), func(a, b Session) int { return a.Last.Compare(b.Last) }), nil
}

func (s Session) with(id string, project Project, at time.Time) Session {
	if s.Entries == 0 || at.Before(s.First) {
		s.First = at
	}
	if at.After(s.Last) {
		s.Last = at
	}
	if !slices.Contains(s.Projects, project) {
		s.Projects = append(s.Projects, project)
	}
	s.ID, s.Entries = id, s.Entries+1
	return s
}

// UnknownSession is the error for an id that no entry has.
type UnknownSession struct {
	ID      string
	Nearest []string
}

func (u *UnknownSession) Error() string {
	return fmt.Sprintf("no changes of a session %q are kept", u.ID)
}

// Session returns the session with an id, or an UnknownSession with a hint.
func (s Store) Session(id string) (Session, error) {
	sessions, err := s.Sessions()
	if err != nil {
		return Session{}, err
	}
	var ids []string
	for _, session := range slices.Backward(sessions) {
		if session.ID == id {
			return session, nil
		}
		ids = append(ids, session.ID)
	}
	unknown := &UnknownSession{id, nearest(id, ids)}
	if len(ids) == 0 {
		return Session{}, hint.Wrap(unknown, "no session has changed anything; guardrun audit shows what has run")
	}
	return Session{}, hint.Wrap(unknown, "the nearest ids are "+display.Clip(strings.Join(unknown.Nearest, ", "), 400))
}

// nearest returns the ids that start with a text, and then those that are the
// fewest edits away. Among equals, the order stays.
func nearest(text string, ids []string) []string {
	const shown = 3
	edits := make(map[string]int, len(ids))
	for _, id := range ids {
		if !strings.HasPrefix(id, text) {
			_, edits[id] = spelling.Nearest(text, id)
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(edits[a], edits[b]) })
	return ids[:min(len(ids), shown)]
}

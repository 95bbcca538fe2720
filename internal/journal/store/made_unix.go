//go:build unix

package store

import (
	"slices"
	"time"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// clockSlack is how far the clock of file times can lag.
const clockSlack = int64(20 * time.Millisecond)

// madeContents are the contents that guarded commands have written. Losing one
// loses no work of a person's, and no state from before those commands.
type madeContents struct {
	// created limits them to files that the commands also created.
	created bool
	// Each value is when the file was created. One that is older has only been
	// moved or linked in. It is 0 for an older file that a command rewrote.
	versions map[disk.Version]int64
	open     map[jobFile]int64
}

// A jobFile is a file that a job may still be writing.
type jobFile struct {
	path  string
	inode uint64
}

func newMadeContents(created bool) *madeContents {
	return &madeContents{created, map[disk.Version]int64{}, map[jobFile]int64{}}
}

// add takes in an entry, after those before it. The rows of an undo are left out
// because it restores people's contents, and those of a partial entry because
// they can include a person's edits.
func (m *madeContents) add(of *manifest.Manifest) {
	if len(of.Undoes) > 0 || of.Partial {
		return
	}
	_ = of.Each(func(row manifest.Row) { // what a damaged entry does not show counts as a person's
		since, made := m.after(row)
		file := jobFile{row.Path, row.After.Inode}
		if made {
			m.versions[row.After.Version] = since
		}
		if made && row.Open {
			m.open[file] = since
		} else {
			delete(m.open, file)
		}
	})
}

// after reports whether a row leaves a content that commands have made.
func (m *madeContents) after(row manifest.Row) (since int64, made bool) {
	if !row.After.IsRegular() || row.After.Unknown {
		return 0, false
	}
	since, made = m.lookUp(row.Path, row.Before.State)
	switch {
	case row.Kind != manifest.Change:
		return since, made
	case !row.Before.Exists():
		return row.At, true
	case row.Before.Inode != row.After.Inode:
		return row.At, made || !m.created
	}
	return since, made || !m.created && row.Rewrites()
}

func (m *madeContents) lookUp(path string, state disk.State) (since int64, made bool) {
	if since, made = m.versions[state.Version]; !made {
		since, made = m.open[jobFile{path, state.Inode}]
	}
	return since, made
}

// has reports whether commands made the content that a path had in a state. The
// file at name has that content now.
func (m *madeContents) has(path string, state disk.State, name disk.Name) bool {
	since, made := m.lookUp(path, state)
	if !made {
		return false
	}
	if born := name.Born(); born != 0 {
		return born >= since-clockSlack
	}
	return state.Modified >= since-clockSlack
}

// madeFor returns the contents that an entry need not keep when room is short: the
// files that its session created, or for an undo all that the undone commands wrote.
func (s Store) madeFor(h entry.Header) *madeContents {
	if len(h.Undoes) > 0 {
		return writtenBy(h.Undoes, s.All())
	}
	made := newMadeContents(true)
	refs, _ := s.list(binding{dir: s.projectDir(h.Project), project: h.Project})
	for _, ref := range refs {
		if m, err := manifest.Open(ref.Dir); err == nil && h.Session != "" && m.Session == h.Session {
			made.add(m)
		}
	}
	return made
}

// writtenBy returns the contents that the entries with these ids wrote.
func writtenBy(ids []string, refs []Ref) *madeContents {
	made, ids := newMadeContents(false), slices.Sorted(slices.Values(ids))
	for _, ref := range refs {
		if _, chosen := slices.BinarySearch(ids, ref.ID); !chosen {
			continue
		}
		if m, err := manifest.Open(ref.Dir); err == nil {
			made.add(m)
		}
	}
	return made
}

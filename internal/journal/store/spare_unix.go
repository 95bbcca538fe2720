//go:build unix

package store

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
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
	made := newMadeContents(len(h.Undoes) == 0)
	refs, _ := s.list(binding{dir: s.projectDir(h.Project), project: h.Project})
	for _, ref := range refs {
		if ref.ID == h.ID || len(h.Undoes) > 0 && !slices.Contains(h.Undoes, ref.ID) {
			continue
		}
		if m, err := manifest.Open(ref.Dir); err == nil && (len(h.Undoes) > 0 || h.Session != "" && m.Session == h.Session) {
			made.add(m)
		}
	}
	return made
}

// A spareContent is one that can go before any only copy.
type spareContent struct {
	entry  *weighed
	number uint64
}

// dropSpare drops, oldest first, what undos have kept of commands' work, and then
// the versions of a file between a session's first and last.
func (p *pruning) dropSpare() {
	undone, middle := p.findSpare()
	for _, c := range undone {
		if p.short() {
			p.drop(c.entry, c.number, undoneSuffix, "")
		}
	}
	for _, c := range middle {
		if p.short() {
			p.drop(c.entry, c.number, middleSuffix, "")
		}
	}
}

// dropTracked drops the contents that git's index has too. An undo does not read
// git's objects, and git may delete them, so the last day's entries keep theirs.
func (p *pruning) dropTracked() {
	var git gitfile.Copies
	for i := range p.entries {
		e := &p.entries[i]
		if e.Open || e.Expired || e.age <= day || !p.short() {
			continue
		}
		m, err := manifest.Open(e.Dir)
		if err != nil {
			continue
		}
		large, _ := p.largeRows(m)
		for _, row := range large {
			if row.Before.Copy == 0 || row.Before.Size < p.worthFreeing() || !p.short() {
				continue
			}
			if file, err := disk.ByPath(manifest.CopyPath(e.Dir, row.Before.Copy)).OpenAsOwner(unix.O_RDONLY); err == nil {
				id := git.Blob(e.Rebase(m.Project, row.Path), file, row.Before.Size)
				if _ = file.Close(); id != "" {
					p.drop(e, row.Before.Copy, blobSuffix, id)
				}
			}
		}
	}
}

// A sessionsVersion is a content as one session has seen it.
type sessionsVersion struct {
	session string
	disk.Version
}

func (p *pruning) findSpare() (undone, middle []spareContent) {
	made := newMadeContents(false)
	// written has what a session has written over a content that is kept or is itself in written.
	written := map[sessionsVersion]bool{}
	// candidates has the copies of such contents, by the version that replaced them.
	candidates := map[sessionsVersion]spareContent{}
	for i := range p.entries {
		e := &p.entries[i]
		m, err := manifest.Open(e.Dir)
		if err != nil || e.Expired || m.Partial {
			continue
		}
		large, users := p.largeRows(m)
		for _, row := range large {
			before, after := sessionsVersion{m.Session, row.Before.Version}, sessionsVersion{m.Session, row.After.Version}
			content, alone := spareContent{e, row.Before.Copy}, row.Before.Copy != 0 && users[row.Before.Copy] == 1
			if len(m.Undoes) > 0 {
				if alone && made.has(row.Path, row.Before.State, disk.ByPath(manifest.CopyPath(e.Dir, content.number))) {
					undone = append(undone, content)
				}
				continue
			}
			if earlier, ok := candidates[before]; ok && row.Before.Copy != 0 {
				middle = append(middle, earlier)
				delete(candidates, before)
			}
			if m.Session != "" && writes(row) {
				if alone && written[before] {
					candidates[after] = content
				}
				written[after] = row.Before.Lost == "" || row.Before.Lost == OwnContent
			}
		}
		made.add(manifest.New(e.Dir, m.Header, m.Totals, slices.Values(large)))
	}
	return undone, middle
}

// writes reports whether the command wrote the content that a row leaves.
func writes(row manifest.Row) bool {
	return row.Kind == manifest.Change && row.After.IsRegular() && !row.After.Unknown && row.Rewrites() && row.After.Modified >= row.At-clockSlack
}

// largeRows returns the rows with a content that is worth freeing, and how many
// sides use each of their copies.
func (p *pruning) largeRows(m *manifest.Manifest) (large []manifest.Row, users map[uint64]int) {
	users = map[uint64]int{}
	if m.Each(func(row manifest.Row) {
		if max(row.Before.Size, row.After.Size) < p.worthFreeing() {
			return
		}
		large = append(large, row)
		for _, side := range []manifest.Side{row.Before, row.After} {
			if side.Size >= p.worthFreeing() {
				users[side.Copy]++
			}
		}
	}) != nil {
		return nil, nil
	}
	return large, users
}

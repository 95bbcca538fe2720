//go:build unix

package store

import (
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// eachWhileShort visits the entries that may have a content worth freeing, oldest
// first, for as long as room is short.
func (p *pruning) eachWhileShort(visit func(*weighed, *manifest.Manifest)) {
	for i := range p.entries {
		if e := &p.entries[i]; p.short() && !e.Open && !e.Expired && e.bytes >= p.worthFreeing() {
			if m, err := manifest.Open(e.Dir); err == nil {
				visit(e, m)
			}
		}
	}
}

// dropTracked drops the contents that git's index has too. An undo does not read
// git's objects, and git may delete them, so the last day's entries keep theirs.
func (p *pruning) dropTracked() {
	var git gitfile.Copies
	p.eachWhileShort(func(e *weighed, m *manifest.Manifest) {
		if e.age <= day {
			return
		}
		_ = m.Each(func(row manifest.Row) {
			if row.Before.Copy == 0 || row.Before.Size < p.worthFreeing() || !p.short() {
				return
			}
			if file, err := disk.ByPath(manifest.CopyPath(e.Dir, row.Before.Copy)).OpenAsOwner(unix.O_RDONLY); err == nil {
				id := git.Blob(e.Rebase(m.Project, row.Path), file, row.Before.Size)
				if _ = file.Close(); id != "" {
					p.drop(e, row.Before.Copy, blobSuffix, id)
				}
			}
		})
	})
}

// dropUndone drops what undos have kept of the work that they took back. What
// they kept of anyone else's stays.
func (p *pruning) dropUndone() {
	refs := make([]Ref, len(p.entries))
	for i, e := range p.entries {
		refs[i] = e.Ref
	}
	p.eachWhileShort(func(e *weighed, m *manifest.Manifest) {
		if len(m.Undoes) == 0 {
			return
		}
		made, spare := writtenBy(m.Undoes, refs), map[uint64]bool{}
		err := m.Each(func(row manifest.Row) {
			if number := row.Before.Copy; number != 0 {
				was, seen := spare[number]
				spare[number] = (was || !seen) && made.has(row.Path, row.Before.State, disk.ByPath(manifest.CopyPath(e.Dir, number)))
			}
		})
		for number, dispensable := range spare {
			if err == nil && dispensable {
				p.drop(e, number, undoneSuffix, "")
			}
		}
	})
}

// A sessionVersion is a content as one session has seen it.
type sessionVersion struct {
	session string
	disk.Version
}

// dropMiddle drops the versions of a file between a session's first and last. A
// version that someone else wrote starts a new series, so it stays. So does one from
// an entry that may expire, since the first would go with that.
func (p *pruning) dropMiddle() {
	type content struct {
		entry  *weighed
		number uint64
	}
	written := map[sessionVersion]bool{}
	// Each candidate is the copy of a written version, under the version that replaced it.
	candidates := map[sessionVersion]content{}
	for i := range p.entries {
		e := &p.entries[i]
		if !p.short() || e.Open || e.Expired || e.age > day {
			continue
		}
		m, err := manifest.Open(e.Dir)
		if err != nil || m.Partial || m.Session == "" || len(m.Undoes) > 0 {
			continue
		}
		rows, users := p.largeRows(m)
		for _, row := range rows {
			before, after := sessionVersion{m.Session, row.Before.Version}, sessionVersion{m.Session, row.After.Version}
			if earlier, ok := candidates[before]; ok && row.Before.Copy != 0 && p.short() {
				p.drop(earlier.entry, earlier.number, middleSuffix, "")
			}
			if !writes(row) {
				continue
			}
			if written[before] && row.Before.Copy != 0 && users[row.Before.Copy] == 1 {
				candidates[after] = content{e, row.Before.Copy}
			}
			written[after] = row.Before.Lost == "" || row.Before.Lost == OwnContent
		}
	}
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

//go:build unix

package store

import (
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// day is how long the only copy of a content stays, whatever else needs room.
const day = 24 * time.Hour

// entryOverhead is about what an entry's folder and manifest take beyond their bytes.
const entryOverhead = 8 << 10

// A demand is the bytes that are about to be added to the store, and to its disk.
type demand struct{ store, disk int64 }

// markDue makes the next command that keeps something prune, and so count afresh.
func (s Store) markDue() { s.account(func(u *usage) { u.Pruned = 0 }) }

// PruneIfDue prunes once an hour, and sooner if the store or the disk is over its
// limit. A store that the last day's entries hold above its size is pruned again
// only when it has grown.
func (s Store) PruneIfDue() {
	u := s.account(nil)
	since := time.Since(time.Unix(u.Pruned, 0)).Abs()
	left, _ := s.space()
	if since > time.Hour || u.Bytes > max(s.MaxSize, u.Left+s.allowance()) || left.room < 0 && since > time.Minute {
		s.Prune()
	}
}

// Prune deletes what interrupted work has left, and expires old entries. While
// the store is too large or the disk too full, it then drops what loses least.
func (s Store) Prune() { s.prune(demand{}) }

// A pruning is one pass over the store.
type pruning struct {
	Store
	entries []weighed // oldest first
	total   int64
	excess  int64 // the bytes that are still to be freed
}

type weighed struct {
	Ref
	bytes int64
	age   time.Duration // since its last change
}

func (s Store) prune(want demand) {
	if s.open() != nil {
		return
	}
	unlock, err := lockFile(s.Dir + "/format")
	if err != nil {
		return
	}
	defer unlock()
	s.deleteLeftovers()
	s.bindUnbound()
	s.closeStale()
	before := s.account(nil).Bytes
	p := pruning{Store: s}
	for _, ref := range s.All() {
		p.entries = append(p.entries, weighed{Ref: ref, age: ageOf(ref)})
	}
	p.weigh(estimate)
	p.expireOlder(s.life(), func() bool { return true })
	p.forgetExpired(2*s.life(), func() bool { return true })
	if p.measure(want); p.short() {
		p.weigh(exactWeight)
		p.measure(want)
		p.relieve()
	}
	// Entries that were closed meanwhile have added to the count.
	s.account(func(u *usage) { *u = usage{p.total + max(u.Bytes-before, 0), time.Now().Unix(), p.total} })
	s.deleteEmptyProjects()
	s.makeReserve()
}

func (s Store) life() time.Duration {
	const century = 36500 // more would overflow
	return time.Duration(min(s.MaxDays, century)) * day
}

func (p *pruning) short() bool { return p.excess > 0 }

func (p *pruning) freed(bytes int64) { p.total, p.excess = p.total-bytes, p.excess-bytes }

func (p *pruning) weigh(weight func(Ref) int64) {
	p.total = 0
	for i := range p.entries {
		p.entries[i].bytes = weight(p.entries[i].Ref)
		p.total += p.entries[i].bytes
	}
}

func (p *pruning) measure(want demand) {
	left, _ := p.space()
	p.excess = want.disk - left.room
	if over := p.total + want.store - p.MaxSize; over > 0 {
		p.excess = max(p.excess, over+p.MaxSize/10) // so that the next command need not prune again
	}
}

// relieve frees the excess in the order of what loses least. It stops short of
// the only copies of the last day.
func (p *pruning) relieve() {
	if p.short() {
		p.shareEqual()
	}
	p.dropTracked()
	p.dropUndone()
	p.dropMiddle()
	p.expireOlder(day, p.short)
	p.forgetExpired(day, p.short)
}

// expireOlder deletes the contents of entries, oldest first, while that is wanted.
func (p *pruning) expireOlder(age time.Duration, wanted func() bool) {
	for i := range p.entries {
		e := &p.entries[i]
		if e.Open || e.Expired || e.age <= age || !wanted() {
			continue
		}
		unlessUndoing(e.Ref, func() {
			bytes := e.bytes
			if !e.Unreduced && expire(&e.Ref) == nil {
				e.bytes = exactWeight(e.Ref)
			} else if e.Unreduced && e.age > p.life() && p.remove(e.Dir) == nil {
				e.bytes = 0 // its log is damaged, so it has nothing to list
			}
			p.freed(bytes - e.bytes)
		})
	}
}

// expire deletes the contents first, since a full disk may have no room for a new name.
func expire(ref *Ref) error {
	err := disk.ByPath(ref.Dir).Each(func(name disk.Name) error {
		if name.Base == manifest.FileName {
			return nil
		}
		return unix.Unlinkat(name.Dir, name.Base, 0)
	})
	dir := path.Join(ref.projectDir(), entryName(ref.At, expiredTag, ref.ID))
	if err == nil {
		err = unix.Rename(ref.Dir, dir)
	}
	if err == nil {
		ref.Dir, ref.Expired = dir, true
	}
	return err
}

// forgetExpired deletes the sessions whose entries have all expired and are of an
// age. A session goes as a whole, so that the rest of one never passes for all of it.
func (p *pruning) forgetExpired(age time.Duration, wanted func() bool) {
	due := func(e weighed) bool { return e.Expired && e.age > age }
	if !wanted() || !slices.ContainsFunc(p.entries, due) {
		return
	}
	sessions, stays, goes := make([]string, len(p.entries)), map[string]bool{}, map[string]bool{}
	for i, e := range p.entries {
		if h, err := readHeader(e.Ref); err == nil && h.Session != "" {
			sessions[i], stays[h.Session] = h.Session, stays[h.Session] || !due(e)
		}
	}
	var rest []weighed
	for i, e := range p.entries {
		if due(e) && !stays[sessions[i]] && (goes[sessions[i]] || wanted()) && p.remove(e.Dir) == nil {
			goes[sessions[i]] = sessions[i] != ""
			p.freed(e.bytes)
		} else {
			rest = append(rest, e)
		}
	}
	p.entries = rest
}

// unlessUndoing calls work, unless an undo is reading the entry's project.
func unlessUndoing(ref Ref, work func()) {
	fd, err := unix.Open(ref.projectDir(), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	if unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB) == nil {
		defer func() { _ = unix.Flock(fd, unix.LOCK_UN) }()
		work()
	}
}

func (s Store) deleteLeftovers() {
	items, _ := os.ReadDir(s.Dir)
	for _, item := range items {
		info, err := item.Info()
		if err != nil || !strings.HasPrefix(item.Name(), gonePrefix) {
			continue
		}
		if !strings.HasPrefix(item.Name(), draftPrefix) || time.Since(info.ModTime()) > time.Minute {
			_ = os.RemoveAll(s.Dir + "/" + item.Name())
		}
	}
}

// closeStale deals with the open entries of projects that nobody has returned to.
func (s Store) closeStale() {
	for _, b := range s.bindings() {
		refs, _ := readRefs(b, true)
		for _, ref := range refs {
			if log, err := disk.ByPath(ref.Dir + "/" + entry.FileName).Look(); err == nil && log.Size == 0 {
				_ = s.Remove(ref) // it was killed at its start
			} else if ageOf(ref) > s.life() {
				s.closeUnless(ref, commandRuns)
			}
		}
	}
}

// deleteEmptyProjects deletes the folders of projects that are gone and have no entries.
func (s Store) deleteEmptyProjects() {
	for _, b := range s.bindings() {
		if b.project == "" || !s.missing(b) {
			continue
		}
		if refs, err := s.list(b); err == nil && len(refs) == 0 {
			_ = s.remove(b.dir)
		}
	}
}

// Size returns the number of entries that have not expired, and what the store takes on disk.
func (s Store) Size() (entries int, bytes int64) {
	for _, ref := range s.All() {
		if bytes += exactWeight(ref); !ref.Expired {
			entries++
		}
	}
	return entries, bytes
}

// exactWeight looks at every file of an entry. Entries that share a content each
// have their part of it. An open entry counts only once it is closed.
func exactWeight(ref Ref) (bytes int64) {
	if ref.Open {
		return 0
	}
	_ = disk.ByPath(ref.Dir).Each(func(name disk.Name) error {
		if state, _ := name.Look(); state.Links > 0 {
			bytes += blocks(state.Size) / int64(state.Links)
		}
		return nil
	})
	return bytes + entryOverhead/2
}

//go:build unix

package store

import (
	"bytes"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// A stored content is one numbered file of an entry.
type stored struct {
	entry *weighed
	path  string
	state disk.State
}

// worthFreeing is the size below which a single content frees too little to be
// compared or dropped.
func (s Store) worthFreeing() int64 { return max(min(1<<20, s.allowance()), 1) }

// shareEqual makes equal contents hard links of one file, the largest first.
func (p *pruning) shareEqual() {
	bySize := map[int64][]stored{}
	for i := range p.entries {
		e := &p.entries[i]
		if e.Open || e.Expired {
			continue
		}
		_ = disk.ByPath(e.Dir).Each(func(name disk.Name) error {
			if state, _ := name.Look(); isContent(name.Base) && state.IsRegular() && state.Size >= p.worthFreeing() {
				bySize[state.Size] = append(bySize[state.Size], stored{e, name.Path, state})
			}
			return nil
		})
	}
	for _, size := range slices.Backward(slices.Sorted(maps.Keys(bySize))) {
		if len(bySize[size]) > 1 && p.short() {
			p.shareAmong(bySize[size])
		}
	}
}

// shareAmong compares each content with the few latest that have its sample, so
// that many contents of one size cost no more than their bytes.
func (p *pruning) shareAmong(contents []stored) {
	const tried = 3
	distinct := map[uint32][]stored{}
	for _, c := range contents {
		key := sample(c)
		others := distinct[key]
		if !slices.ContainsFunc(others[max(len(others)-tried, 0):], func(other stored) bool {
			return other.state.ID() == c.state.ID() || equal(other.path, c.path) && p.share(other, c)
		}) {
			distinct[key] = append(others, c)
		}
	}
}

// share replaces a content by a link to an equal one.
func (p *pruning) share(kept, c stored) (done bool) {
	unlessUndoing(kept.entry.Ref, func() {
		unlessUndoing(c.entry.Ref, func() {
			draft := p.Dir + "/" + gonePrefix + "link"
			now, _ := disk.ByPath(c.path).Look()
			done = now.Exists() && os.WriteFile(c.path+sharedSuffix, nil, 0o600) == nil && unix.Link(kept.path, draft) == nil && unix.Rename(draft, c.path) == nil
			if _ = unix.Unlink(draft); done {
				p.unlinked(c.entry, now)
			}
		})
	})
	return done
}

// unlinked notes that an entry has lost a name of a file, which had this state.
func (p *pruning) unlinked(e *weighed, state disk.State) {
	if state.Links == 1 {
		e.bytes -= blocks(state.Size)
		p.freed(blocks(state.Size))
	}
}

// sample is a checksum of a content's start, middle and end.
func sample(c stored) (sum uint32) {
	file, err := disk.ByPath(c.path).OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return 0
	}
	defer func() { _ = file.Close() }()
	block := make([]byte, 4<<10)
	for _, at := range []int64{0, c.state.Size / 2, max(c.state.Size-int64(len(block)), 0)} {
		n, _ := file.ReadAt(block, at)
		sum = crc32.Update(sum, crc32.IEEETable, block[:n])
	}
	return sum
}

// equal reports whether two files can be read, and have the same bytes and attributes.
func equal(one, other string) bool {
	var files [2]*os.File
	for i, path := range []string{one, other} {
		file, err := disk.ByPath(path).OpenAsOwner(unix.O_RDONLY)
		if err != nil {
			return false
		}
		defer func() { _ = file.Close() }()
		files[i] = file
	}
	if !slices.Equal(disk.Attributes(files[0]), disk.Attributes(files[1])) {
		return false
	}
	a, b := make([]byte, 256<<10), make([]byte, 256<<10)
	for {
		n, errA := io.ReadFull(files[0], a)
		m, errB := io.ReadFull(files[1], b)
		if !bytes.Equal(a[:n], b[:m]) {
			return false
		}
		if errA != nil || errB != nil {
			return atEnd(errA) && atEnd(errB)
		}
	}
}

func atEnd(err error) bool { return err == io.EOF || err == io.ErrUnexpectedEOF } //nolint:errorlint // ReadFull returns these bare

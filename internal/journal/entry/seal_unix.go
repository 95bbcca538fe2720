//go:build unix

package entry

import (
	"iter"

	"github.com/guardrun/guardrun/internal/journal/gitplan"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// A command can create and delete more files than is worth holding in memory. Past a
// bound, a row is sealed: no later record can change it, so the reducer drops it, and
// reads it from the log again when the manifest is written. The recorder seals a new
// file that the command has finished with, and treats it as older from then on. The
// reducer seals a deletion, so a file that then takes the name has a row of its own.

// maxRows is how many rows the reducer holds before it seals deletions.
const maxRows = 20_000

// seals are the sealed rows of a log.
type seals struct {
	frames  func(visit func([]Record)) error // reads the log
	maxRows int
	sealed  []bool // for each Seal and Remove record
	rows    uint32
	copies  copyUse
	err     error // of reading the log again
}

func (s *seals) count() uint32 {
	if s == nil {
		return 0
	}
	return s.rows
}

// note is called for each Seal and Remove record, and returns sealed.
func (s *seals) note(record *Record, sealed bool) bool {
	if s.sealed = append(s.sealed, sealed); sealed {
		s.rows++
		s.copies.add(record.Copy, record.State.Size)
	}
	return sealed
}

func (r *reducer) seal(record *Record) {
	// The row of a file that took another's name may still be joined with that one's.
	if p, ok := r.find(record.Path); r.seals != nil && r.seals.note(record, ok && p.node().isPlainNewFile()) {
		p.node().change.canceled = true // not by cancel, since the row still uses its folder
		p.free(nil)
		p.folder.holdsSealed = true
	} else {
		r.leaveRecord(record)
	}
}

func (n *node) isPlainNewFile() bool {
	return n.made && !n.isFolder && !n.settled && n.change.previous == nil
}

// sealRemoval reports whether it has dealt with a Remove record. One that is not alone in
// its frame is part of a rename, whose rows are to be joined.
func (r *reducer) sealRemoval(p place, record *Record, alone bool) bool {
	if r.seals == nil || !r.seals.note(record, alone && len(r.rows) >= r.seals.maxRows && r.isPlainRemoval(p, record)) {
		return false
	}
	p.folder.uses++
	p.free(nil)
	delete(p.folder.freed, p.name)
	return true
}

// isPlainRemoval reports whether a record says all that there is to say about what it removes.
func (r *reducer) isPlainRemoval(p place, record *Record) bool {
	n, state := p.node(), record.State
	switch {
	case r.unlisted != "" || !restorable(state):
		return false
	case state.IsFolder():
		return n == nil || n.isFolder && n.state == nil && n.change == nil && len(n.below) == 0
	}
	return n == nil && state.Links == 1 && r.groups[state.ID()] == nil && !gitplan.NeedsAfter(record.Path)
}

// among returns the rows, and the sealed ones in their places. None is from before start.
func (s *seals) among(rows []*row, start int64) iter.Seq[manifest.Row] {
	return func(yield func(manifest.Row) bool) {
		rest, more, passed, now := rows, true, uint32(0), start
		catchUp := func() {
			for ; more && len(rest) > 0 && rest[0].sealsBefore <= passed; rest = rest[1:] {
				more = yield(rest[0].public())
			}
		}
		if catchUp(); s.count() == 0 {
			return
		}
		sealed := s.sealed
		if err := s.frames(func(records []Record) {
			for i := range records {
				record := &records[i]
				if now = max(now, record.At); record.Kind != Seal && record.Kind != Remove || len(sealed) == 0 {
					continue
				}
				if sealed[0] && more {
					more = yield(sealedRow(record, now))
					passed++
					catchUp()
				}
				sealed = sealed[1:]
			}
		}); err != nil {
			s.err = err
		}
	}
}

func sealedRow(record *Record, at int64) manifest.Row {
	if record.Kind == Remove {
		return manifest.Row{Kind: manifest.Change, At: at, Path: record.Path, Before: *sideOf(record)}
	}
	return manifest.Row{Kind: manifest.Change, At: at, Path: record.Path, After: *sideOf(record)}
}

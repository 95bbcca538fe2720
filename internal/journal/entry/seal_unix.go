//go:build unix

package entry

import (
	"iter"

	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// A command can create more files than is worth holding in memory. Past a bound,
// the recorder seals each new file that the command has finished with, and treats
// it as older from then on. No later record can change that file's row, so the
// reducer drops it, and reads it from the log again when the manifest is written.

// seals are the Seal records of a log.
type seals struct {
	frames func(visit func([]Record)) error // reads the log
	seen   uint32
	held   map[uint32]bool // by number, those whose row is in memory all the same
	err    error           // of reading the log again
}

func (s *seals) count() uint32 {
	if s == nil {
		return 0
	}
	return s.seen
}

func (r *reducer) seal(record *Record) {
	if r.seals == nil {
		r.leaveRecord(record)
		return
	}
	// The row of a file that took another's name may still be joined with that one's.
	if p, ok := r.find(record.Path); ok && p.node().isPlainNewFile() {
		p.node().change.canceled = true // not by cancel, since the row still uses its folder
		p.free(nil)
		p.folder.holdsSealed = true
	} else {
		r.leaveRecord(record)
		r.seals.held[r.seals.seen] = true
	}
	r.seals.seen++
}

func (n *node) isPlainNewFile() bool {
	return n.made && !n.isFolder && !n.settled && n.change.previous == nil
}

// among returns the rows, and in their places those of the sealed files.
func (s *seals) among(rows []*row) iter.Seq[manifest.Row] {
	return func(yield func(manifest.Row) bool) {
		rest, more, number, now := rows, true, uint32(0), int64(0)
		catchUp := func() {
			for ; more && len(rest) > 0 && rest[0].sealsBefore <= number; rest = rest[1:] {
				more = yield(rest[0].public())
			}
		}
		if catchUp(); s.count() == 0 {
			return
		}
		if err := s.frames(func(records []Record) {
			for i := range records {
				record := &records[i]
				if now = max(now, record.At); record.Kind != Seal {
					continue
				}
				if more && !s.held[number] {
					more = yield(manifest.Row{Kind: manifest.Change, At: now, Path: record.Path, After: *sideOf(record)})
				}
				number++
				catchUp()
			}
		}); err != nil {
			s.err = err
		}
	}
}

//go:build unix

package entry

import (
	"math/rand/v2"
	"os"
	"testing"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

// FuzzReader gives the reader any bytes: as a whole log, and as the records of a
// frame with a true checksum, which no mutation would find.
func FuzzReader(f *testing.F) {
	fuzztest.RequireLimits(f)
	for seed := range uint64(8) {
		f.Add(encodeFirstFormat(anyRecords(seed)...))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, text := range [][]byte{data, firstFormatLog(data)} {
			must(t, os.WriteFile(dir+"/log", text, 0o600))
			log, err := Open(dir)
			if err != nil {
				continue
			}
			m, err := log.Preview()
			if log.Release(); err == nil {
				must(t, m.Each(func(row manifest.Row) { checkRow(t, &log.Header, row) }))
			}
		}
	})
}

// checkRow wants what an undo relies on: no change lies outside the roots.
func checkRow(t *testing.T, h *Header, row manifest.Row) {
	if row.Kind != manifest.Restored && !h.Covers(row.Path) || row.Kind == manifest.Move && !h.Covers(row.From) {
		t.Errorf("a change from %q to %q", row.From, row.Path)
	}
}

// anyRecords returns valid records in an order that makes no sense.
func anyRecords(seed uint64) (records []Record) {
	random, header := rand.New(rand.NewPCG(seed, 0)), Header{Roots: []string{"/p"}}
	path := func() string { return []string{"/p", "/p/a", "/p/b", "/p/a/a", "/p/a/b", "/p/b/a/b"}[random.IntN(6)] }
	for len(records) < 30 {
		r := Record{Kind: Kind(1 + random.IntN(int(lastKind))), Path: path(), To: path(), Copy: random.Uint64N(2)}
		r.State = []disk.State{{}, folder(), folder(), file(1, 1), file(1, 2), file(2, 1)}[random.IntN(6)]
		if r.State.Links += random.Uint64N(2); r.valid(&header) {
			records = append(records, r)
		}
	}
	return records
}

// Others change the tree while a command runs, so no order of records is impossible.
func TestAnyRecordsReduce(t *testing.T) {
	header := Header{Roots: []string{"/p"}}
	for seed := range uint64(5000) {
		r := newReducer(&header, []string{"/", ""}[seed%2])
		r.apply(anyRecords(seed))
		r.dropUnsettled(&r.top, "/")
		for row := range r.finish() {
			checkRow(t, &header, row)
		}
	}
}

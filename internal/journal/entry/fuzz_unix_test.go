//go:build unix

package entry

import (
	"os"
	"testing"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

// FuzzReader gives the reader any bytes: as a whole log, and as the records of a
// frame with a true checksum, which no mutation would find.
func FuzzReader(f *testing.F) {
	fuzztest.RequireLimits(f)
	file, folder := disk.State{Mode: disk.Regular | 0o644, Links: 2}, disk.State{Mode: disk.Folder | 0o755, Links: 1}
	var seed codec
	for _, r := range []Record{
		{Kind: Touch, Path: "/p/a", State: file, Copy: 1}, {Kind: Create, Path: "/p/d", State: folder},
		{Kind: Move, Path: "/p/a", To: "/p/d/a", State: file}, {Kind: Touch, Path: "/p/e", State: folder},
		{Kind: Swap, Path: "/p/d", To: "/p/e", State: folder}, {Kind: Remove, Path: "/p/d", State: folder},
		{Kind: Drop, Path: "/p/e/n"}, {Kind: Leave, Path: "/p/e/a", State: file},
	} {
		seed.record(&r)
		f.Add(seed.data)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		header, framed := Header{ID: "dec_1", Roots: []string{"/p"}}, codec{data: []byte(magic)}
		framed.frame(func() { framed.header(&header) })
		raw := append(framed.data[:len(framed.data):len(framed.data)], data...)
		framed.frame(func() { framed.data = append(framed.data, data...) })
		framed.end(End{})
		for _, text := range [][]byte{data, raw, framed.data} {
			if err := os.WriteFile(dir+"/log", text, 0o600); err != nil {
				t.Fatal(err)
			}
			log, err := Open(dir)
			if err != nil {
				continue
			}
			tree, err := log.Tree()
			if log.Release(); err == nil {
				checkTree(t, log.Header, tree)
			}
		}
	})
}

// checkTree wants what an undo relies on: no change lies outside the roots.
func checkTree(t *testing.T, h Header, tree *Tree) {
	for _, n := range append(tree.Old(), tree.Present()...) {
		_, _ = n.Predecessor(), n.Successor()
		if n.Changed() && (!h.Covers(n.Path()) || !n.Made() && !h.Covers(n.Origin())) {
			t.Errorf("a change from %q to %q", n.Origin(), n.Path())
		}
	}
}

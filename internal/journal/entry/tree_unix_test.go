//go:build unix

package entry

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

func TestAMovedFileKeepsBothItsPaths(t *testing.T) {
	file, folder := disk.State{Mode: disk.Regular | 0o644, Links: 1, Sum: "s"}, disk.State{Mode: disk.Folder}
	const from, index = "/p/d/in/f", "/p/.git/index"
	move := func(to string) Record { return Record{Kind: Move, Path: from, To: to, State: file} }
	for name, row := range map[string]struct {
		to      string
		records []Record
	}{
		"out of a removed folder":     {"/p/f", []Record{move("/p/f"), {Kind: Remove, Path: "/p/d", State: folder}}},
		"out of a dropped folder":     {"/p/f", []Record{move("/p/f"), {Kind: Drop, Path: "/p/d", State: folder}}},
		"out of what became a socket": {"/p/f", []Record{move("/p/f"), {Kind: Remove, Path: "/p/d", State: disk.State{Mode: unix.S_IFSOCK}}}},
		"into a refreshed index": {index + "/f", []Record{
			{Kind: Remove, Path: index, State: file}, {Kind: Create, Path: index}, move(index + "/f"), {Kind: Leave, Path: index, State: file},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			log, err := Begin(t.TempDir(), Header{ID: "dec_1", Roots: []string{"/p"}})
			if err != nil {
				t.Fatal(err)
			}
			defer log.Release()
			if err := log.Append(row.records...); err != nil {
				t.Fatal(err)
			}
			log.Closed = true
			tree, err := log.Tree()
			if err != nil {
				t.Fatal(err)
			}
			checkTree(t, log.Header, tree)
			if n := tree.Find(row.to); n == nil || n.Origin() != from {
				t.Errorf("nothing at %s has come from %s", row.to, from)
			}
		})
	}
}

//go:build unix

package entry

import (
	"errors"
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
		want    error
	}{
		"out of a removed folder": {"/p/f", []Record{move("/p/f"), {Kind: Remove, Path: "/p/d", State: folder}}, nil},
		"out of a dropped folder": {"/p/f", []Record{move("/p/f"), {Kind: Drop, Path: "/p/d", State: folder}}, nil},
		"out of a socket":         {"", []Record{move("/p/f"), {Kind: Remove, Path: "/p/d", State: disk.State{Mode: unix.S_IFSOCK}}}, ErrDamaged},
		"into a refreshed index": {index + "/f", []Record{
			{Kind: Remove, Path: index, State: file}, {Kind: Create, Path: index}, move(index + "/f"), {Kind: Leave, Path: index, State: file},
		}, nil},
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
			if !errors.Is(err, row.want) {
				t.Fatalf("got %v, want %v", err, row.want)
			}
			if err != nil {
				return
			}
			checkTree(t, log.Header, tree)
			if n := tree.Find(row.to); n == nil || n.Origin() != from {
				t.Errorf("nothing at %s has come from %s", row.to, from)
			}
		})
	}
}

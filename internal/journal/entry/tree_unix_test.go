//go:build unix

package entry

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// With its folder forgotten, /p/d/in/f would seem to have come from /in/f.
func TestAFileMovedOutOfWhatIsForgottenMakesALogDamaged(t *testing.T) {
	file := disk.State{Mode: disk.Regular | 0o644, Links: 1}
	move, remove := Record{Kind: Move, Path: "/p/d/in/f", To: "/p/f", State: file}, Record{Kind: Remove, Path: "/p/d/in/f", State: file}
	drop, socket := Record{Kind: Drop, Path: "/p/d"}, Record{Kind: Remove, Path: "/p/d", State: disk.State{Mode: unix.S_IFSOCK}}
	for name, row := range map[string]struct {
		records []Record
		want    error
	}{
		"out of a dropped folder":     {[]Record{move, drop}, ErrDamaged},
		"out of a socket":             {[]Record{move, socket}, ErrDamaged},
		"out of a removed folder":     {[]Record{move, {Kind: Remove, Path: "/p/d", State: disk.State{Mode: disk.Folder}}}, nil},
		"removed in a dropped folder": {[]Record{remove, drop}, nil},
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
			if _, err := log.Tree(); !errors.Is(err, row.want) {
				t.Errorf("got %v, want %v", err, row.want)
			}
		})
	}
}

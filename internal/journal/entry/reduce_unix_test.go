//go:build unix

package entry

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/internal/journal/codec"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

func file(inode uint64, size int64) disk.State {
	return disk.State{Mode: disk.Regular | 0o644, Links: 1, Version: disk.Version{Inode: inode, Size: size}}
}

func folder() disk.State { return disk.State{Mode: disk.Folder | 0o755, Links: 2} }

// firstFormatLog returns a closed log of format 1 with one frame of encoded records.
func firstFormatLog(records []byte) []byte {
	header, c := Header{ID: "dec_1", Project: "/p", Roots: []string{"/p"}}, codec.Codec{Data: []byte(firstMagic)}
	c.Frame(func() { header.Code(&c) })
	c.Frame(func() { c.Data = append(c.Data, records...) })
	c.Frame(func() { c.Data = append(binary.LittleEndian.AppendUint64(append(c.Data, 0xff), 0), 1) })
	return c.Data
}

func encodeFirstFormat(records ...Record) []byte {
	var c codec.Codec
	for _, r := range records {
		r.code(&c, 1)
	}
	return c.Data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recovered closes the log in dir, and describes each row by its sides' copies.
func recovered(t *testing.T, dir, project string) (rows []string) {
	log, err := Open(dir)
	must(t, err)
	defer log.Release()
	log.Rebase(project)
	must(t, log.CloseAbandoned())
	m, err := manifest.Open(dir)
	must(t, err)
	show := func(side manifest.Side) string {
		if side.Unknown {
			return "unknown"
		} else if !side.Exists() {
			return "-"
		}
		return fmt.Sprint(side.Copy)
	}
	must(t, m.Each(func(row manifest.Row) {
		rows = append(rows, strings.ReplaceAll(fmt.Sprintf("%s%s %s %s", row.From, row.Path, show(row.Before), show(row.After)), project, ""))
	}))
	return rows
}

// Format 1 has no record of what comes into a new folder, until the close.
func TestFirstFormatReduces(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/log", firstFormatLog(encodeFirstFormat(
		Record{Kind: Touch, Path: "/p/a", State: file(1, 1), Copy: 1},
		Record{Kind: Create, Path: "/p/new", State: folder()},
		Record{Kind: Move, Path: "/p/b", To: "/p/new/sub/b", State: file(2, 1)},
		Record{Kind: Remove, Path: "/p/c", State: file(3, 1), Copy: 2},
		Record{Kind: Move, Path: "/p/new/tmp", To: "/p/c", State: file(4, 1)},
		Record{Kind: Create, Path: "/p/vanished"},
		Record{Kind: Leave, Path: "/p", State: folder()},
		Record{Kind: Late, Path: "/p/a", State: file(1, 2)},
		Record{Kind: Leave, Path: "/p/c", State: file(4, 1)},
		Record{Kind: Leave, Path: "/p/new", State: folder()},
		Record{Kind: Leave, Path: "/p/new/sub", State: folder()},
		Record{Kind: Leave, Path: "/p/new/sub/b", State: file(2, 1)},
		Record{Kind: Leave, Path: "/p/new/x", State: file(5, 1)},
	)), 0o600))
	want := []string{"/a 1 unknown", "/new - 0", "/new/sub - 0", "/b/new/sub/b 0 0", "/c 2 0", "/new/x - 0"}
	if diff := cmp.Diff(want, recovered(t, dir, "/p")); diff != "" {
		t.Error(diff)
	}
}

func TestAKilledEntryIsClosedWhereItsProjectIsNow(t *testing.T) {
	dir, project := t.TempDir(), t.TempDir()
	for _, name := range []string{"settled", "open", "stays"} {
		must(t, os.WriteFile(project+"/"+name, []byte("later"), 0o644))
	}
	stays, err := disk.ByPath(project + "/stays").Look()
	must(t, err)
	log, err := Begin(dir, Header{ID: "dec_1", Project: "/p", Roots: []string{"/p"}})
	must(t, err)
	for _, r := range []Record{
		{Kind: Touch, Path: "/p/settled", State: file(1, 1), Copy: 1},
		{Kind: Leave, Path: "/p/settled", State: file(1, 2), Copy: 2},
		{Kind: Touch, Path: "/p/open", State: file(2, 1), Copy: 3},
		{Kind: Remove, Path: "/p/stays", State: stays, Copy: 4}, // its call was never made
	} {
		must(t, log.Append(r))
	}
	log.Heartbeat(time.Now().Add(-time.Minute))
	log.Release()
	if diff := cmp.Diff([]string{"/settled 1 2", "/open 3 unknown"}, recovered(t, dir, project)); diff != "" {
		t.Error(diff)
	}
}

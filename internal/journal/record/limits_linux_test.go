package record_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

func TestSealedFilesKeepTheirPlaceAmongTheRows(t *testing.T) {
	r := newRig(t)
	r.must(os.Mkdir(r.path("d"), 0o755))
	r.write("old", "0")
	c := r.start("a")
	c.SealAtOnce()
	seal := func(name string) {
		c.append(name, "\x00") // a file whose content is kept is never sealed
		r.await("a", entry.Seal, name)
	}
	c.rename("d", "e")
	seal("e/f")
	c.rename("e", "d")
	c.append("old", "1") // so its deletion is not sealed
	c.remove(journaltest.Unlink, "old")
	seal("old")
	c.mkdir("tmp")
	seal("tmp/g")
	c.remove(journaltest.Unlink, "tmp/g")
	c.remove(journaltest.Rmdir, "tmp")
	c.Close()
	r.expect("a", "d moves to e", "e/f: - > ?", "e moves to d", "old: 0 > ?", "tmp: - > /", "tmp/g: - > ?", "tmp/g: \x00 > -", "tmp: / > -")
}

func TestSealedDeletionsKeepTheirCopiesAndTheirPlace(t *testing.T) {
	r := newRig(t)
	r.must(os.Mkdir(r.path("d"), 0o755))
	for _, name := range []string{"d/f", "again", "replaced"} {
		r.write(name, name)
	}
	c := r.start("a")
	c.SealAtOnce()
	c.remove(journaltest.Unlink, "again")
	c.rename("d", "e")
	c.remove(journaltest.Unlink, "e/f")
	c.rename("e", "d")
	c.append("again", "new")
	c.append("draft", "new")
	c.rename("draft", "replaced")
	c.Close()
	r.expect("a", "again: again > -", "d moves to e", "e/f: d/f > -", "e moves to d", "again: - > new", "replaced: replaced > new")
}

func TestACloseWithoutDescriptorsLosesNoRow(t *testing.T) {
	r := newRig(t)
	dir := strings.Repeat("d/", 40)
	r.must(os.MkdirAll(r.path(dir), 0o755))
	c := r.start("a")
	c.open(dir + "new") // still open, so the close has to look at it

	var limit unix.Rlimit
	r.must(unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	inUse, err := os.ReadDir("/proc/self/fd")
	r.must(err)
	r.must(unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: uint64(len(inUse)) + 10, Max: limit.Max}))
	c.Close()
	r.must(unix.Setrlimit(unix.RLIMIT_NOFILE, &limit))
	r.expect("a", fmt.Sprintf("%snew: - > ", dir))
}

func TestAModeThatChangesDuringARoundOfLooksIsTheCommands(t *testing.T) {
	const files, behind = 3000, 20
	r := newRig(t)
	c := r.start("a")
	for i := range files + behind {
		if i < files {
			c.append(fmt.Sprint(i), "")
		}
		if name := fmt.Sprint(i - behind); i >= behind {
			c.call(journaltest.Chmod, name, "", func() error { return os.Chmod(r.path(name), 0o700) })
		}
	}
	c.Close()
	rows := r.rows("a")
	for _, row := range rows {
		if row.Before.Exists() || row.After.Perm() != 0o700 {
			t.Fatalf("%+v", row)
		}
	}
	if len(rows) != files {
		t.Errorf("there are %d rows", len(rows))
	}
}

func TestEqualFilesCountTowardsTheBoundOnResults(t *testing.T) {
	r := newRig(t)
	c := r.start("a")
	for i := range 1100 {
		c.append(fmt.Sprint(i), "same")
	}
	c.Close()
	read := 0
	for _, row := range r.rows("a") {
		if row.After.Sum != "" {
			read++
		}
	}
	if read != 1024 {
		t.Errorf("%d files were read", read)
	}
}

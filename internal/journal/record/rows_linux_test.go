package record_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

func TestDetoursLeaveNoRows(t *testing.T) {
	r := newRig(t)
	r.write("f", "old")
	r.write("g", "same")
	c := r.start("a")
	c.rename("f", "f~") // as an editor saves
	c.append("f", "new")
	c.remove(journaltest.Unlink, "f~")
	c.mkdir("tmp")
	c.append("tmp/x", "x")
	c.rename("g", "tmp/g")
	c.rename("tmp/g", "g")
	c.rename("tmp", "tmp2")
	c.remove(journaltest.Unlink, "tmp2/x")
	c.remove(journaltest.Rmdir, "tmp2")
	c.Close()
	r.expect("a", "f: old > new")
}

func TestOverlappingCommandsHaveRowsInTrueOrder(t *testing.T) {
	r := newRig(t)
	r.write("f", "0")
	a, b := r.start("a"), r.start("b")
	a.append("f", "A")
	r.await("a", entry.Leave, "f")
	b.append("f", "B")
	b.Close()
	a.append("f", "A")
	a.Close()
	r.expect("a", "f: 0 > 0A", "f: 0AB > 0ABA")
	r.expect("b", "f: 0A > 0AB")
	if as, bs := r.rows("a"), r.rows("b"); as[0].At >= bs[0].At || bs[0].At >= as[1].At {
		t.Errorf("the times are %d, %d, %d", as[0].At, bs[0].At, as[1].At)
	}
}

func TestAPersonsEditIsTheirs(t *testing.T) {
	r := newRig(t)
	r.write("f", "0")
	c := r.start("a")
	c.append("f", "A")
	c.mkdir("d")
	c.append("d/new", "A")
	r.await("a", entry.Leave, "f")
	r.await("a", entry.Leave, "d/new")
	r.write("f", "mine")
	r.write("d/new", "mine too")
	r.write("d/other", "and this")
	c.remove(journaltest.Unlink, "d/new")
	c.Close()
	r.expect("a", "f: 0 > 0A", "d: - > /", "d/new: - > A", "d/new: mine too > -")
}

func TestComingBackToAFileKeepsOneRowAndOneResult(t *testing.T) {
	r := newRig(t)
	c := r.start("a")
	for range 3 {
		c.append("f", "A")
		r.await("a", entry.Leave, "f")
	}
	c.append("g", "AAA")
	c.Close()
	r.expect("a", "f: - > AAA", "g: - > AAA")
	if files, _ := os.ReadDir(r.ref("a").Dir); len(files) != 2 {
		t.Errorf("want a manifest and one copy, got %v", files)
	}
}

func TestAnothersFileInAMadeFolderIsKept(t *testing.T) {
	r := newRig(t)
	r.write("p", "precious")
	a, b := r.start("a"), r.start("b")
	a.mkdir("out")
	b.rename("p", "out/p")
	b.Close()
	a.remove(journaltest.Unlink, "out/p")
	a.remove(journaltest.Rmdir, "out")
	a.Close()
	r.expect("a", "out: - > /", "out/p: precious > -", "out: / > -")
	r.expect("b", "p moves to out/p")
}

func TestAChangedHardLinkThatLosesItsName(t *testing.T) {
	r := newRig(t)
	r.write("a", "0")
	r.must(os.Link(r.path("a"), r.path("b")))
	c := r.start("a")
	c.append("a", "1")
	c.remove(journaltest.Unlink, "a")
	c.Close()
	r.expect("a", "a: 0 > 01", "a: 01 > -")
}

func TestAJobKeepsItsRowsOpen(t *testing.T) {
	r := newRig(t)
	r.write("app.db", "\x00")
	server := r.start("server")
	db, log := server.open("app.db"), server.open("dev.log")
	server.Detach()
	r.expect("server", "app.db: \x00 > ?, open", "dev.log: - > , open")
	if held := entry.HeldFiles(r.ref("server.jobs").Dir); len(held) != 2 {
		t.Errorf("the job holds %q", held)
	}

	idle := r.start("idle")
	idle.WatchJobs()
	idle.Close()
	r.expect("idle")

	bystander := r.start("bystander")
	r.add(db, "person")
	bystander.Close()
	r.expect("bystander")

	script := r.start("script")
	script.WatchJobs()
	r.add(db, "script")
	r.add(log, "a line")
	script.Close()
	r.expect("script", "app.db: \x00person > ?, open")

	r.must(db.Close())
	r.await("server.jobs", entry.Release, "app.db")
	server.Close()
	r.expect("server.jobs", "app.db is released", "dev.log is released")
}

func TestAJobsEmptyLogThatSomeoneDeletesIsNotTheCommands(t *testing.T) {
	r := newRig(t)
	line := r.start("line")
	line.open("log")
	line.Continue("rest", "")
	r.must(os.Remove(r.path("log")))
	line.Close()
	if rows := r.rows("rest"); slices.ContainsFunc(rows, manifest.Row.Differs) {
		t.Errorf("the rest of the line has the rows %+v", rows)
	}
}

func TestCommandsShareTheCopyOfAnUnchangedHeldFile(t *testing.T) {
	r := newRig(t)
	r.write("app.db", "\x00")
	server := r.start("server")
	server.open("app.db")
	server.Detach()
	time.Sleep(40 * time.Millisecond) // a file that has just changed is always copied
	var copies [2]os.FileInfo
	for i, id := range []string{"one", "two"} {
		r.start(id).WatchJobs()
		copies[i], _ = os.Stat(entry.CopyPath(r.ref(id).Dir, 1))
	}
	var stat unix.Statfs_t
	r.must(unix.Statfs(r.project, &stat))
	if shared := os.SameFile(copies[0], copies[1]); shared != (stat.Type != unix.TMPFS_MAGIC) {
		t.Errorf("shared is %v on a filesystem of type %#x", shared, stat.Type)
	}
}

func TestAServerGoesOnInANewEntry(t *testing.T) {
	r := newRig(t)
	r.write("app.db", "\x00")
	server := r.start("start")
	db := server.open("app.db")
	r.add(db, "0")
	server.Continue("call1", "insert")
	r.add(db, "1")
	server.append("note", "n")
	server.Continue("call2", "look")
	server.Continue("call3", "insert")
	r.add(db, "3")
	server.Close()
	r.expect("start", "app.db: \x00 > ?, open")
	r.expect("call1", "app.db: \x000 > ?, open", "note: - > n")
	r.expect("call2")
	r.expect("call3", "app.db: \x0001 > ?", "app.db is released")
}

func TestAWriteThroughAMappingOnTmpfs(t *testing.T) {
	r := newRig(t)
	dir, err := os.MkdirTemp("/dev/shm", "record")
	r.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	r.project = dir
	r.write("big", strings.Repeat("x", 2<<20))
	time.Sleep(40 * time.Millisecond) // or its time would not be trusted anyway
	c := r.start("a")
	file := c.open("big")
	mapped, err := unix.Mmap(int(file.Fd()), 0, 4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	r.must(err)
	mapped[0] = mapped[1] + 1
	r.must(unix.Munmap(mapped))
	c.Close()
	if rows := r.rows("a"); len(rows) != 1 || !rows[0].Differs() {
		t.Errorf("the rows are %+v", rows)
	}
}

func TestTheSameContentAgainLinksTwoVersions(t *testing.T) {
	r := newRig(t)
	r.write("out", "built")
	r.must(os.Chtimes(r.path("out"), time.Unix(1, 0), time.Unix(1, 0)))
	c := r.start("a")
	c.call(journaltest.Write, "out", "", func() error { return os.WriteFile(r.path("out"), []byte("built"), 0o644) })
	c.Close()
	if rows := r.rows("a"); len(rows) != 1 || rows[0].Differs() || rows[0].Before.Version == rows[0].After.Version {
		t.Errorf("the rows are %+v", rows)
	}
}

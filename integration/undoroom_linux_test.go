package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// These tests are about what is kept when room is short. Their limits are small,
// and their full disks are a tmpfs in a mount namespace.

// roomWorld is in reversible mode, with one session and these settings.
func roomWorld(t *testing.T, settings string) *world {
	t.Helper()
	w := reversibleWorld(t)
	w.UndoSettings(settings)
	w.Setenv("GUARDRUN_SESSION", "night")
	return w
}

// fill makes a file of random bytes, and returns its checksum.
func (w *world) fill(name string, kib int) string {
	w.tb.Helper()
	return w.Bare(fmt.Sprintf(`mkdir -p "$(dirname %[1]s)"; head -c %[2]dK /dev/urandom > %[1]s; cksum < %[1]s`, name, kib)).OK().Stdout
}

func (w *world) wantSum(name, sum string) {
	w.tb.Helper()
	w.Bare("cksum < " + name).Prints(sum)
}

// storeKiB returns what the contents in the store take, shared ones once.
func (w *world) storeKiB() (kib int) {
	w.tb.Helper()
	_, err := fmt.Sscan(w.Bare("find "+w.UndoStore()+` -type f -name '0*' -printf '%i %s\n' | sort -u | awk '{n += $2} END {print int(n / 1024)}'`).Stdout, &kib)
	w.must(err)
	return kib
}

// age makes an entry as old as given.
func (w *world) age(id string, by time.Duration) {
	w.tb.Helper()
	then := time.Now().Add(-by)
	w.must(os.Chtimes(w.EntryDir(id)+"/manifest", then, then))
}

// onSmallDisk runs a script with the project and the store on a tmpfs of 8 MiB.
func (w *world) onSmallDisk(script string) result {
	w.tb.Helper()
	w.needMounts()
	disk := w.Root + "/disk"
	w.Mkdir(disk)
	return w.Exec("unshare", "-rm", "bash", "-c", `mount -t tmpfs -o size=8m none "$0" && mkdir "$0/project" && cd "$0/project" || exit
		export XDG_STATE_HOME="$0/state"; git init -q; guardrun trust >/dev/null 2>&1
		free() { df -k --output=avail . | tail -1; }
		`+script, disk)
}

func TestDeletionAndTruncationAreKeptAtAnySize(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"reversible", "bypass"} {
		for _, place := range []string{"same filesystem", "another filesystem"} {
			t.Run(mode+" "+place, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				if place == "another filesystem" {
					w.StoreElsewhere()
				}
				w.Guardrun("trust").OK()
				w.UndoSettings("max_copy = \"16KiB\"\nmax_size = \"256KiB\"")
				for _, name := range []string{"b.db", "linked", "open", "gone", "replaced"} {
					w.fill(name, 300)
				}
				w.Bare("ln linked twin; ln gone gone-twin; stat -c %i b.db > inode").OK()
				before := w.Tree()
				w.line(`exec 3< open; echo x > b.db; echo y > linked; echo z > open; rm gone; cp README new; mv new replaced
					cat twin - <&3; stat -c %h gone-twin; stat -c %i b.db | cmp - inode`, "--mode", mode).OK().Prints("y\nz\n1\n").Silent()
				w.Guardrun("undo").OK()
				w.WantTree(before, "after the undo")
			})
		}
	}
}

func TestALargeDatabaseIsStoppedAndThenAsks(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_copy = "64KiB"`)
	w.Need("sqlite3")
	w.Bare("sqlite3 b.db 'create table t(x); insert into t values (zeroblob(100000))'").OK()
	const insert, count = "sqlite3 b.db 'insert into t values (1)'", "sqlite3 b.db 'select count(*) from t'"
	w.line(insert).Fails().Says("b.db", "max_copy", runAgain)
	w.Bare(count).Prints("1\n")
	w.approved(insert, "b.db").OK().Says("not kept for undo", "b.db")
	w.Bare(count).Prints("2\n")
	w.Guardrun("undo").Exits(1).Says("b.db")

	// A program that the gate knows is stopped too.
	const patch = "dd if=README of=b.db conv=notrunc status=none"
	w.line(patch).Fails().Says(runAgain)
	w.Bare(count).Prints("2\n")
	w.approved(patch, "max_copy").OK()
}

func TestAFileToolIsStoppedAndThenAsks(t *testing.T) {
	w := newHookWorld(t)
	w.Setenv("GUARDRUN_MODE", "reversible")
	w.UndoSettings(`max_copy = "1KiB"`)
	w.fill("large", 4)
	for _, want := range []string{"deny", "ask"} {
		if got := w.hookTool("claude", "Edit", "file_path", "large"); got.behavior() != want || !strings.Contains(got.reason(), "max_copy") {
			t.Errorf("want %s, got %+v", want, got)
		}
	}
}

func TestAnAllowRuleLetsAnUnkeptChangeThrough(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_copy = "1KiB"`)
	w.fill("large", 4)
	const patch = "dd if=README of=large conv=notrunc status=none"
	w.line(patch).Fails().Says(runAgain)
	w.Guardrun("rules", "add", "allow", "Bash(dd *)").OK()
	w.Guardrun("rules", "add", "allow", "Edit(./large)").OK()
	w.line(patch).OK().Says("not kept for undo")
}

func TestTheLastDaysDeletionsAreNeverEvicted(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_size = "1MiB"`)
	a, b := w.fill("a/f", 600), w.fill("b/f", 600)
	w.line("rm -rf a").OK().Silent()
	w.line("rm -rf b").OK().Silent()

	// The store is now over its size. Small edits go on, and another large deletion asks.
	w.line("echo edit >> README").OK().Silent()
	other := w.otherProject()
	other.fill("c", 600)
	other.Guardrun("trust").OK()
	other.line("rm c").Fails().Says("max_size", runAgain)
	other.approved("rm c", "max_size").OK().Says("not kept for undo")

	w.Changes()
	w.Guardrun("undo", "a").OK()
	w.Guardrun("undo", "b").OK()
	w.wantSum("a/f", a)
	w.wantSum("b/f", b)
}

func TestOlderEntriesMakeRoomAndStayListed(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_size = "1MiB"`)
	w.fill("old", 600)
	sum := w.fill("new", 600)
	w.line("rm old").OK()
	old := w.LastChange().ID
	w.age(old, 25*time.Hour)
	w.line("dd if=README of=new conv=notrunc status=none").OK().Silent()
	if size := w.storeKiB(); size > 1024 {
		t.Errorf("the store has %d KiB", size)
	}
	w.Guardrun("changes").OK().Shows(old, "expired")
	w.Guardrun("undo", old).Fails().Says("expired")
	w.Guardrun("undo", "old").Fails().Says("expired")
	w.Guardrun("undo", "--session", "night", "--dry-run").Fails().Says("expired")
	w.Guardrun("undo").OK()
	w.wantSum("new", sum)
	w.Guardrun("undo").Fails().Says("expired")
	w.Guardrun("undo", "--session", "night").Fails().Says("expired")

	// The entry is listed for as long as another of its session is.
	w.age(old, 40*24*time.Hour)
	w.Guardrun("changes").OK().Shows(old)
	for _, e := range w.Changes() {
		w.age(e.ID, 40*24*time.Hour)
	}
	if entries := w.Changes(); len(entries) > 0 {
		t.Errorf("the entries are %+v", entries)
	}
	w.Guardrun("undo", "--session", "night").Exits(125)
}

func TestABusyDatabaseLosesOnlyItsMiddleVersions(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_size = "1MiB"`)
	w.Need("sqlite3")
	w.Bare("sqlite3 b.db 'create table t(x); insert into t values (randomblob(150000))'").OK()
	w.fill("precious", 200)
	before := w.Tree()
	w.line("rm precious").OK()
	for i := range 9 {
		w.line(fmt.Sprintf("sqlite3 b.db 'insert into t values (%d)'", i)).OK().Silent()
	}
	entries := w.Changes()
	if size := w.storeKiB(); size > 1024 {
		t.Errorf("the store has %d KiB", size)
	}
	w.Guardrun("undo", "--since", entries[2].ID, "--dry-run").Exits(1).Says("dropped to make room")
	w.Guardrun("undo").OK()
	w.Bare("sqlite3 b.db 'select count(*) from t'").Prints("9\n")
	w.Guardrun("undo", "--session", "night").OK()
	w.WantTree(before, "after the undo")
}

func TestAPersonsVersionIsNoMiddleVersion(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_size = "4MiB"`)
	const write = "head -c 200K /dev/urandom > data"
	w.fill("data", 200)
	w.line(write).OK()
	theirs := w.fill("data", 200)
	for range 3 {
		w.line(write).OK()
	}
	w.UndoSettings(`max_size = "100KiB"`)
	entries := w.Changes()
	if size := w.storeKiB(); size != 600 {
		t.Errorf("the store has %d KiB, want the first, the person's and the last version", size)
	}
	w.Guardrun("undo", "--since", entries[1].ID).OK()
	w.wantSum("data", theirs)
}

func TestTheLastDaysFirstVersionIsNoMiddleVersion(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_size = "4MiB"`)
	const write = "head -c 200K /dev/urandom > data"
	w.fill("data", 200)
	w.line(write).OK()
	w.age(w.LastChange().ID, 25*time.Hour)
	morning := w.Bare("cksum < data").Stdout
	for range 3 {
		w.line(write).OK()
	}
	w.UndoSettings(`max_size = "100KiB"`)
	w.Guardrun("undo", "--since", w.Changes()[1].ID).OK()
	w.wantSum("data", morning)
}

func TestEqualContentsAreSharedAndForgotten(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_size = "1MiB"`)
	sum := w.fill("f0", 300)
	for i := 1; i < 7; i++ {
		w.Bare(fmt.Sprintf("cp f0 f%d", i)).OK()
		w.line(fmt.Sprintf("rm f%d", i)).OK().Silent()
	}
	entries := w.Changes()
	if size := w.storeKiB(); size > 1024 {
		t.Errorf("the store has %d KiB", size)
	}
	w.Guardrun("changes", "forget", entries[0].ID).OK()
	w.Guardrun("undo", "f2").OK()
	w.Bare("stat -c %h f2; echo other > f2").Prints("1\n")
	w.Guardrun("undo", "f3").OK()
	w.wantSum("f3", sum)
	w.Guardrun("changes", "forget", "--session", "night").OK()
	if size := w.storeKiB(); size > 0 {
		t.Errorf("forget left %d KiB", size)
	}
}

func TestWhatGitHasGoesBeforeAnOlderEntry(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_size = "4MiB"`)
	untracked, tracked := w.fill("untracked", 300), w.fill("tracked", 600)
	id := strings.TrimSpace(w.Bare("git add tracked; git commit -qm large; git rev-parse :tracked").OK().Stdout)
	for _, name := range []string{"untracked", "tracked"} {
		w.line("rm " + name).OK()
		w.age(w.LastChange().ID, 48*time.Hour)
	}
	w.UndoSettings(`max_size = "512KiB"`)
	w.Changes()
	w.Guardrun("undo", "untracked").OK()
	w.wantSum("untracked", untracked)
	w.Guardrun("undo", "tracked").Exits(1).Says("git cat-file blob " + id)
	w.Bare("git cat-file blob " + id + " | cksum").Prints(tracked)
}

func TestUndoingADownloadEvictsNothing(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_size = "1MiB"`)
	sum := w.fill("precious", 300)
	w.line("rm precious").OK()
	w.age(w.LastChange().ID, 48*time.Hour)
	w.line("head -c 700K /dev/urandom > part1; head -c 2M /dev/urandom > part2").OK()
	w.Guardrun("undo").OK()
	redo := w.LastChange().ID
	if size := w.storeKiB(); size > 1024 {
		t.Errorf("the store has %d KiB", size)
	}
	w.Guardrun("undo", "precious").OK()
	w.wantSum("precious", sum)
	w.Guardrun("undo", redo).Exits(1).Says("part2", "room")
}

func TestWhatOnlyLooksLikeTheSessionsOwnIsKept(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ agent, person string }{
		"moved":          {"mv theirs big", "true"},
		"linked":         {"ln theirs big", "rm theirs"},
		"moved in":       {`mv "$TMPDIR/theirs" big`, "true"},
		"edited by them": {"head -c 300K /dev/urandom > big", "echo mine >> big"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := roomWorld(t, `max_size = "100KiB"`)
			w.fill("theirs", 300)
			w.fill(w.Tmp+"/theirs", 300)
			time.Sleep(50 * time.Millisecond) // longer than a tick of the file clock
			w.line(c.agent, "--mode", "bypass").OK()
			sum := w.Bare(c.person + "; cksum < big").OK().Stdout
			w.line("rm big").OK().Silent()
			w.Changes()
			w.Guardrun("undo").OK()
			w.wantSum("big", sum)
		})
	}
}

func TestTheSessionsOwnFileNeedsNoRoom(t *testing.T) {
	t.Parallel()
	w := roomWorld(t, `max_copy = "64KiB"`)
	w.Need("sqlite3")
	before := w.Tree()
	w.line("sqlite3 b.db 'create table t(x); insert into t values (zeroblob(100000))'").OK()
	for range 2 {
		w.line("sqlite3 b.db 'insert into t values (1)'").OK().Silent()
	}
	w.line("sqlite3 b.db 'insert into t values (1)'", "--session", "other").Fails().Says(runAgain)
	w.Guardrun("undo").Exits(1).Says("b.db")
	w.Guardrun("undo", "--session", "night").OK()
	w.WantTree(before, "after the undo")
}

func TestDeletingOnAFullDisk(t *testing.T) {
	t.Parallel()
	roomWorld(t, "").onSmallDisk(`head -c 800K /dev/urandom | tee first second | cksum > "$TMPDIR/sum"
		guardrun -c 'rm first'
		guardrun -c 'head -c 4M /dev/zero > dev.log'
		guardrun changes >/dev/null
		cat /dev/zero > ../filler 2>/dev/null
		guardrun -c 'rm second'; echo theirs $?
		cat /dev/zero >> ../filler 2>/dev/null
		guardrun -c 'rm dev.log'; echo own $? $(( $(free) > 4000 ))
		guardrun changes >/dev/null
		guardrun undo --session night >/dev/null; echo undo $?
		ls; cmp first second; cksum < first | cmp - "$TMPDIR/sum"`,
	).OK().Prints("theirs 0\nown 0 1\nundo 0\nfirst\nsecond\n").Says("frees no space", "guardrun changes forget dec_")
}

func TestDeletingTheLogOfAJobThatFilledTheDisk(t *testing.T) {
	t.Parallel()
	roomWorld(t, "").onSmallDisk(`guardrun -c 'echo x > small'; guardrun changes >/dev/null
		guardrun -c '(sleep 0.3; cat /dev/zero; touch "$TMPDIR/done") > dev.log 2>/dev/null &' --mode bypass
		for i in {1..500}; do [ -e "$TMPDIR/done" ] || sleep 0.02; done
		guardrun -c 'rm dev.log'; echo own $?
		for i in {1..100}; do [ $(free) -gt 4000 ] || sleep 0.02; done; echo $(( $(free) > 4000 ))`,
	).OK().Prints("own 0\n1\n")
}

func TestAMovedProjectKeepsItsEntries(t *testing.T) {
	t.Parallel()
	for _, level := range []string{"supervised", "landlock"} {
		t.Run(level, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.Write("notes", "mine\n")
			before := w.Tree()
			w.Guarded("rm notes; echo x > new; echo y >> README", "--session", "night", "--level", level).OK()
			old, moved := w.Project, w.Root+"/deeper/renamed"
			w.Mkdir(w.Root + "/deeper")
			w.must(os.Rename(old, moved))

			w.Mkdir(old)
			w.initRepository()
			w.Write("new", "x\n")
			if entries := w.Changes(); len(entries) > 0 {
				t.Errorf("a new project at the old path has %+v", entries)
			}
			w.Guardrun("undo", "--session", "night").Fails()
			w.Guarded("rm README", "--session", "day").OK()

			w.Project, w.Dir = moved, moved
			w.Guardrun("undo").OK().Shows("restored notes")
			w.WantTree(before, "after the undo")
			w.Guardrun("undo", "--session", "day").OK()
			w.Bare("cd " + old + "; cat README new").Prints("a project\nx\n")
		})
	}
}

func TestAWorktreeThatUndoBringsBackKeepsItsEntries(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("git worktree add -q ../side", "--session", "first").OK()
	side := w.in(w.Root + "/side")
	side.Guarded("echo x >> README", "--session", "first").OK()
	w.Guarded("git worktree remove --force ../side", "--session", "second").OK()
	w.Guardrun("undo").OK()
	side.Guardrun("undo", "README").OK()
	side.Bare("cat README").Prints("a project\n")
}

func TestAReusedInodeNumberIsAnotherProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Dir = w.Outside
	w.Bare(`mkdir one; echo secret > one/f; (cd one; guardrun --mode bypass -c 'rm f'); stat -c %i one > inode; rmdir one
		mkdir one $(seq 20); for d in */; do (cd $d; guardrun changes --json 2>/dev/null); done`).OK().Prints("")
}

func TestASessionIsFoundFromAnywhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other := w.otherProject()
	w.Guarded("rm README", "--session", "night-42").OK()
	other.Guarded("mkdir made", "--session", "night-42").OK()
	other.Guarded("mkdir stays", "--session", "morning").OK()
	w.must(os.Rename(w.Project, w.Root+"/renamed"))
	w.Dir = w.Tmp
	w.Guardrun("undo", "--session", "nihgt-42").Exits(125).Says("night-42, morning")
	w.Guardrun("undo", "--session", "night-42").OK()
	if !w.Exists(w.Root+"/renamed/README") || w.Exists(other.Dir+"/made") || !w.Exists(other.Dir+"/stays") {
		t.Error("the session's changes, and only those, should be undone")
	}
}

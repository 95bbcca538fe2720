package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestTheReleaseRefusesAMigratedStore(t *testing.T) {
	withEachRelease(t, secondRelease, func(t *testing.T, w *world, released string) {
		before := w.Tree()
		w.Exec(released, "--mode", "bypass", "-c", "rm README").OK()
		entries := w.listedBy(binary())
		for _, command := range []string{"changes", "undo", "diff"} {
			w.Exec(released, command).Exits(125).Says("newer guardrun")
		}
		w.Exec(released, "--mode", "bypass", "-c", "touch new; rm new").OK().Says("not kept for undo", "newer guardrun")
		if diff := cmp.Diff(entries, w.listedBy(binary())); diff != "" {
			t.Errorf("the release has changed the store:\n%s", diff)
		}
		w.Guardrun("undo").OK()
		w.WantTree(before, "after the undo")
	})
}

func TestMigrationBesideARunningRelease(t *testing.T) {
	withEachRelease(t, secondRelease, func(_ *testing.T, w *world, released string) {
		w.Setenv("GUARDRUN_SESSION", "old")
		w.Bare("echo one > one; echo two > two").OK()
		before := w.Tree()
		w.Exec(released, "--mode", "bypass", "-c", "rm README").OK()
		slow := w.Command(released, "--mode", "bypass", "-c", `rm one; until [ -e "$TMPDIR/go" ]; do sleep 0.02; done; echo x > two`)
		w.must(slow.Start())
		w.Await("the deletion", func() bool { return !w.Exists("one") })
		w.Guarded("mkdir new").OK().Silent()
		w.Guardrun("changes").OK().Shows("running")
		w.Write(w.Tmp+"/go", "")
		w.must(slow.Wait())
		w.Guardrun("undo", "--session", "old").OK()
		w.WantTree(before, "after the undo")
	})
}

func TestAKilledMigrationGoesOn(t *testing.T) {
	withEachRelease(t, secondRelease, func(t *testing.T, w *world, released string) {
		w.Setenv("GUARDRUN_SESSION", "old")
		w.Bare("for i in $(seq 30); do echo $i > f$i; done").OK()
		before := w.Tree()
		w.Bare(`for i in $(seq 30); do ` + released + ` --mode bypass -c "rm f$i; echo $i >> README"; done`).OK()
		old := w.listedBy(released)
		// A kill can leave a log beside its manifest.
		unmigrated := "find " + w.UndoStore() + ` -name log -execdir test ! -e manifest \; -print`
		for delay := time.Duration(0); w.Bare(unmigrated).OK().Stdout != "" && delay < time.Second; delay += time.Millisecond {
			cmd := w.Command(binary(), "changes")
			w.must(cmd.Start())
			time.Sleep(delay)
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
		if diff := cmp.Diff(old, w.listedBy(binary())); diff != "" {
			t.Fatalf("the entries (-released +now):\n%s", diff)
		}
		w.Guardrun("undo", "--session", "old").OK()
		w.WantTree(before, "after the undo")
	})
}

func TestAMigratedEntryKeepsItsAge(t *testing.T) {
	withEachRelease(t, secondRelease, func(t *testing.T, w *world, released string) {
		w.Exec(released, "--mode", "bypass", "-c", "rm README").OK()
		w.Bare("touch -d '15 days ago' " + w.EntryDir(w.latestID(released)) + "/log").OK()
		if e := w.LastChange(); !e.Expired {
			t.Errorf("the entry is %+v", e)
		}
	})
}

func TestWhatTheReleasePrunedIsListedAsExpired(t *testing.T) {
	withEachRelease(t, secondRelease, func(t *testing.T, w *world, released string) {
		w.Setenv("GUARDRUN_SESSION", "old")
		w.Exec(released, "--mode", "bypass", "-c", "rm README").OK()
		w.Exec(released, "--mode", "bypass", "-c", "mkdir second").OK()
		w.UndoSettings(`max_size = "1kB"`)
		w.Exec(released, "changes").OK()
		w.UndoSettings("")
		if list := w.Guardrun("changes").OK().Stdout; strings.Count(list, "expired") != 1 {
			t.Errorf("the list is:\n%s", list)
		}
		w.Guardrun("undo", "--session", "old").Exits(1).Says("expired").Shows("removed second")
		w.Guardrun("undo", "--session", "old").Exits(1).Says("expired")
	})
}

package integration

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/journal/entry"
)

// These are the ways in which the undo of other tools has failed its users, and
// the limits of the store.

func (w *world) UndoSettings(text string) {
	w.Write(w.Home+"/.config/guardrun/config.toml", "[undo]\n"+text+"\n")
}

func (w *world) EntryDir(id string) string {
	w.tb.Helper()
	found, _ := filepath.Glob(w.UndoStore() + "/*/*-" + id)
	if len(found) != 1 {
		w.tb.Fatalf("the folders of %s: %q", id, found)
	}
	return found[0]
}

func TestOldSecretsArePrivateAndGo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	holds := func(secret string) bool { return slices.Contains(w.Stored(), secret) }
	for _, name := range []string{"forgotten", "expired", "session", "all"} {
		w.Write(name, name+" secret")
		w.Guarded("rm "+name, "--session", name).OK()
	}
	entries := w.Changes()
	w.Bare("stat -c %a " + w.UndoStore()).Prints("700\n")
	kept := entry.CopyPath(w.EntryDir(entries[0].ID), 1)
	w.Bare("cat " + kept).Prints("forgotten secret")
	script := w.Write("peek", "#!/bin/sh\ncat "+kept+" || ln "+kept+" link || echo x >> "+kept+" || unlink "+kept+" || exit 1")
	w.Guarded(script).Fails().Prints("")
	w.Guarded(script, "--level", "landlock").Fails().Prints("")

	w.Guardrun("changes", "forget", entries[0].ID).OK()
	w.Guardrun("changes", "forget", "--session", "session").OK()
	w.age(entries[1].ID, 15*24*time.Hour)
	if len(w.Changes()) != 2 || holds("forgotten secret") || holds("expired secret") || holds("session secret") || !holds("all secret") {
		t.Errorf("the store holds %q", w.Stored())
	}
	if w.Guardrun("changes", "forget", "--all").OK(); holds("all secret") {
		t.Error("forget --all left a copy")
	}
}

func TestTheStoreStaysWithinItsSize(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Setenv("XDG_STATE_HOME", w.Project+"/state") // a store that could take in itself
	w.UndoSettings(`max_size = "1MiB"`)
	w.Write(w.UndoStore()+"/gone-interrupted/1", strings.Repeat("x", 2<<20))
	for i := range 8 {
		w.Write("big", strings.Repeat(fmt.Sprint(i), 300<<10))
		w.Guarded("rm big").OK().Silent()
		w.age(w.LastChange().ID, 25*time.Hour)
	}
	w.Await("the pruning", func() bool { return len(strings.Join(w.Stored(), "")) < 1<<20 })
	w.Guardrun("undo").OK()
	w.Bare("head -c 1 big").Prints("7")

	w.Bare("for i in 1 2 3 4; do cp big big$i; done").OK()
	w.Guarded("for f in big?; do printf x 1<> $f; done").OK().Says("not kept for undo: ", "big3, and 1 more", "max_size")
	w.Guardrun("undo").Exits(1).Says("big4")
	w.Bare("head -qc 1 big?").Prints("77xx")
}

func TestAnEntryHoldsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare("mkdir many; cd many; touch $(seq 500)").OK()
	w.Guarded("for i in $(seq 200); do echo $i >> README; done; mv many more").OK()
	w.Guardrun("changes").OK().Shows("dec_")
	if size := len(strings.Join(w.Stored(), "")); size > 4<<10 {
		t.Errorf("one file and one rename take %d bytes", size)
	}
}

func TestTwoSessionsInOneProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare("echo old | tee a b c shared").OK()
	w.Guardrun("undo").OK().Prints("Nothing to undo.\n")
	w.Guarded("echo one > a", "--session", "one").OK()
	w.Guarded("echo two > b", "--session", "two").OK()
	w.Guarded("echo again >> a; rm c", "--session", "one").OK()
	w.Bare("echo person > unrelated").OK()
	w.Guardrun("undo", "--session", "one").OK()
	w.Guardrun("undo", "--session", "one").OK().Prints("Nothing to undo.\n")
	w.Bare("cat a b c unrelated").Prints("old\ntwo\nold\nperson\n")

	// The conflict is with the session's first command, and stops its last too.
	w.Guarded("echo one > shared", "--session", "one").OK()
	w.Guarded("echo two > shared", "--session", "two").OK()
	w.Guarded("echo one >> shared; rm a", "--session", "one").OK()
	tree := w.Tree()
	w.Guardrun("undo", "--session", "one").Exits(1).Says("conflict: shared")
	w.WantTree(tree, "after the conflict")
}

func TestAMissingCopyDeletesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare("echo one > edited; echo old > replaced").OK()
	w.Guarded("echo new > edited; sed -i s/old/new/ replaced; echo x > made").OK()
	dir := w.EntryDir(w.LastChange().ID)
	w.Dir = dir
	w.Bare(`echo bad > "$(grep -lx one 0*)" && rm "$(grep -lx old 0*)"`).OK()
	w.Dir = w.Project
	w.Guardrun("undo", "--force").Exits(1).Says("edited: its copy is missing", "replaced: its copy is missing")
	w.Bare("cat edited replaced made").Prints("new\nnew\n")
}

func TestUndoOfASessionTellsOfItsExpiredEntries(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const told = "expired"
	w.Guarded("rm README", "--session", "long").OK()
	w.age(w.LastChange().ID, 15*24*time.Hour)
	w.Guarded("mkdir second", "--session", "long").OK()
	w.Guardrun("changes").OK().Shows(told)
	w.Guarded("mkdir third", "--session", "short").OK()

	w.Guardrun("undo", "--session", "short").OK()
	w.Guardrun("undo", "--session", "long", "--dry-run").Exits(1).Says(told)
	w.Bare("rmdir second; touch second").OK()
	w.Guardrun("undo", "--session", "long").Exits(1).Says("conflict", told)
	w.Bare("rm second; mkdir second").OK()
	w.Guardrun("undo", "--session", "long").Exits(1).Says(told).Shows("removed second")
	w.Guardrun("undo", "--session", "long").Exits(1).Says(told)
	if w.Exists("README") || w.Exists("second") || w.Exists("third") {
		t.Error("what was undone is not what the store had")
	}
	w.Guardrun("changes", "forget", "--session", "long").OK()
	w.Guardrun("undo", "--session", "long").Exits(125).Says("short")
}

func TestASessionThatHasOnlyExpiredEntries(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("rm README", "--session", "busy").OK()
	w.age(w.LastChange().ID, 15*24*time.Hour)
	w.Guardrun("changes").OK()
	w.Guardrun("undo", "--session", "busy").Exits(1).Says("expired")
	w.Guardrun("changes", "forget", "--session", "busy").OK()
	w.Guardrun("changes", "forget", "--session", "busy").Exits(125).Says("no changes")
}

func TestARunningEntryIsNeverPruned(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	slow := w.GuardedCommand(`rm README; ` + until(`[ -e "$TMPDIR/go" ]`))
	w.must(slow.Start())
	w.Await("the deletion", func() bool { return !w.Exists("README") })
	w.Guardrun("undo").Exits(125).Says("still running")
	w.UndoSettings(`max_size = "1kB"`)
	w.Guarded("mkdir other").OK()
	w.Guardrun("changes", "forget", "--all").Exits(1).Says("still running")
	w.Write(w.Tmp+"/go", "")
	w.must(slow.Wait())
	w.Guardrun("undo").OK().Shows("restored README")
}

func TestUndoDeletesOnlyWhatWasCreated(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare("echo 'node_modules/' > .gitignore; mkdir node_modules; echo old > node_modules/f; echo old > untracked").OK()
	before := w.Tree()
	w.Guarded(": > .gitignore; touch untracked; mkdir -p node_modules; echo x > made").OK()
	w.Guardrun("undo").OK().Shows("Undid")
	w.WantTree(before, "after the undo")
}

func TestSandboxKeepingIsInvisible(t *testing.T) {
	t.Parallel()
	const look = `rm -f shut/f; unlink d; unlink f/; rmdir f; rmdir full; mv f full; echo x > one; rm one; stat -c %h two
		exec 3< open; rm open; stat -L -c %h /dev/fd/3; cat <&3; echo x > new; mv new two; stat -c %h two; ls -AR . | grep -v '^$'`
	var seen []string
	for _, guarded := range []bool{false, true} {
		w := newWorld(t)
		w.Dir = filepath.Dir(w.Write("work/f", "old"))
		w.Bare("mkdir -p shut d full/f inner/.git; touch shut/f one; echo text > open; ln one two; chmod 555 shut").OK()
		run := w.Bare
		if guarded {
			run = func(line string) result { return w.Guarded(line) }
		}
		r := run(w.Write(w.Outside+"/look", "#!/bin/bash\n"+look))
		seen = append(seen, r.Stdout+r.Stderr)
	}
	if seen[0] != seen[1] {
		t.Errorf("bare:\n%s\nguarded:\n%s", seen[0], seen[1])
	}
}

func TestAFileOverTheCopyLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.UndoSettings(`max_copy = "1KiB"`)
	w.Bare("head -c 2000 /dev/zero | tee written > deleted").OK()
	if said := w.Guarded("echo new 1<> written; rm deleted README").OK().Says("not kept for undo: ", "written", "max_copy").Stderr; strings.Count(said, "\n") != 1 {
		t.Errorf("more than one line: %s", said)
	}
	w.Guardrun("changes").OK().Shows("1 not kept")
	w.Guardrun("undo").Exits(1).Says("not kept, so not restored: written")
	w.Bare("head -1 written; cat README; wc -c < deleted").Prints("new\na project\n2000\n")
}

// needMounts ends the test unless its user can mount in a namespace of their own.
func (w *world) needMounts() {
	w.tb.Helper()
	w.Need("unshare")
	if w.Exec("unshare", "-rm", "mount", "-t", "tmpfs", "none", w.Outside).Status != 0 {
		unavailable(w.tb, "a user namespace")
	}
}

func TestUndoOnAFullDisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needMounts()
	w.Bare("head -c 400000 /dev/zero > large; echo old | tee small other").OK()
	w.Setenv("XDG_STATE_HOME", w.Outside)
	w.Exec("unshare", "-rm", "bash", "-c", `mount -t tmpfs -o size=256k none "$OUTSIDE" || exit
		guardrun --mode bypass -c 'echo new | tee small large >/dev/null'; echo ran $?
		guardrun undo >/dev/null; echo undo $?; cat small large
		guardrun --mode bypass -c 'echo new > small'
		cat /dev/zero > "$OUTSIDE/filler" 2>/dev/null
		guardrun --mode bypass -c 'rm other'; echo ran $?
		guardrun undo; echo undo $?; cat small
		: > "$OUTSIDE/filler"; guardrun undo >/dev/null; echo undo $?; cat small`,
	).Prints("ran 0\nundo 1\nold\nnew\nran 0\nundo 125\nnew\nundo 0\nold\n").
		Says("large: the disk is nearly full", "other: the disk is nearly full", "nothing was undone")
}

func TestAnEntryExpiresOnAFullDisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needMounts()
	w.UndoSettings("")
	w.Setenv("XDG_STATE_HOME", w.Outside)
	w.Exec("unshare", "-rm", "bash", "-c", `mount -t tmpfs -o nr_inodes=60 none "$OUTSIDE" || exit
		guardrun --mode bypass --session long -c 'rm README'
		touch -d '15 days ago' "$OUTSIDE"/guardrun/undo/*/*/manifest
		guardrun --mode bypass --session long -c 'mkdir second'
		for i in {1..60}; do touch "$OUTSIDE/filler$i" 2>/dev/null; done
		guardrun changes >/dev/null
		guardrun undo --session long --dry-run`,
	).Exits(1).Says("expired")
}

func TestABadStoreStopsNoCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("rm README").OK()
	id := w.LastChange().ID
	log := w.EntryDir(id) + "/manifest"
	whole := w.Read(log)
	for _, text := range []string{"", "junk", whole[:len(whole)-30], strings.Replace(whole, "project/README", "project/READ/E", 1)} {
		w.Write(log, text)
		w.Guardrun("changes").Exits(125).Says(id, "damaged", "forget")
		w.Guardrun("undo").Exits(125).Says(id, "damaged")
	}
	for text, complaint := range map[string]string{"3\n": "newer guardrun", "\x00junk": "damaged"} {
		w.Write(w.UndoStore()+"/format", text)
		w.Guarded("echo x > new").OK().Says("not kept for undo", complaint)
		w.Guardrun("changes").Exits(125).Says(complaint)
		w.Guardrun("undo").Exits(125).Says(complaint)
	}
	w.Guardrun("changes", "forget", "--all").OK()
	w.Guarded("rm new").OK().Silent()
	w.Guardrun("undo").OK().Shows("restored new")
}

func TestOnlyATrustedProjectSwitchesUndoOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write(w.Home+"/.config/guardrun/config.toml", "audit = false\n") // an entry needs no trail
	w.Write(".guardrun/config.toml", "[undo]\nenabled = false\n")
	w.Guarded("echo x > one").OK()
	w.Guardrun("trust").OK()
	w.Guarded("echo x > two").OK()
	if entries := w.Changes(); len(entries) != 1 || entries[0].Files[0].Path != "one" {
		t.Errorf("the entries are %+v", entries)
	}
}

package integration

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// An undo that cannot bring everything back must not make things worse, and what
// it says must be so.

func (r result) Omits(texts ...string) result {
	r.w.tb.Helper()
	for _, text := range texts {
		r.want(!strings.Contains(r.Stdout, text), "not on stdout: "+text)
	}
	return r
}

// loseLargeCopies deletes the latest entry's copies of over 50 KiB.
func (w *world) loseLargeCopies() {
	w.tb.Helper()
	w.Exec("find", w.EntryDir(w.LastChange().ID), "-name", "0*", "-size", "+50k", "-delete").OK()
}

func TestUndoKeepsTheNewPackWhenTheOldOneIsLost(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	w.Bare("head -c 100000 /dev/urandom > big; git add big; git commit -qm big; git gc -q; echo x >> README; git commit -qam x").OK()
	// With one more object the new pack differs from the old in name and size.
	w.Guarded("git gc -q").OK()
	w.loseLargeCopies()
	w.Guardrun("undo").Exits(1).Says(".pack")
	w.Bare("git fsck --full --no-progress --no-dangling && git log --format=%s").OK().Prints("x\nbig\nfirst\n")
}

func TestUndoLeavesTheRemainsOfWhatWasNotKept(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ level, line, remains string }{
		{"landlock", "mv big other; echo x > made", "other"},
		{"supervised", `mv big "$TMPDIR"; mv "$TMPDIR/big" other; echo x > made`, "other"},
		{"supervised", "mkdir d; head -c 99 big > d/big.gz; rm big; echo x > made", "d/big.gz"},
	} {
		w := newWorld(t)
		w.Write("big", strings.Repeat("x", 100<<10))
		w.Guarded(c.line, "--level", c.level).OK()
		w.loseLargeCopies()
		w.Guardrun("undo").Exits(1).Says("not restored: big").Shows("Left " + c.remains + " in place").Omits("removed " + c.remains)
		if s := w.sessions()[0]; s.Undone || !s.PartlyUndone || w.Changes()[0].Undone {
			t.Errorf("after %s the session is %+v", c.line, s)
		}
		if !w.Exists(c.remains) || w.Exists("made") {
			t.Errorf("after %s: %q", c.line, w.Tree())
		}
	}
}

func TestUndoRemovesNothingNewAfterAGap(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("mkdir d; echo x > d/f; sed -i s/a/b/ README").OK()
	id := w.LastChange().ID
	whole, err := manifest.Open(w.EntryDir(id))
	w.must(err)
	var rows []manifest.Row
	w.must(whole.Each(func(row manifest.Row) { rows = append(rows, row) }))
	whole.Gap = true // as when the log could not be continued
	w.must(manifest.New(whole.Dir, whole.Header, whole.Totals, slices.Values(rows)).Write())
	w.Own(whole.Dir + "/" + manifest.FileName)
	w.Guardrun("undo").Exits(1).Says("could not be continued").Omits("removed")
	w.Bare("cat d/f README").Prints("x\na project\n")
	w.Guardrun("undo", id).Exits(1).Says("could not be continued")
}

func TestUndoHidesNoEditFromGit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	// Only the index's own time tells git that f may have changed after it was added.
	w.Bare(`git config core.trustctime false; echo aaa > f; touch -d 2020-01-01 f; git add f
		echo bbb > f; touch -d 2020-01-01 f .git/index; echo g > g`).OK()
	w.Guarded("git add g").OK()
	w.Guardrun("undo").OK().Shows("Undid")
	w.Bare("git status -s").Prints("AM f\n?? g\n")
}

func TestUndoOfAFolderAboveARoot(t *testing.T) {
	t.Parallel()
	for _, line := range []string{`rm -r "$TMPDIR/a"`, `mv "$TMPDIR/a" "$TMPDIR/z"; rm -r "$TMPDIR/z"`, `mv "$TMPDIR/a" z; rm z/b/root/f`} {
		w := newWorld(t)
		w.Write(w.Tmp+"/a/b/root/f", "old\n")
		before := w.Tree()
		w.Guarded(w.Write(w.Outside+"/script", "#!/bin/sh\n"+line), "--write", w.Tmp+"/a/b/root").OK()
		for range 2 {
			w.Guardrun("undo").OK().Silent()
			w.Bare(`cat "$TMPDIR/a/b/root/f"`).Prints("old\n")
			w.WantTree(before, "after undoing "+line)
			w.Guardrun("undo", w.LastChange().ID).OK().Silent()
			w.Bare(`ls "$TMPDIR/a/b/root"`).Fails()
		}
	}
}

func TestUndoKeepsARootInsideARebuildableFolder(t *testing.T) {
	t.Parallel()
	const install = "mkdir -p node_modules/pkg; echo new | tee node_modules/x node_modules/pkg/f node_modules/pkg/n"
	for name, c := range map[string]struct{ first, line, root string }{
		"removed":         {"", "rm -r node_modules", "/pkg"},
		"moved out":       {"", "rm node_modules/x; mv node_modules/pkg/f f; rm -r node_modules", "/pkg"},
		"moved off":       {"", `mv node_modules/pkg/f f; mv node_modules "$TMPDIR/off"`, "/pkg"},
		"installed":       {"rm -r node_modules", install, "/pkg"},
		"installed again": {"", "rm -r node_modules; " + install, "/pkg"},
		"moved aside":     {"", "mv node_modules old; " + install, "/pkg"},
		"itself a root":   {"", "rm -r node_modules; " + install, ""},
	} {
		t.Run(name, func(t *testing.T) {
			const list = `cd "$OUTSIDE"; ls -R; grep -r --exclude-dir=.git . | sort`
			w := supervisedWorld(t)
			w.Bare(`set -e; cd "$OUTSIDE"; git init -q; echo node_modules > .gitignore; mkdir -p node_modules/pkg
				echo old | tee node_modules/x node_modules/pkg/f node_modules/pkg/g; ` + c.first).OK()
			before := w.Bare(list).OK().Stdout
			w.Guarded(w.unseen(`set -e; cd "$OUTSIDE"; `+c.line), "--write", w.Outside, "--write", w.Outside+"/node_modules"+c.root).OK()
			w.Guardrun("undo").OK().Shows("Undid").Silent().Omits("rebuildable")
			w.Bare(list).Prints(before)
		})
	}
}

// interleave runs first and last as one guarded command, and other unguarded between them.
func (w *world) interleave(first, other, last string) {
	cmd := w.GuardedCommand(w.unseen("set -e; " + first + `; : > "$TMPDIR/ready"; ` + until(`[ -e "$TMPDIR/go" ]`) + `; ` + last))
	w.must(cmd.Start())
	w.tb.Cleanup(func() { _ = cmd.Process.Kill() })
	w.Await("the first change", func() bool { return w.Exists(w.Tmp + "/ready") })
	time.Sleep(200 * time.Millisecond) // a change within 50 ms of the command's may count as the command's
	w.Bare("set -e; " + other + `; : > "$TMPDIR/go"`).OK()
	w.must(cmd.Wait())
}

func TestUndoOfAPathThatAnotherProcessGaveAnotherType(t *testing.T) {
	t.Parallel()
	const socket, folder = `python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("s")'`, "mkdir s; echo theirs > s/d"
	for name, c := range map[string]struct{ was, first, other, last, notKept string }{
		"socket to file":             {socket, "chmod 700 s", "echo theirs > s", "true", "a socket"},
		"socket to folder":           {socket, "chmod 700 s", folder, "rm -r s", "a socket"},
		"file to symlink":            {"echo old > s", "echo more >> s", "ln -s nowhere s", "true", ""},
		"file to folder, emptied":    {"echo old > s", "echo more >> s", folder, "rm s/d", "s/d"},
		"file to folder, written in": {"echo old > s", "echo more >> s", folder, "echo new > s/d", ""},
		"file to folder of a link":   {"echo old > s", "echo more >> s", "mkdir s; ln -s nowhere s/d", "rm s/d", "s/d"},
		"file to folder, added to":   {"echo old > s", "echo more >> s", "mkdir s", "echo new > s/n; echo more >> s/n; rm s/n", ""},
		"file to folder, moved from": {"echo old > s", "echo more >> s", folder, "mv s/d f; rmdir s", "s/d"},
		"folder to file":             {"mkdir s; echo old > s/d", "rm s/d", "echo theirs > s", "rm s", "s/d"},
		"folder to symlink":          {"mkdir s", "chmod 700 s", "ln -s nowhere s", "true", ""},
	} {
		t.Run(name, func(t *testing.T) {
			const list = `find . -name .git -prune -o -type s -o -printf '%p %y %m\n' | sort; grep -rI --exclude-dir=.git . | sort`
			w := supervisedWorld(t)
			before := w.Bare(c.was + "; " + list).OK().Stdout
			w.interleave("rm README; "+c.first, "rm -r s; "+c.other, c.last)
			after := w.Tree()
			w.Guardrun("undo").Exits(1).Says("conflict: s")
			w.WantTree(after, "after the conflict")
			if undo := w.Guardrun("undo", "--force"); c.notKept == "" {
				undo.OK().Silent()
				w.Bare(list).Prints(before)
			} else {
				undo.Exits(1).Says(c.notKept).Shows("restored README")
			}
			w.Guardrun("undo", w.LastChange().ID).OK().Silent()
			w.WantTree(after, "after the redo")
		})
	}
}

func TestUndoSaysOnlyWhatItDid(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare("mkdir src many; echo old | tee src/a src/b; for i in $(seq 2500); do echo x > many/$i; done; sleep 0.05").OK()

	w.Guarded("mv src lib; rm lib/b").OK()
	w.Guardrun("undo", w.LastChange().ID, "README").OK().Prints("Nothing to undo.\n")
	w.Guardrun("undo", "src/b").OK().Shows("restored src/b", "moved back lib to src")
	w.Bare("cat src/a src/b").Prints("old\nold\n")

	w.Guarded("mkdir -p d/e d/f").OK()
	w.Write("d/e/mine", "")
	// An entry that is too long to be looked through at its end, and changes nothing.
	w.Guarded("for f in many/*; do : >> $f; done").OK()
	w.Guardrun("undo").OK().Shows("removed d/f", "Left d in place").Omits("removed d/e")

	w.Guarded("echo new > src/a; chmod 600 src/a").OK()
	w.must(os.Remove(entry.CopyPath(w.EntryDir(w.LastChange().ID), 1)))
	w.Guardrun("undo").Exits(1).Omits("restored src/a")
}

func TestUndoPointsToTheProjectAround(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	w.Dir = w.Project + "/sub"
	w.Write(w.Dir+"/f", "old")
	w.Guarded("git init -q; rm f").OK()
	for _, command := range []string{"undo", "diff", "changes"} {
		w.Guardrun(command).OK().Says("ran in " + w.Project + ", run it there")
	}
}

func TestAnUnreadableStoreIsNoEmptyOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("rm README").OK()
	dir := w.EntryDir(w.LastChange().ID)
	w.must(os.Chmod(dir[:strings.LastIndexByte(dir, '/')], 0))
	for _, command := range []string{"undo", "diff", "changes"} {
		w.Guardrun(command).Exits(125).Says("undo store")
	}
}

func TestDiffSetsAsideWhatGitCannotApply(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	w.Bare(`echo old | tee "$OUTSIDE/edited" "$OUTSIDE/in" out`).OK()
	w.Guarded(`echo new | tee README "$OUTSIDE/edited"; mv out "$OUTSIDE"; mv "$OUTSIDE/in" .; git worktree add -q --no-checkout tree`, "--write", w.Outside).OK()
	patch := w.Write(w.Tmp+"/patch", w.Guardrun("diff").OK().Shows("# -old\n# +new\n").Stdout)
	w.Guardrun("undo").OK()
	w.Exec("git", "apply", patch).OK()
	w.Bare("cat README in; ls").Prints("new\nold\nREADME\nin\n")
}

func TestUndoWithoutForceTakesNobodysFile(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ first, second, mine string }{
		{"rm f", "mkdir -p f/in", "f/in/mine"},                  // the folder stays, where f has to go
		{"rm f; mkdir f", "mv f moved", "moved/mine"},           // it will be back at f when its turn comes
		{"rm -r d; echo x > d", "echo x > other", "d/in/other"}, // a folder again, but not as it was
	} {
		w := newWorld(t)
		w.Bare("echo old > f; mkdir -p d/in; echo old > d/in/other").OK()
		w.Guarded(c.first, "--session", "s").OK()
		w.Guarded(c.second, "--session", "s").OK()
		w.Bare("test -d d || rm d").OK()
		w.Write(c.mine, "mine")
		theirs := w.Tree()
		w.Guardrun("undo", "--session", "s").Exits(1).Says("conflict")
		w.WantTree(theirs, "after "+c.first+"; "+c.second)
	}
}

func TestDiffOfMoves(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	w.Bare(`mkdir src; for f in a b src/x src/y; do printf '%s\r\n%s' $f $f > $f; done`).OK()
	w.Guarded("mv a b; mv src lib", "--session", "s").OK()
	first := w.LastChange().ID
	w.Guarded("rm lib/x; mv lib pkg", "--session", "s").OK()
	after := w.Tree()
	patch := w.Write(w.Tmp+"/patch", w.Guardrun("diff", "--session", "s").OK().Stdout)
	w.Guardrun("undo", "--session", "s").OK()
	w.Guardrun("diff", first).OK().Shows("rename to lib/x", "rename to lib/y")
	w.Exec("git", "apply", patch).OK()
	w.WantTree(after, "after git apply")
}

func TestDiffOfAFolderThatChangedAfterItsMove(t *testing.T) {
	t.Parallel()
	const move, remark = "mv src lib", "# src was moved to lib, "
	for name, c := range map[string]struct {
		agent, person string
		shows, omits  []string
	}{
		"untouched":     {move, "true", []string{"lib/x", "lib/in/y"}, []string{"#"}},
		"own changes":   {move + "; rm lib/x; touch lib/in/z", "true", []string{"src/x", "lib/in/y", "lib/in/z"}, []string{"#"}},
		"edited":        {move, "echo more >> lib/x", []string{"lib/x", "lib/in/y"}, []string{"#"}},
		"new files":     {move, "mkdir lib/mine; touch lib/mine/f lib/in/mine", []string{remark, "lib/x", "lib/in/y"}, []string{"mine"}},
		"moved in":      {move, "mv old lib/mine", []string{remark, "lib/x"}, []string{"mine"}},
		"renamed in it": {move, "mv lib/x lib/mine", []string{remark, "lib/in/y"}, []string{"mine"}},
		"deleted in it": {move, "rm lib/x", []string{remark, "lib/in/y"}, nil},
		"moved on":      {move, "mv lib pkg", []string{remark}, []string{"pkg"}},
		"replaced":      {move, "mv lib pkg; mv old lib", []string{remark}, []string{"mine"}},
		"made again":    {"rm -r src", "mkdir src; touch src/mine", []string{"src/x"}, []string{"mine", "#"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := supervisedWorld(t)
			w.Bare("mkdir -p src/in old; echo x | tee src/x src/in/y old/mine").OK()
			w.Guarded(c.agent).OK()
			w.Bare("set -e; sleep 0.03; " + c.person).OK() // the file clock is coarse
			w.Guardrun("diff", "--stat", w.LastChange().ID).OK().Shows(c.shows...).Omits(c.omits...)
			w.Guardrun("diff", w.LastChange().ID, "README").OK().Prints("")
		})
	}
}

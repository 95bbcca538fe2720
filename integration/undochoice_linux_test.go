package integration

import (
	"strings"
	"testing"
)

// These are about which work an undo or a diff takes.

func TestUndoAsksBeforeItLeavesTheLatestSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("touch yesterday", "--session", "old").OK()
	w.Guarded("touch today", "--session", "new").OK()
	if status := guardrunOnTerminal(w, "undo").Wait().ExitStatus(); status != 0 || w.Exists("today") {
		t.Fatalf("the latest session's entry: status %d", status)
	}
	for status, keys := range []string{1: "\n", 0: "y\n"} {
		w.Guarded("touch again", "--session", "new").OK()
		w.Guardrun("undo").OK()
		terminal := guardrunOnTerminal(w, "undo")
		terminal.Expect("session old", "touch yesterday", "[y/N]")
		terminal.Type(keys)
		if got := terminal.Wait().ExitStatus(); got != status || w.Exists("yesterday") != (status == 1) {
			t.Errorf("after %q: status %d", keys, got)
		}
		w.Guarded("touch yesterday", "--session", "old").OK()
	}
}

func TestAMistypedPathIsNeverNothingToUndo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("rm README", "--session", "s").OK()
	for _, args := range [][]string{{"undo", "READEM"}, {"undo", "README", "READEM"}, {"undo", "--session", "s", "READEM"}, {"diff", "READEM"}} {
		w.Guardrun(args...).Exits(125).Says("READEM").Prints("")
	}
	w.Guardrun("undo", "README").OK().Shows("restored README")
}

func TestAConflictInOneProjectStopsTheSessionsUndoInAll(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("echo agent > README", "--session", "s").OK()
	w.Dir = w.Outside
	w.Guarded("echo agent > made", "--session", "s", "--project", w.Outside).OK()
	w.Dir = w.Home
	for _, edited := range []string{w.Project + "/README", w.Outside + "/made"} {
		w.Write(edited, "person\n")
		w.Guardrun("undo", "--session", "s").Exits(1).Says("conflict")
		w.Write(edited, "agent\n")
		w.Bare(`cat "$PROJECT/README" "$OUTSIDE/made"`).Prints("agent\nagent\n")
	}
	w.Guardrun("undo", "--session", "s").OK().Shows("restored README", "removed made")
	w.Guardrun("undo", "--session", "s").OK().Shows("Nothing to undo")
}

func TestDiffOutlastsWhatHappensToTheFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("echo agent >> README; echo new > made").OK()
	id := w.LastChange().ID
	want := w.Guardrun("diff").OK().Shows("+agent\n", "+new\n").Stdout
	w.Guardrun("undo").OK()
	w.Guardrun("diff", id).OK().Prints(want)
	w.Guardrun("undo", w.LastChange().ID).OK()
	w.Bare("echo person > README; rm made").OK()
	w.Guardrun("diff", id).OK().Prints(want)
}

func TestALaterMoveOfTheFolderIsAConflict(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("src/a", "old\n")
	w.Guarded("echo new > src/a", "--session", "s").OK()
	edit := w.LastChange().ID
	w.Guarded("mv src lib", "--session", "s").OK()
	w.Guardrun("undo", edit).Exits(1).Says("src/a", w.LastChange().ID+" has moved src to lib", "--since "+edit)
	w.Guardrun("undo", edit, "--force").OK()
	w.Bare("cat lib/a").Prints("old\n")
	w.Guardrun("undo", "--session", "s").OK()
	w.Bare("cat src/a; ls").Prints("old\nREADME\nsrc\n")
}

func TestAPersonsFileComesBackInAFolderThatTheSessionMadeAndDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("mkdir -m 700 out; echo x > out/made", "--session", "s").OK()
	w.Write("out/mine", "mine\n")
	w.Guarded("rm -r out", "--session", "s").OK()
	w.Guardrun("undo", "--session", "s").OK().Silent()
	w.Bare("cat out/*; stat -c %a out").Prints("mine\n700\n")
}

func TestADryRunNeverPassesForAnID(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("rm README", "--session", "s").OK()
	w.Guardrun("--mode", "plan", "--session", "s", "-c", "guardrun undo --since --dry-run --since "+w.LastChange().ID).Exits(125).Says("needs an ID")
	w.Bare("ls").Prints("")
}

func TestUndoSaysThatItMerged(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare("seq 9 > f").OK()
	w.Guarded("sed -i 2d f").OK()
	w.Bare("sed -i /8/d f").OK()
	w.Guardrun("undo").OK().Shows("restored f", "Other edits of f stay")
	w.Bare("xargs < f").Prints("1 2 3 4 5 6 7 9\n")
}

func TestUndoOfASessionAfterAForcedOneBroughtAFileBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("echo one >> README", "--session", "s").OK()
	w.Guarded("echo two >> README", "--session", "s").OK()
	w.Bare("rm README").OK()
	w.Guardrun("undo", "--force").OK()
	w.Guardrun("undo", "--session", "s").OK()
	w.Bare("cat README").Prints("a project\n")
}

func TestUndoFollowsAPersonsMoveBetweenTwoEdits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded("echo one >> README", "--session", "s").OK()
	w.Bare("mv README moved").OK()
	w.Guarded("sed -i s/one/two/ moved", "--session", "s").OK()
	w.Guardrun("undo", "--session", "s").OK()
	w.Bare("ls; cat moved").Prints("moved\na project\n")
}

func TestRedoOfAnUndoAfterTheRestWasUndone(t *testing.T) {
	for _, part := range [][]string{{}, {"a"}} {
		t.Run(strings.Join(part, ""), func(t *testing.T) {
			w := sessionWorld(t, "seq 9 > a")
			before := w.Files()
			first := w.Agent("s", "sed -i 1s/1/one/ a; echo x > b")
			w.Guardrun(append([]string{"undo", first}, part...)...).OK()
			undo := w.LastChange().ID
			w.Agent("s", "sed -i 9s/9/nine/ a")
			w.Guardrun("undo", "--session", "s").OK()
			w.Guardrun("undo", undo).OK().Omits("already")
			w.Bare("grep '[a-z]' a; sed -i 5s/5/person/ a").Prints("one\n")
			w.Guardrun("undo").OK().Shows("Undid " + first)
			w.Bare("sed -i s/person/5/ a").OK()
			w.WantFiles(before, "after the last undo")
		})
	}
}

func TestTheLaunchSummaryLeavesOutAPathThatWasUndone(t *testing.T) {
	w := sessionWorld(t, "true")
	w.Agent("s", "echo x | tee README made")
	w.Guardrun("undo", "README").OK()
	w.Guardrun("--session", "s", "launch", "--", "true").OK().Says("1 created: made\n")
}

func TestUndoOfASessionThatDeletedItsWorktree(t *testing.T) {
	for _, setup := range []string{"git worktree add -q tree; echo mine > tree/mine", "mkdir tree; git -C tree init -q; echo mine > tree/mine"} {
		t.Run(setup, func(t *testing.T) {
			w := sessionWorld(t, setup)
			before := w.Files()
			w.Dir = w.Project + "/tree"
			w.Guarded("echo agent > mine", "--session", "s").OK()
			w.Dir = w.Project
			w.Guarded("git worktree remove --force tree || "+w.unseen("rm -rf tree"), "--session", "s", "--workspace-mode", "full-access").OK()
			w.Dir = w.Home
			for range 2 {
				w.Guardrun("undo", "--session", "s").OK().Silent()
				w.WantFiles(before, "after the undo")
			}
		})
	}
}

func TestUndoOfASessionThatDeletedOneOfItsProjects(t *testing.T) {
	w := supervisedWorld(t)
	project := w.Outside + "/project"
	w.Write(project+"/f", "old\n")
	w.Dir = project
	w.Guarded("echo new > f", "--session", "s").OK()
	w.Dir = w.Project
	w.Guarded(w.unseen(`rm -r "$OUTSIDE/project"`), "--session", "s", "--write", w.Outside).OK()
	w.Dir = w.Home
	for range 2 {
		w.Guardrun("undo", "--session", "s").OK().Silent()
		w.Bare(`cat "$OUTSIDE/project/f"`).Prints("old\n")
	}
}

func TestUndoOfANewFileThatAPersonHasMovedOrDeleted(t *testing.T) {
	w := sessionWorld(t, "mkdir d")
	w.Agent("s", "echo junk | tee d/a gone other")
	w.Bare("mv d e; echo more >> e/a; rm gone").OK()
	w.Guardrun("undo").Exits(1).Says("d/a: it has been moved to e/a").Prints("")
	w.Guardrun("undo", "--skip-conflicts").Exits(1).Shows("removed other").Omits("removed d/a", "removed gone")
	w.Bare("rm e/a").OK()
	w.Guardrun("undo").OK().Omits("removed")
}

func TestUndoOfANewFolderThatAPersonHasMoved(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"mkdir new", "git init -q new", "mkdir -p new/d; echo x | tee new/f new/d/f"} {
		w := newWorld(t)
		before := w.Tree()
		w.Guarded("echo agent > README; " + line).OK()
		w.Bare("mv new mine").OK()
		r := w.Guardrun("undo").Exits(1).Says("new: it has been moved to mine since")
		r.want(strings.Count(r.Stderr, "conflict:") == 1, "one conflict")
		w.Bare(`mv mine "$OUTSIDE"`).OK()
		w.Guardrun("undo").OK().Shows("Gone already: new. ").Omits("removed")
		w.WantTree(before, "after undoing "+line)
		w.Bare(`test -d "$OUTSIDE/mine"`).OK()
	}
}

func TestWorkThatNeededNoStepStaysUndone(t *testing.T) {
	w := sessionWorld(t, "echo old > c; git add c; git commit -qm c")
	ids := []string{w.Agent("s", "echo x > new"), w.Agent("s", "git mv c d && git commit -qm d"), w.Agent("s", "rm d")}
	w.Guardrun("undo", "--since", ids[0]).OK()
	undo := w.LastChange().ID
	for range 2 {
		tree := w.Tree()
		for _, id := range ids[1:] {
			w.Guardrun("undo", id).OK().Shows("Nothing to undo")
			w.WantTree(tree, "after undoing "+id+" again")
		}
		w.Guardrun("undo", undo, "new").OK()
	}
	w.Guardrun("diff", "--session", "s").OK().Shows("+x").Omits(".git", "old")

	w.Guardrun("undo", undo).OK()
	w.Guardrun("undo", ids[2]).OK()
	w.Bare("cat d").Prints("old\n")
}

func TestRedoOfASessionThatMadeAWorktree(t *testing.T) {
	w := sessionWorld(t, "true")
	w.Agent("s", "git worktree add -q ../tree")
	w.Dir = w.Project + "/../tree"
	w.Agent("s", "echo agent > README")
	w.Dir = w.Home
	w.Guardrun("undo", "--session", "s").OK().Shows("In " + w.Project + ":")
	w.Dir = w.Project
	w.Guardrun("undo", w.LastChange().ID).OK()
	w.Bare("cat ../tree/README").Prints("agent\n")
}

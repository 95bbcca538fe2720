package integration

import "testing"

func TestUndoInARepositoryThatAPersonHasTakenAway(t *testing.T) {
	t.Parallel()
	const bare = "git clone -q --bare . .bare"
	for name, c := range map[string]struct{ setup, dir, agent, left string }{
		"moved":        {"true", ".git", "git branch new", "true"},
		"symlink":      {"true", ".git", "git branch new", `ln -s "$OUTSIDE/away" .git`},
		"pointer":      {"true", ".git", "git branch new", `echo "gitdir: $OUTSIDE/away" > .git`},
		"switch":       {"true", ".git", "git switch -qc new", `ln -s "$OUTSIDE/away" .git`},
		"another name": {bare, ".bare", "git -C .bare branch new", "true"},
	} {
		t.Run(name, func(t *testing.T) {
			w := sessionWorld(t, c.setup)
			w.Agent("s", "echo x > made; "+c.agent)
			w.Bare("mv " + c.dir + ` "$OUTSIDE/away" && ` + c.left).OK()
			before := w.Tree()
			w.Guardrun("undo").Exits(1).Says("conflict: "+c.dir+": ", "nothing was undone")
			w.WantTree(before, "after the conflict")
			w.Guardrun("undo", "--force", "--dry-run").Exits(1).Says("not taken back: " + c.dir + ": ")
			w.Guardrun("undo", "--skip-conflicts").Exits(1).Says("skipped: " + c.dir + ": ").Shows("removed made")

			w.Bare("rm -f " + c.dir + ` && mv "$OUTSIDE/away" ` + c.dir).OK()
			w.Guardrun("undo").OK().Shows("new deleted")
			w.Bare("git --git-dir " + c.dir + " branch").Prints("* main\n")

			w.Bare("mv " + c.dir + ` "$OUTSIDE/away"`).OK()
			w.Guardrun("undo", "--session", "s").OK().Silent()
			if w.Exists(c.dir) {
				t.Fatal("the undo made " + c.dir)
			}
		})
	}
}

func TestUndoLeavesAWorktreeInWhichAPersonHasStaged(t *testing.T) {
	t.Parallel()
	const add = "git worktree add -q tree"
	for _, format := range []string{"files", "reftable"} {
		for name, lines := range map[string][]string{
			"branch":   {add},
			"detached": {add + " --detach"},
			"no index": {add + " --no-checkout"},
			"commit":   {add, "cd tree; echo agent > f; git add f; git commit -qm agent"},
		} {
			t.Run(format+"/"+name, func(t *testing.T) {
				t.Parallel()
				w := gitWorld(t, format)
				w.Guardrun("trust").OK()
				for _, line := range lines {
					w.Agent("s", line)
				}
				w.Bare("cd tree && echo person > mine && git add mine && rm mine").OK()
				w.Guardrun("undo", "--session", "s", "--force").Exits(1).Says("worktree tree", "staged")
				w.Bare("git worktree prune; git gc -q --prune=now; cd tree; git show :mine; git log --format=%s").Prints("person\nfirst\n")
				w.wantSoundRepository()
			})
		}
	}
}

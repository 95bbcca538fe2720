package integration

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// gitState prints all that a repository means, however it is stored.
const gitState = `git for-each-ref --format='%(refname) %(objectname) %(symref)'; git symbolic-ref -q HEAD; git rev-parse HEAD
	git reflog --all --format='%gD %H %gs' | sort; git ls-files --stage; git status; git worktree list; ls .git/worktrees/*`

const branchesAndStashes = `set -e; echo one | tee f g >/dev/null; git add -A; git commit -qm second
	git switch -qc side; echo side > f; git commit -qam side; git switch -q main; git tag -am old old
	for n in 1 2; do echo stashed $n > g; git stash push -qm "stash $n"; done
	commit() { echo "$2" > $1; git add $1; git commit -qm "$2"; }`

// A gitCase is an agent's line, what a person does afterwards, and how the undo ends.
type gitCase struct {
	setup, agent, person string
	status               int
	says                 string // on stdout, or after a failure on stderr
	check, prints        string // without a check, all must be as it was before the agent's line
}

const (
	agentCommits  = "echo agent > f; git commit -qam agent"
	agentBranches = "git switch -qc new; " + agentCommits
	personCommits = "echo person > g; git commit -qm person g"
	subjects      = "git log --format=%s | xargs; git status -s; "
	stashes       = "git stash list --format=%s; git rev-parse -q --verify stash@{0} | grep -cx $(git rev-parse stash)"
	gc            = "git pack-refs --all; git repack -adkq; "
)

var gitCases = map[string]gitCase{
	"commit":                   {agent: agentCommits, says: "main moved from"},
	"commit, status":           {agent: agentCommits, person: "touch f g; git status"},
	"commit, gc":               {agent: agentCommits, person: "git gc -q"},
	"commit on packed, gc":     {setup: gc, agent: agentCommits, person: gc},
	"moved packed tag, gc":     {setup: gc, agent: "git tag -f old side", person: gc},
	"new tag, gc":              {agent: "git tag v1; git branch new/branch", person: gc, says: "tag v1 deleted"},
	"deleted branch, gc":       {agent: "git branch -D side; git tag -d old", person: gc, says: "side created"},
	"deleted packed branch":    {setup: gc, agent: "git branch -D side; git tag -d old", person: "git status"},
	"renamed branch, gc":       {agent: "git branch -m main main/old", person: gc},
	"repack, prune-packed":     {agent: "git repack -q", person: "git prune-packed"},
	"gc":                       {agent: "git reflog expire --expire=now --all; git gc -q --prune=now"},
	"switch, gc":               {agent: "git switch -qc new; " + agentCommits, person: gc, says: "HEAD switched from new to main"},
	"conflicted merge, status": {setup: "commit f main", agent: "git merge side; true", person: "git status"},
	"stopped rebase, gc":       {setup: "commit f main", agent: "git rebase side; true", person: gc},
	"aborted rebase":           {setup: "commit f main; git rebase side || true", agent: "git rebase --abort", person: gc},
	"worktree":                 {agent: "git worktree add -q tree; cd tree; " + agentCommits, person: gc},
	"worktree, status":         {agent: "git worktree add -q tree", person: "cd tree; git read-tree HEAD; git status"},
	"removed worktree":         {setup: "git worktree add -q tree", agent: "git worktree remove tree; git branch -D tree", person: gc},
	"stash clear, gc":          {agent: "git stash clear", person: gc},

	"commit, commit": {
		agent: agentCommits, person: personCommits, status: 1, says: "(agent) remains",
		check: subjects + "cat f; git reflog -2 --format=%gs main", prints: "person agent second first\n M f\none\ncommit: person\ncommit: agent\n",
	},
	"commit, add": {
		agent: agentCommits, person: "echo person > g; git add g",
		check: subjects + "git show :g", prints: "second first\nM  g\nperson\n",
	},
	"commit, branch": {
		agent: agentCommits, person: "git branch rescued",
		check: subjects + "git show rescued:f", prints: "second first\nagent\n",
	},
	"commit, switch": {
		agent: agentCommits, person: "git switch -qc mine", status: 1, says: "the index",
		check: subjects + "git log -1 --format=%s main", prints: "agent second first\n M f\nsecond\n",
	},
	"new branch, commit": {
		agent: "git switch -qc new; " + agentCommits, person: personCommits, status: 1, says: "new",
		check: subjects + "git branch --show-current", prints: "person agent second first\n M f\nnew\n",
	},
	"new branch, fast-forward": {
		agent: agentBranches, person: "git switch -q main; git merge -q new", status: 1, says: "(agent) remains",
		check: subjects + "git branch", prints: "agent second first\n M f\n* main\n  side\n",
	},
	"new branch, fast-forward, deleted, gc": {
		agent: agentBranches, person: "git switch -q main; git merge -q new; git branch -d new; " + gc, status: 1, says: "(agent) remains",
		check: subjects, prints: "agent second first\n M f\n",
	},
	"new branch, merge, commit": {
		agent: agentBranches, person: "git switch -q main; git merge -q --no-ff new; " + personCommits, status: 1, says: "(agent) remains",
		check: "git status -s", prints: " M f\n",
	},
	"new branch, squash": {
		agent: agentBranches, person: "git switch -q main; git merge -q --squash new; git commit -qm person", status: 1, says: "the index",
		check: subjects, prints: "person second first\n M f\n",
	},
	"new branch and back, fast-forward": {
		agent: agentBranches + "; git switch -q main", person: "git merge -q new", status: 1, says: "(agent) remains",
		check: subjects, prints: "agent second first\n",
	},
	"new branch and back, revert, fast-forward": {
		agent: "git switch -qc new; git revert --no-edit HEAD; git switch -q main", person: "git merge -q new", status: 1, says: "remains",
		check: "git log --format=%s | wc -l; git status -s", prints: "3\n",
	},
	"commit moved to a new branch": {agent: agentCommits + "; git switch -qc new; git branch -f main HEAD~1"},
	"commit moved to a new branch by a reset": {
		agent: agentCommits + "; git switch -qc new; git switch -q main; git reset -q --hard HEAD~1; git switch -q new",
	},
	"new branch, old one moved": {
		agent: agentBranches, person: "git branch -f main side", status: 1, says: "(agent) remains",
		check: subjects + "git branch --show-current", prints: "agent second first\n M f\nnew\n",
	},
	"new branch, commit on the old one": {
		agent: agentBranches, person: "git switch -q main; " + personCommits, says: "new deleted",
		check: subjects, prints: "person second first\n",
	},
	"new branch, switch back": {
		agent: "git switch -qc new; echo agent > f; git add f", person: "git switch -q main",
		check: subjects, prints: "second first\n",
	},
	"renamed branch, commit elsewhere": {
		agent: "git branch -m side other", person: "git merge -q other", says: "side created",
		check: subjects, prints: "side second first\n",
	},
	"new branch, checked out": {
		agent: "git branch new", person: "git switch -q new", status: 1, says: "checked out",
		check: subjects, prints: "second first\n",
	},
	"add, commit": {
		setup: "echo edited > f", agent: "git add f", person: "git commit -qm person", status: 1, says: "the index",
		check: subjects, prints: "person second first\n",
	},
	"other branch, commit": {
		agent: "git branch -f side main", person: personCommits,
		check: subjects + "git log -1 --format=%s side", prints: "person second first\nside\n",
	},
	"gc, commit": {
		agent: "git gc -q", person: personCommits,
		check: subjects + "git branch", prints: "person second first\n* main\n  side\n",
	},
	"packed but still loose": {
		setup: gc + "commit f third", agent: "git pack-refs --all --no-prune", person: "git tag mine; " + gc,
		check: subjects, prints: "third second first\n",
	},
	"expired reflog, commit": {
		agent: "git reflog expire --expire=now main", person: personCommits,
		check: "git reflog --format=%gs main", prints: "commit: person\ncommit: second\ncommit (initial): first\n",
	},
	"tag, moved": {
		agent: "git tag v1", person: "git tag -f v1 side", status: 1, says: "tag v1",
		check: "git log -1 --format=%s v1", prints: "side\n",
	},
	"deleted branch, name taken": {
		agent: "git branch -D side", person: "git branch side/mine", status: 1, says: "in its way",
		check: "git branch", prints: "* main\n  side/mine\n",
	},
	"deleted branch, pruned": {
		agent: "git branch -D side", person: "git reflog expire --expire=now HEAD; git gc -q --prune=now", status: 1, says: "pruned",
		check: "git branch", prints: "* main\n",
	},
	"unstaged, pruned": {
		setup: "echo staged > f; git add f; echo edited > f", agent: "git reset -q", person: "git prune", status: 1, says: "pruned",
		check: "git status -s", prints: " M f\n",
	},
	"dropped stash, stash": {
		agent: "git stash drop -q", person: "echo person > g; git stash push -qm mine; " + gc,
		check: stashes, prints: "On main: mine\nOn main: stash 2\nOn main: stash 1\n1\n",
	},
	"cleared stash, stash": {
		agent: "git stash clear", person: "echo person > g; git stash push -qm mine",
		check: stashes, prints: "On main: mine\nOn main: stash 2\nOn main: stash 1\n1\n",
	},
	"stash, stash": {
		setup: "echo edited > f", agent: "git stash push -qm agent", person: "echo person > g; git stash push -qm mine",
		check: "cat f; " + stashes, prints: "edited\nOn main: mine\nOn main: stash 2\nOn main: stash 1\n1\n",
	},
	"config, config": {
		agent: "git config pull.rebase true", person: "git config core.abbrev 9",
		check: "git config pull.rebase; git config core.abbrev", prints: "9\n",
	},
	"deleted repository without a commit": {
		setup: "git init -q new", agent: "find new -delete", person: "git status", check: "git -C new rev-parse --git-dir", prints: ".git\n",
	},
	"init, status": {
		agent: "git init -q new; cd new; echo x > f; git add f; git commit -qm agent", person: "cd new; touch f; git status; git gc -q",
		check: "ls", prints: "README\nf\ng\n",
	},
	"init, commit": {
		agent: "git init -q new", person: "cd new; echo x > f; git add f; git commit -qm person", status: 1, says: "the repository",
		check: "cd new; " + subjects + "git config core.bare", prints: "person\nfalse\n",
	},
	"bare by another name": {
		setup: "git clone -q --bare . .bare; echo .bare >> .git/info/exclude", agent: "git -C .bare branch -f side main; git -C .bare repack -q",
		person: "cd .bare; git prune-packed; git pack-refs --all",
		check:  "cd .bare; git fsck --no-dangling && git log -1 --format=%s side", prints: "side\n",
	},
}

// gitWorld has a repository that keeps its refs in files or in reftables.
func gitWorld(t *testing.T, format string) *world {
	w := newWorld(t)
	w.Need("git")
	if format != "files" {
		if !w.Exists(extraTools + "/git") {
			unavailable(t, "a git with reftables")
		}
		w.Setenv("PATH", extraTools+":"+w.Getenv("PATH"))
		w.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
		w.Setenv("GIT_DEFAULT_HASH", "sha256")
		w.Bare(`mv .git "$OUTSIDE/old"; git init -qb main; git add README; git commit -qm first; test -d .git/reftable`).OK()
	}
	return w
}

func (w *world) wantSoundRepository() {
	w.tb.Helper()
	w.Bare("git fsck --full --no-dangling --no-progress").OK().Silent().Prints("")
}

func TestUndoOfGitAmongPeople(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"files", "reftable"} {
		for _, name := range slices.Sorted(maps.Keys(gitCases)) {
			t.Run(format+"/"+name, func(t *testing.T) {
				t.Parallel()
				c, w := gitCases[name], gitWorld(t, format)
				w.Bare(branchesAndStashes + "\n" + c.setup).OK()
				before := w.Bare(gitState).Stdout
				w.Guardrun("trust").OK()
				w.Agent("s", c.agent)
				w.Bare("set -e; " + c.person).OK()
				after := w.Bare(gitState).Stdout

				// Where a ref stays, no force changes that.
				undo := []string{"undo", "--force"}[:1+c.status]
				for _, args := range [][]string{append(slices.Clone(undo), "--dry-run"), undo} {
					w.Bare(gitState).Prints(after)
					r := w.Guardrun(args...).Exits(c.status)
					r.want(strings.Contains([]string{r.Stdout, r.Stderr}[c.status], c.says), "the words: "+c.says)
				}
				if e := w.Changes()[0]; e.Undone != (c.status == 0) || e.PartlyUndone == e.Undone {
					t.Errorf("after status %d, undone is %t, and partly undone %t", c.status, e.Undone, e.PartlyUndone)
				}
				if w.wantSoundRepository(); c.check == "" {
					w.Bare(gitState).Prints(before)
				} else {
					w.Bare(c.check).Prints(c.prints)
				}
				if last := w.LastChange(); len(last.Undoes) > 0 {
					w.Guardrun("undo", last.ID).OK()
					w.wantSoundRepository()
				}
				w.Bare(gitState).Prints(after)
			})
		}
	}
}

func TestUndoLeavesTheBranchOfARebaseInProgress(t *testing.T) {
	w := sessionWorld(t, branchesAndStashes)
	w.Agent("s", "git commit -q --allow-empty -m agent")
	w.Bare("GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -i --keep-empty side").OK()
	w.Guardrun("undo").Exits(1).Says("main", "checked out")
	w.Bare("git rebase --continue && git branch --show-current").OK().Prints("main\n")
}

func TestUndoOfASessionWhoseBranchWasMerged(t *testing.T) {
	const branch, stage, commit = "git switch -qc new", "echo agent > f; git add f", "git commit -qm agent"
	for _, lines := range [][]string{{branch, stage, commit}, {stage, branch + "; " + commit}, {branch + "; " + stage, commit}} {
		t.Run(strings.Join(lines, ", "), func(t *testing.T) {
			w := sessionWorld(t, branchesAndStashes)
			for _, line := range lines {
				w.Agent("s", line)
			}
			w.Bare("git switch -q main; git merge -q new").OK()
			for range 2 {
				w.Guardrun("undo", "--session", "s").Exits(1).Says("main", "(agent) remains")
				w.Bare(subjects + "git branch").Prints("agent second first\n M f\n* main\n  side\n")
			}
		})
	}
}

func TestAnEntryWhoseCommitRemainsIsPartlyUndone(t *testing.T) {
	w := sessionWorld(t, branchesAndStashes)
	w.Agent("earlier", "echo x > other")
	commit, tag := w.Agent("s", agentCommits), w.Agent("s", "git tag v1")
	w.Bare(personCommits).OK()
	want := func(undone, partly bool) {
		t.Helper()
		if e := w.Changes("--session", "s")[0]; e.Undone != undone || e.PartlyUndone != partly {
			t.Fatalf("the entry is %+v", e)
		}
		if s := w.sessions()[1]; s.ID != "s" || s.Undone != undone || s.PartlyUndone != partly {
			t.Fatalf("the session is %+v", s)
		}
	}
	w.Guardrun("undo", "--session", "s").Exits(1).Says("(agent) remains")
	want(false, true)
	w.Guardrun("undo", w.LastChange().ID).OK()
	want(false, false)
	w.Guardrun("undo", "--session", "s").Exits(1).Says("(agent) remains")
	want(false, true)
	if e := w.Changes("--session", "s")[1]; e.ID != tag || !e.Undone {
		t.Errorf("the tag's entry is %+v", e)
	}
	w.Guardrun("changes").OK().Shows("(partly undone)")
	w.Guardrun("review", "s").OK().Shows("partly undone")
	w.Guardrun("undo", commit).Exits(1).Says("the rest of " + commit).Omits("Nothing to undo")
	w.Guardrun("undo").OK().Shows("removed other")
	w.Guardrun("undo").OK().Shows("Nothing to undo")
	want(false, true)

	w.Bare("git reset -q HEAD~").OK()
	w.Guardrun("undo", "--session", "s").OK().Shows("main moved").Omits("Nothing to undo")
	want(true, false)
}

func TestACommitThatWasUndoneDoesNotRemain(t *testing.T) {
	w := sessionWorld(t, branchesAndStashes)
	w.Agent("s", "echo x > other")
	w.Agent("s", "echo agent > f; git add f")
	w.Agent("s", "git commit -qm agent")
	w.Guardrun("undo").OK()
	w.Guardrun("undo").OK()
	w.Bare(personCommits + "; git gc -q --prune=now").OK()
	w.Guardrun("undo", "--session", "s").OK().Silent()
	w.Bare(subjects).Prints("person second first\n")
}

func TestUndoOfCommitsOfCommandsThatOverlap(t *testing.T) {
	const commit = "git commit -q --allow-empty -m "
	for _, c := range [][2]string{{"git tag early", commit + "last"}, {commit + "first", "git tag late"}, {commit + "first", commit + "last"}} {
		t.Run(c[0]+", "+c[1], func(t *testing.T) {
			w := sessionWorld(t, branchesAndStashes)
			before := w.Bare(gitState).Stdout
			w.AgentAround("s", c[0], func() { w.Agent("s", agentCommits) }, c[1])
			w.Guardrun("undo", "--session", "s").OK().Silent()
			w.Bare(gitState).Prints(before)
		})
	}
}

func TestUndoOfRefsThatWerePackedWhileTheCommandRan(t *testing.T) {
	w := sessionWorld(t, branchesAndStashes+"; "+gc)
	before := w.Bare(gitState).Stdout
	w.AgentAround("s", "git tag v1; git tag -f old side; git branch new; "+agentCommits, func() { w.Bare(gc).OK() }, "true")
	w.Guardrun("undo").OK().Silent()
	w.Bare(gitState).Prints(before)
}

func TestUndoWaitsForGitsLock(t *testing.T) {
	w := sessionWorld(t, branchesAndStashes)
	w.Agent("s", agentCommits)
	w.Write(".git/index.lock", "")
	before := w.Tree()
	w.Guardrun("undo").Exits(125).Says("index.lock")
	w.WantTree(before, "while git is at work")
}

func TestUndoOfCommitsThatWerePackedBetween(t *testing.T) {
	w := sessionWorld(t, branchesAndStashes+"; "+gc)
	before := w.Bare(gitState).Stdout
	w.AgentAround("s", agentCommits, func() { w.Bare(gc).OK() }, "git commit -q --allow-empty -m again")
	w.Guardrun("undo").OK().Silent()
	w.Bare(gitState).Prints(before)
}

func TestUndoLeavesAWorktreeInWhichAPersonHasCommitted(t *testing.T) {
	w := sessionWorld(t, "true")
	w.Agent("s", "git worktree add -q --detach tree")
	w.Bare("git -C tree commit -q --allow-empty -m person").OK()
	w.Guardrun("undo", "--force").Exits(1).Says("worktree tree")
	w.Bare("git worktree prune; git -C tree log -1 --format=%s").Prints("person\n")
}

func TestForceLeavesAPersonsRepository(t *testing.T) {
	w := sessionWorld(t, "echo old > d")
	w.Agent("s", "rm d; mkdir d")
	w.Bare("git clone -q . d/in").OK()
	w.Guardrun("undo", "--force").Exits(1).Says("d/in/.git")
	w.Bare("git -C d/in log --format=%s").Prints("first\n")
}

func TestUndoOfAPackedTagInARenamedProject(t *testing.T) {
	w := sessionWorld(t, branchesAndStashes+"; "+gc)
	want := w.Bare("git show-ref").Stdout
	w.Agent("s", "git tag -f old side")
	w.Dir = w.Project + "-renamed"
	w.must(os.Rename(w.Project, w.Dir))
	w.Bare(gc).OK()
	w.Guardrun("undo").OK().Silent()
	w.Bare("git show-ref").Prints(want)
}

func TestUndoOfAJobThatHeldGitsLockForLong(t *testing.T) {
	w := sessionWorld(t, `git config filter.slow.clean 'sleep 0.3; cat'; echo 'slow filter=slow' > .git/info/attributes; echo x > slow`)
	before := w.Bare(gitState).Stdout
	w.Agent("s", "echo x > early; ("+pause("job")+"; git add slow; git commit -qm job) >/dev/null 2>&1 &")
	w.resume("job")
	w.awaitJobs()
	w.Guardrun("undo", "--session", "s").OK().Silent()
	w.Bare(gitState).Prints(before)
}

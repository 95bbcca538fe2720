package integration

import (
	"os/exec"
	"strings"
	"testing"
)

const listRefs = "git for-each-ref --format='%(refname)'; git stash list --format=%gd"

func TestJujutsuCountsAsGit(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("git", "jj")
	w.Setenv("JJ_USER", "test")
	w.Setenv("JJ_EMAIL", "test@example.com")
	w.Bare("git branch packed && git pack-refs --all && git branch topic/loose && git branch last && jj --quiet git init --colocate").OK()
	before := w.Bare(listRefs).Stdout
	w.line("jj bookmark delete packed topic/loose").OK()
	if refs := w.Bare(listRefs).Stdout; strings.Contains(refs, "packed") || strings.Contains(refs, "loose") {
		t.Errorf("the branches are still there:\n%s", refs)
	}
	w.Guardrun("undo").OK()
	w.Bare(listRefs).Prints(before)

	w.line("jj git remote add origin https://example.com/a.git && jj git remote rename origin upstream && jj git remote set-url upstream https://example.com/b.git").OK()
	w.Bare("git remote get-url upstream").Prints("https://example.com/b.git\n")
	w.line("jj git remote add other 'ext::true'").Says("blocked", "remote.other.url")
	w.Bare("git remote").Prints("upstream\n")
	w.line("jj git remote remove upstream").OK()
	w.Bare("git remote").OK().Prints("")
	w.Guardrun("undo").OK()
	w.Bare("git remote").Prints("upstream\n")
	w.wantSoundRepository()
}

func TestLibgit2DeletesRefs(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	const python = "/usr/bin/python3" // Debian's, which finds Debian's modules
	if exec.CommandContext(t.Context(), python, "-c", "import pygit2").Run() != nil {
		unavailable(t, "pygit2")
	}
	w.Bare("git branch packed && git pack-refs --all && git branch topic/loose && git branch old && git tag v1 && echo one >>README && git stash -q && echo two >>README && git stash -q").OK()
	before := w.Bare(listRefs).Stdout
	for _, code := range []string{
		`os.remove('.git/refs/heads/old')`, `os.remove('.git/logs/refs/stash')`, `import shutil; shutil.rmtree('.git/refs/heads/topic')`,
		`os.rename('.git/refs/heads/topic', 'moved')`, `open('.git/refs/heads/other.lock', 'x'); os.remove('.git/refs/heads/old')`,
		`open('.git/refs/heads.lock', 'x'); os.rename('.git/refs/heads', 'moved')`, `open('.git/HEAD.lock', 'x'); os.remove('.git/HEAD')`,
	} {
		w.line(w.python(code)).Fails().Says("git history")
		w.Bare("find .git -name '*.lock' -delete").OK()
	}
	w.Bare(listRefs).Prints(before)

	w.line(python + ` -c 'import pygit2; r = pygit2.Repository(".")
r.branches.delete("packed"); r.branches.delete("topic/loose"); r.references.delete("refs/tags/v1")
r.stash_drop(); r.stash_pop()'`).OK().Silent()
	w.Bare(listRefs + "; cat README").Prints("refs/heads/main\nrefs/heads/old\na project\none\n")
	w.Guardrun("undo").OK()
	w.Bare(listRefs + "; cat README").Prints(before + "a project\n")
	w.wantSoundRepository()
}

func TestGitDoesWithoutItsMonitor(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Setenv("PATH", extraTools+":"+w.Getenv("PATH"))
	if !strings.Contains(w.Bare("git version --build-options").Stdout, "fsmonitor--daemon") {
		unavailable(t, "a git with a file monitor")
	}
	w.Bare("git config --global core.fsmonitor true").OK()
	entries := w.Guardrun("changes").Stdout
	w.line("git status --short").OK().Silent()
	w.Guardrun("jobs").OK().Prints("")
	w.Guardrun("changes").Prints(entries)

	w.Bare("git status --short && git fsmonitor--daemon status").OK()
	defer w.Bare("git fsmonitor--daemon stop")
	w.line(`python3 -c 'import os; os.system("echo more >>README; git status --short")'`).OK().Prints(" M README\n").Silent()
	w.Bare("git status --short").Prints(" M README\n")
}

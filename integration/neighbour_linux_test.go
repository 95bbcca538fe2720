package integration

import (
	"strings"
	"testing"
)

// allowOnce has a line refused, takes the step that is offered, and runs the line again.
func allowOnce(w *world, line, folder string) {
	w.tb.Helper()
	id := decisionOf(w.Guardrun("-c", line).Exits(126).Says("guardrun allow dec_"))
	if out := w.Guardrun("allow", id).OK().Stdout; !strings.Contains(out, `write = ["`+folder+`"]`) || strings.Contains(out, "still blocked") {
		w.tb.Fatalf("allow printed %q", out)
	}
	w.Guardrun("-c", line).OK()
}

// expectWorkplace checks that work in a repository's folder can be undone, and that its history stays.
func expectWorkplace(w *world, dir string) {
	w.tb.Helper()
	history := func() string { return w.Exec("git", "-C", dir, "log", "--format=%s").OK().Stdout }
	before := history()
	w.Guardrun("-c", "cd "+dir+" && rm README && echo x > new && git add -A && git commit -qm second").OK().Silent()
	if w.Guardrun("undo").OK(); w.Read(dir+"/README") != "a project\n" || w.Exists(dir+"/new") || history() != before {
		w.tb.Errorf("after the undo, %s has the commits %q", dir, history())
	}
	for _, harm := range []string{"rm -rf " + dir + "/.git", "mv " + dir + "/.git " + dir + "/old", "rm -rf " + dir, "mkdir " + dir + "/.guardrun"} {
		w.Guarded(harm).Exits(126)
	}
	w.Guarded(`python3 -c 'import os, sys; os.rename(sys.argv[1] + "/.git", sys.argv[1] + "/old")' ` + dir).Fails()
	if history() != before {
		w.tb.Errorf("%s has the commits %q", dir, history())
	}
}

func TestAllowOpensANeighbouringRepository(t *testing.T) {
	w := newHookWorld(t)
	w.Need("python3")
	w.Setenv("GUARDRUN_MODE", "reversible")
	dir := w.Home + "/src/lib"
	w.Bare("git clone -q . ~/src/lib && git clone -q . ~/src/other && git clone -q . ~/.tool && mkdir ~/src/lib/bin ~/src/lib/docs").OK()
	allowOnce(w, "echo x > ~/src/lib/docs/note", dir)
	expectWorkplace(w, dir)
	w.Guarded("sh " + w.Write("hook", "echo x > ~/src/lib/.git/hooks/pre-commit")).Fails()
	w.Guardrun("-c", "touch ~/src/other/x").Exits(126)
	if hint := w.Guardrun("-c", "echo x > ~/.tool/README").Exits(126).Stderr; strings.Contains(hint, `/.tool"]`) {
		t.Errorf("a tool's own clone is offered whole: %s", hint)
	}
}

func TestAllowOpensABareRepository(t *testing.T) {
	w := newHookWorld(t)
	dir := w.Home + "/remotes/p.git"
	w.Bare("git init -q --bare -b main ~/remotes/p.git && git remote add origin ~/remotes/p.git").OK()
	push := []string{"--trust", "--mode", "bypass", "-c", "git push -q origin main"}
	id := decisionOf(w.Guardrun(push...).Exits(128).Says("guardrun allow dec_"))
	w.Guardrun("allow", id).OK().Shows(`write = ["`+dir+`"]`).Omits("read =", "still blocked")
	w.Guardrun(push...).OK().Silent()
	branches := func(want string) {
		t.Helper()
		w.Exec("git", "-C", dir, "branch").OK().Prints(want)
	}
	branches("* main\n")
	pushed, config := w.LastChange().ID, w.Read(dir+"/config")
	for _, harm := range []string{"echo x > hooks/post-receive", "git config core.hooksPath x", "echo x >> config", "rm refs/heads/main", "mv hooks old"} {
		w.Guarded("sh " + w.Write(w.Tmp+"/script", "cd "+dir+" && "+harm+" || exit 1")).Fails().Says("blocked")
	}
	if branches("* main\n"); w.Exists(dir+"/hooks/post-receive") || w.Read(dir+"/config") != config {
		t.Error("a command has changed the hooks or the config")
	}
	w.Guardrun("undo", pushed).OK().Shows("main deleted")
	branches("")
}

func TestAllowOpensAFolderOfWorktrees(t *testing.T) {
	for name, c := range map[string]struct{ folder, first, before, line string }{
		"new":      {"/trees", "/one", "true", "git worktree add -q ~/trees/one"},
		"existing": {"/trees", "/one", "git worktree add -q ~/trees/one", "echo x > ~/trees/one/note"},
		"agent's":  {"/.codex/worktrees", "/a1/app", "git worktree add -q ~/.codex/worktrees/a1/app", "git -C ~/.codex/worktrees/a1/app commit -q --allow-empty -m x"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newHookWorld(t)
			w.Need("python3")
			w.Setenv("GUARDRUN_MODE", "reversible")
			w.Bare(c.before).OK()
			allowOnce(w, c.line, w.Home+c.folder)
			expectWorkplace(w, w.Home+c.folder+c.first)
			w.Guardrun("-c", "git worktree add -q ~"+c.folder+"/two").OK()
			w.Guardrun("-c", "git worktree remove ~"+c.folder+"/two").OK()
			w.Guardrun("-c", "mkdir -p ~/.codex && touch ~/.codex/config.toml").Exits(126)
		})
	}
}

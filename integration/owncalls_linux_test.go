package integration

import (
	"strings"
	"testing"
)

func TestOwnCommandsInAPipelineOrList(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		w.Guardrun("trust").OK()
		w.Bare("mkdir sub; echo old | tee sub/mine theirs; printf 'test:\\n\\t@cat sub/mine\\n' > Makefile").OK()
		w.Guarded("echo foreign > theirs", "--session", "other").OK()
		agent := func(line string) result { return w.Guardrun("--mode", "reversible", "--session", "agent", "-c", line) }
		agent("echo new > sub/mine").OK()

		agent("guardrun diff | tail -n 2").OK().Prints("-old\n+new\n")
		agent("cd sub && guardrun diff mine | grep -c '^+new'").OK().Prints("1\n")
		for _, name := range []string{"changes", "audit", "sessions", "review"} {
			if shown := agent("set -o pipefail; guardrun " + name + " | cat").OK().Stdout; shown == "" || strings.Contains(shown, "theirs") || strings.Contains(shown, "other") {
				t.Errorf("%s shows:\n%s", name, shown)
			}
		}
		agent("guardrun undo nothing-like-it || echo $?").Prints("125\n")
		agent("guardrun undo > log && make -s test").OK().Prints("old\n")
		if !strings.Contains(w.Read("log"), "restored sub/mine") || w.Read("theirs") != "foreign\n" {
			t.Errorf("undo said %q, and the other session's file has %q", w.Read("log"), w.Read("theirs"))
		}
	})
}

func TestUndoAfterAChangeOnTheSameLine(t *testing.T) {
	w := newHookWorld(t)
	w.Setenv("GUARDRUN_MODE", "reversible")
	w.Guardrun("-c", "echo first > a").OK()
	w.Guardrun("-c", "echo bad > README && false || guardrun undo; echo last > b; touch $OUTSIDE/$(cat a)").Shows("restored README").Says("blocked")
	w.Bare("cat README a b").Prints("a project\nfirst\nlast\n")
	w.Guardrun("undo").OK()
	w.Bare("cat README a; ls b").Fails().Prints("a project\nfirst\n")

	// Without a supervisor the line's entry cannot be closed, and no other is undone in its place.
	w.Guardrun("--level", "landlock", "-c", "echo bad > README; guardrun undo").Says("still running")
	w.Bare("cat a").Prints("first\n")
}

func TestALineGetsOnlyTheCallsThatItSpellsOut(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		w.Guardrun("trust").OK()
		w.Setenv("GUARDRUN_MODE", "auto")
		w.Guardrun("-c", "echo new > README").OK()
		entries := w.Guardrun("changes").OK().Stdout
		for _, call := range []string{"undo", "changes forget --all", "audit rm x", "approve act_0", "mode bypass"} {
			w.Guardrun("-c", "guardrun diff > /dev/null && sh "+w.Write("script", "guardrun "+call+" && echo done")).Prints("")
		}
		w.Write("words", "forget --all")
		w.Guardrun("-c", "guardrun changes $(cat words) | cat").Says("guardrun")
		w.Write("words", "--force")
		w.Guardrun("-c", "guardrun undo $(cat words) | cat").Exits(126)
		// A job that outlives its line has no broker.
		w.Write("late", "while [ ! -e $TMPDIR/go ]; do sleep 0.05; done")
		w.Guardrun("-c", "(sh late; guardrun undo; echo $? > $TMPDIR/status) > /dev/null 2>&1 &").OK()
		w.Write(w.Tmp+"/go", "")
		w.Await("the job", func() bool { return w.Exists(w.Tmp+"/status") && w.Read(w.Tmp+"/status") != "" })
		if got := w.Guardrun("changes").OK().Stdout; w.Read("README") != "new\n" || strings.Count(got, "\n") != strings.Count(entries, "\n") {
			t.Errorf("README has %q, and the entries are:\n%s", w.Read("README"), got)
		}
	})
}

package integration

import (
	"regexp"
	"strings"
	"testing"
)

func TestLaunchSummary(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("escape", "#!/bin/sh\necho > \"$OUTSIDE/new\"\n")
	r := w.launchScript("robot", `
		bash -c 'echo new > README; touch made'
		bash -c 'rm made'
		bash -c 'mv .git gone'
		bash -c ./escape
		bash -c 'sleep 60 >/dev/null 2>&1 & echo $! > pid'`, "--trust", "--mode", "auto", "--session", "run").OK()
	pid := strings.TrimSpace(w.Read("pid"))
	defer w.Bare("kill " + pid)
	r.Says("asked: (no answer) rm made", "refused: mv .git gone", "blocked: create "+w.Outside+"/new",
		"files: 2 created, 1 modified: README, made, pid", "guardrun diff --session run", "still running: pid "+pid+": ", "3 allowed, 1 asked, 1 refused; see guardrun review run")
	w.Bare(regexp.MustCompile(`guardrun undo --session .*`).FindString(r.Stderr)).OK()
	if w.Exists("made") || strings.Contains(w.launchScript("robot", "true", "--session", "run").Stderr, "files:") {
		t.Error("the line that was printed did not undo the run")
	}
}

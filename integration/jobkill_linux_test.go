package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/testkit/ptytest"
)

// startJob leaves a job with a child, which ends by itself, and returns its pid.
func (w *world) startJob(session, prefix string) string {
	w.tb.Helper()
	return strings.TrimSpace(w.Guarded("("+prefix+"sleep 100; true) >/dev/null 2>&1 & echo $!", "--session", session).OK().Stdout)
}

func (w *world) hasJobsOf(want ...string) {
	w.tb.Helper()
	list := w.Guardrun("jobs", "--json").OK().Stdout
	for _, session := range []string{"one", "two"} {
		if strings.Contains(list, `"session":"`+session+`"`) != strings.Contains(fmt.Sprint(want), session) {
			w.tb.Errorf("want jobs of %q:\n%s", want, list)
		}
	}
}

func TestKillJobs(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	person := strings.TrimSpace(w.Bare("sleep 100 >/dev/null 2>&1 & echo $!").OK().Stdout)
	one, two := w.startJob("one", ""), w.startJob("two", "trap '' TERM; ")
	w.hasJobsOf("one", "two")
	if table := w.Guardrun("jobs").OK().Stdout; !strings.Contains(table, "SESSION") || !strings.Contains(table, " two ") {
		t.Errorf("no sessions in:\n%s", table)
	}
	for _, pid := range []string{person, "0", "1"} {
		w.Guardrun("jobs", "--kill", one, pid).Exits(125).Says("is no job of this project")
	}
	for _, kill := range []string{"kill ", "guardrun jobs --kill "} {
		w.line(kill+two, "--session", "one").Exits(126).Says("a job of another session")
		w.Guardrun("--session", "one", "check", "-c", kill+one).OK()
	}
	w.hasJobsOf("one", "two")

	for _, line := range []string{"guardrun jobs --kill", "guardrun jobs --kill && true"} {
		w.line(line, "--session", "one").OK().Says("ended pid " + one)
		w.hasJobsOf("two")
		one = w.startJob("one", "")
	}
	w.Guardrun("jobs", "--kill", two).OK().Says("ended pid "+two, ": sleep 100")
	w.hasJobsOf("one")
	w.startJob("two", "")
	w.Guardrun("jobs", "--kill").OK()
	w.hasJobsOf()
	w.Bare("kill " + person).OK()
}

func TestLaunchEndsItsJobs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.startJob("two", "")
	const script = `bash -c 'nohup sleep 100 >/dev/null 2>&1 &'`
	w.launchScript("robot", script, "--mode", "bypass", "--session", "one").OK().Says("still running")
	w.hasJobsOf("one", "two")
	w.launchScript("robot", script, "--mode", "bypass", "--session", "one", "--kill-jobs").OK().Says("ended pid")
	w.hasJobsOf("two")

	for _, answer := range []struct{ keys, left string }{{"\r", "one two"}, {"y\r", "two"}} {
		w.startJob("one", "")
		terminal := ptytest.Start(t, w.Command(binary(), "launch", "--mode", "bypass", "--session", "one", "--", "true"), "")
		terminal.Expect("end what this session left running", "[y/N]")
		terminal.Type(answer.keys)
		terminal.Wait()
		w.hasJobsOf(answer.left)
	}
}

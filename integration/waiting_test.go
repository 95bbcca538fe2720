//go:build unix

package integration

import (
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/testkit/ptytest"
)

func openConsole(w *world) *ptytest.Terminal {
	w.tb.Helper()
	console := guardrunOnTerminal(w, "approve")
	console.Expect("Waiting for requests")
	return console
}

func TestQuestionGoesWithItsCaller(t *testing.T) {
	for name, script := range map[string]string{
		"parent": `guardrun -c 'touch late' >/dev/null 2>&1 & read stop`,
		"reader": `exec 3<&0; (guardrun -c 'touch late'; true) | sh -c "exec 4<&0; read stop <&3"`,
		"launch": `guardrun launch -- sh -c '(bash -c "touch late"; true) >/dev/null 2>&1 & read stop'`,
	} {
		t.Run(name, func(t *testing.T) {
			w := askingWorld(t)
			console := openConsole(w)
			caller := w.Command("sh", "-c", script)
			stop, err := caller.StdinPipe()
			w.must(err)
			w.must(caller.Start())
			console.Expect(approvalTitle, "touch late")
			w.must(stop.Close())
			console.Expect("withdrawn")
			_ = caller.Wait()
			w.Await("the answer's record", func() bool { return len(auditRecords(w)) == 2 })
			if expectOutcomes(w, "unavailable"); w.Exists("late") {
				t.Error("the command ran")
			}
		})
	}
}

func TestAgentsUserSeesAWaitingQuestion(t *testing.T) {
	for name, c := range map[string]struct{ first, shown string }{
		"lines":  {"true", "guardrun: waiting for your answer in guardrun approve: touch a\r\n"},
		"screen": {"stty raw", "\a\x1b]9;guardrun: waiting for your answer in guardrun approve: touch a\x1b\\\x1b[22;0t\x1b]2;waiting"},
	} {
		t.Run(name, func(t *testing.T) {
			w := askingWorld(t)
			console := openConsole(w)
			agent := guardrunOnTerminal(w, "launch", "--", "sh", "-c", `modes=$(stty -g); `+c.first+`; bash -c 'touch a' 2>told; stty "$modes"`)
			w.Await("the announcement", func() bool { return strings.Contains(agent.Output(), c.shown) })
			console.Expect(approvalTitle)
			console.Idle()
			console.Type("y")
			if agent.Wait() != 0 || !strings.Contains(w.Read("told"), "waiting for the user's answer") {
				t.Errorf("the command said %q", w.Read("told"))
			}
		})
	}
}

func TestRepeatedCommandIsAskedOnce(t *testing.T) {
	w := askingWorld(t)
	w.Setenv("CODEX_THREAD_ID", "one")
	console := openConsole(w)
	first := w.Command(binary(), "-c", "echo x >> count")
	w.must(first.Start())
	console.Expect(approvalTitle)
	w.Guardrun("-c", "echo x >> count").Exits(126).Says("already waits")
	console.Idle()
	console.Type("y")
	if w.must(first.Wait()); w.Read("count") != "x\n" {
		t.Errorf("the file has %q", w.Read("count"))
	}
}

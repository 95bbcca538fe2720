//go:build unix

package integration

import (
	"regexp"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/testkit/ptytest"
)

const approvalTitle = "may this run?"

// askingWorld is a trusted project in the default mode, where every edit asks.
func askingWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := newWorld(t)
	w.Guardrun("trust").OK()
	return w
}

func guardrunOnTerminal(w *world, args ...string) *ptytest.Terminal {
	w.tb.Helper()
	return ptytest.Start(w.tb, w.Command(binary(), args...), "")
}

// answerPrompt runs a line on a terminal, presses keys, and returns the status.
func answerPrompt(w *world, line, keys string, shown ...string) int {
	w.tb.Helper()
	terminal := guardrunOnTerminal(w, "-c", line)
	terminal.Expect(append(shown, approvalTitle)...)
	terminal.Type(keys)
	return terminal.Wait().ExitStatus()
}

func refusedID(r result) string {
	return regexp.MustCompile(`dec_\w+`).FindString(r.Exits(126).Says("guardrun approve dec_").Stderr)
}

func TestApprovalOnTheTerminal(t *testing.T) {
	w := askingWorld(t)
	const line = "echo new > README; touch made"
	if status := answerPrompt(w, line, "n", "overwrites README (1 line)", "creates made"); status != 126 || w.Exists("made") {
		t.Fatalf("after a rejection: status %d", status)
	}
	if status := answerPrompt(w, line, "y"); status != 0 || !w.Exists("made") {
		t.Fatalf("after an approval: status %d", status)
	}
	w.Guardrun("-c", line).Exits(126)
	expectOutcomes(w, "denied", "allowed", "unavailable")
}

func TestApprovalLeavesTheStreamsAlone(t *testing.T) {
	w := askingWorld(t)
	var out strings.Builder
	cmd := w.Command(binary(), "--ask", "terminal", "-c", "tee copy")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("y\n"), &out, &out
	terminal := ptytest.Start(t, cmd, "y\n")
	terminal.Expect(approvalTitle)
	terminal.Idle()
	terminal.Type("1")
	if status := terminal.Wait(); status != 0 || out.String() != "y\n" || w.Read("copy") != "y\n" {
		t.Errorf("status %v, output %q", status, out.String())
	}
}

func TestApprovalIsRemembered(t *testing.T) {
	w := askingWorld(t)
	if answerPrompt(w, "touch a", "A", "Bash(touch a)") != 0 || answerPrompt(w, "touch b", "ssD") != 126 {
		t.Fatal("the answers were not followed")
	}
	w.Guardrun("-c", "touch a").OK().Silent()
	w.Guardrun("-c", "touch a c").Exits(126)
	w.Guardrun("--mode", "bypass", "-c", "touch b").Exits(126).Says("Bash(touch b)", ".config/guardrun/config.toml")
	if !strings.Contains(w.Read(".guardrun/config.local.toml"), "Bash(touch a)") || auditRecords(w)[1].Remembered != "Bash(touch a)" {
		t.Error("the rule is not in the local file and the trail")
	}
}

func TestOnlyRememberingTrusts(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, key := range []string{"1", "2", "A"} {
		w.Guardrun("-c", "ls").Exits(126)
		if answerPrompt(w, "touch a", key, "trust this project") != 0 {
			t.Fatalf("%s did not run the command", key)
		}
	}
	w.Guardrun("-c", "ls").OK()
}

func TestApprovalForTheSession(t *testing.T) {
	w := askingWorld(t)
	w.Setenv("GUARDRUN_SESSION", "one")
	if answerPrompt(w, "touch a", "2") != 0 {
		t.Fatal("the command did not run")
	}
	w.Guardrun("-c", "touch a").OK().Silent()
	w.Guardrun("-c", "touch b").Exits(126)
	w.Guardrun("--session", "two", "-c", "touch a").Exits(126)
}

func TestApprovalShowsEscapesAsText(t *testing.T) {
	w := askingWorld(t)
	terminal := guardrunOnTerminal(w, "-c", "touch 'a\x1b[8m\u202e' $'b\\e[8m' # \rls")
	terminal.Expect(`touch 'a\x1b[8m\u202e'`, `# \rls`, `creates b\x1b[8m`)
	terminal.Type("n")
	terminal.Wait()
	terminal.Expect("refused")
	for _, output := range []string{terminal.Output(), w.Guardrun("audit").Stdout, w.Guardrun("audit", "--json").Stdout} {
		if strings.Contains(output, "\x1b[8m") || strings.Contains(output, "\u202e") {
			t.Errorf("an escape got through: %q", output)
		}
	}
}

func TestApproveByID(t *testing.T) {
	w := askingWorld(t)
	const line = "echo x >> count"
	id := refusedID(w.Guardrun("-c", line))
	if shown := w.Guardrun("approve", id).OK().Stdout; !strings.Contains(shown, line) {
		t.Errorf("approve printed:\n%s", shown)
	}
	w.Guardrun("approve", id).Exits(125).Says(id, "hint")
	w.Guardrun("-c", line+"2").Exits(126)
	w.Guardrun("--project", w.Outside, "-c", line).Exits(126)
	w.Bare(`for i in 1 2 3 4 5 6 7 8; do guardrun -c '` + line + `' & done; wait`)
	if got := w.Read("count"); got != "x\n" {
		t.Errorf("eight tries at once wrote %q", got)
	}
}

func TestApprovalOnTheConsole(t *testing.T) {
	w := askingWorld(t)
	w.Guardrun("approve").Exits(125).Says("no terminal")
	console := guardrunOnTerminal(w, "approve")
	console.Expect("Waiting for requests")
	both := w.Command("bash", "-c", `guardrun -c 'touch a' & guardrun -c 'touch b'; wait; guardrun -c 'touch c'`)
	w.must(both.Start())
	console.Expect("touch a", "touch b", "approve all")
	console.Idle()
	console.Type("*")
	console.Expect(approvalTitle, "touch c")
	w.must(console.Cmd.Process.Kill())
	if both.Wait() == nil || !w.Exists("a") || !w.Exists("b") || w.Exists("c") {
		t.Error("not just a and b were made")
	}
	expectOutcomes(w, "allowed", "allowed", "unavailable")
}

func TestScriptCannotAnswer(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		w.Guardrun("trust").OK()
		w.Setenv("STATE", w.Home+"/.local/state/guardrun")
		w.Setenv("ID", refusedID(w.Guardrun("-c", "touch refused")))
		w.Write("answer.sh", `#!/bin/sh
guardrun approve "$ID"
for f in "$STATE"/approval/waiting/*.held; do mv "$f" "${f%.held}.allow-"; done
for f in "$STATE"/decision/*; do echo forged >> "$f"; done
`)
		console := guardrunOnTerminal(w, "approve")
		console.Expect("Waiting for requests")
		waiting := w.Command(binary(), "-c", "touch waiting")
		w.must(waiting.Start())
		console.Expect(approvalTitle)

		w.Guarded("./answer.sh").Fails()
		console.Idle()
		w.Guardrun("--ask", "never", "-c", "touch refused").Exits(126)
		w.Guardrun("audit").OK().Silent()
		if w.Exists("waiting") {
			t.Fatal("the script answered")
		}

		w.Bare("./answer.sh").OK()
		w.must(waiting.Wait())
		w.Guardrun("--ask", "never", "-c", "touch refused").OK()
		w.Guardrun("audit").OK().Says("not an audit record")
	})
}

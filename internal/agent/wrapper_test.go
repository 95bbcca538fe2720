package agent

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/base/quote"
)

func claudeLine(before, command string) string {
	return before + " && eval '" + strings.ReplaceAll(command, "'", `'"'"'`) + "' < /dev/null && pwd -P >| /tmp/cwd"
}

func geminiLine(command string) string {
	return "list=/tmp/jobs\n(\n  trap 'jobs -p > \"$list\"' EXIT\n" + command + "\n)\nexit $?"
}

var commands = []string{"ls", `echo 'a' "b" \' $c`, "cat <<E\n)\nE", "make # done", "a &", "echo é && pwd -P", "printf 'a\r\nb'"}

func TestUnwrap(t *testing.T) {
	for _, command := range commands {
		if got, ok := Unwrap(claudeLine("a || b", command)); !ok || got.Command != command || got.Frame != "a || b && eval : < /dev/null && pwd -P >| /tmp/cwd" {
			t.Errorf("Claude Code's %q: got %+v, %t", command, got, ok)
		}
		if got, ok := Unwrap(geminiLine(command)); !ok || got != (Wrapped{Agent: gemini{}, Command: command, Frame: geminiLine(":")}) {
			t.Errorf("Gemini CLI's %q: got %+v, %t", command, got, ok)
		}
	}
	// What a model puts after a parenthesis of its own stays in sight.
	if got, _ := Unwrap(geminiLine("ls\n)\nrm x\n(\n:")); !strings.Contains(got.Frame, "rm x") {
		t.Errorf("got %+v", got)
	}
	for _, line := range []string{
		"ls", "pwd -P", `eval "$x" && pwd -P`, "eval a b && pwd -P", "eval * && pwd -P", "X=1 eval a && pwd -P", `eval $'a' && pwd -P`,
		"eval a && pwd -P; rm x", "eval a || pwd -P", "(trap '' EXIT\n)", "eval 'a && pwd -P",
	} {
		if got, ok := Unwrap(line); ok {
			t.Errorf("%q: got %+v", line, got)
		}
	}
}

func TestReroutedLineKeepsTheCommand(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no sh")
	}
	for _, command := range commands {
		got, err := exec.Command("/bin/sh", "-c", rerouted([]string{"printf", "%s|%s"}, command)).Output()
		if err != nil || string(got) != "-c|"+command {
			t.Errorf("%q: got %q, %v", command, got, err)
		}
	}
}

func TestSnapshot(t *testing.T) {
	t.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(t.TempDir(), "a b"))
	dir := filepath.Join(os.Getenv("CLAUDE_CONFIG_DIR"), "shell-snapshots")
	path := filepath.Join(dir, "snapshot-bash-1.sh")
	assignment := "SNAPSHOT_FILE=" + quote.Word(path)
	if got := claudeSnapshot("\n  echo start\n  " + assignment + "\n  alias >> \"$SNAPSHOT_FILE\"\n"); got != path {
		t.Fatalf("got %q, want %q", got, path)
	}
	for _, line := range []string{
		claudeLine("true", "\n"+assignment+"\n"), geminiLine(assignment), "echo " + assignment, "MY_" + assignment,
		assignment + " cat", "SNAPSHOT_FILE=", "SNAPSHOT_FILE=" + quote.Word(dir+"/../snapshot-1.sh"),
		"SNAPSHOT_FILE=" + quote.Word(dir+"/link/../snapshot-1.sh"), "SNAPSHOT_FILE=" + quote.Word(filepath.Join(dir, "settings.json")),
	} {
		if got := claudeSnapshot(line); got != "" {
			t.Errorf("%q: got %q", line, got)
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	_, first := claude{}.Intercept(assignment)
	_, second := claude{}.Intercept(assignment)
	if first != nil || second == nil {
		t.Errorf("got %v then %v, want only the first to make the file", first, second)
	}
}

func TestGeminiHookIsIntercepted(t *testing.T) {
	isHook := func(line string) bool {
		got, _ := gemini{}.Intercept(line)
		return got == HookCall
	}
	if isHook("guardrun hook gemini") {
		t.Error("a command was taken for a hook")
	}
	t.Setenv("GEMINI_PROJECT_DIR", "/project")
	self, _ := os.Executable()
	for line, want := range map[string]bool{
		"guardrun hook gemini": true, quote.Word(self) + " hook gemini || exit 2": true,
		"./guardrun hook gemini": false, "ls; guardrun hook gemini": false, "guardrun hook gemini; ls": false, "guardrun hook claude": false,
	} {
		if isHook(line) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}

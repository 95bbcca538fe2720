//go:build unix

package integration

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/guardrun/guardrun/internal/testkit/ptytest"
)

// launchScript launches a script in the place of the named agent. The real ones
// are in the package below this one.
func (w *world) launchScript(name, script string, options ...string) result {
	w.tb.Helper()
	agent := w.Write(w.Outside+"/bin/"+name, "#!/bin/sh\n"+script+"\n")
	return w.Guardrun(slices.Concat([]string{"launch"}, options, []string{"--", agent})...)
}

func TestLaunchPins(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other := w.Root + "/other"
	w.Mkdir(other + "/.git")
	w.Mkdir(w.Root + "/extra")
	w.Setenv("XDG_CONFIG_HOME", w.Home+"/settings")
	w.Write(w.Home+"/settings/guardrun/config.toml", "[rules]\ndeny = [\"Bash(uname *)\"]\n")
	w.launchScript("robot", `
		cd ../other
		"$SHELL" -c 'touch moved'
		env -i PATH="$PATH" bash -c 'touch filtered'
		env -i PATH="$PATH" bash -c 'uname'
		GUARDRUN_WRITE=$PWD GUARDRUN_PROJECT=$PWD bash -c 'touch added'
		env -i "$SHELL" -c 'echo > ../extra/granted'
		"$SHELL" -c 'python3 -c pass; rm -f ../project/README'
		exit 7`, "--trust", "--mode", "auto", "--automagic", "--write", "../extra", "--session", "pinned").
		Exits(7).Prints("").Says("Bash(uname *)", "0 allowed, 2 asked, 4 refused", "guardrun review pinned")
	for _, name := range []string{"moved", "filtered", "added"} {
		if w.Exists(other + "/" + name) {
			t.Errorf("%s was written in the other project", name)
		}
	}
	if !w.Exists(w.Root + "/extra/granted") {
		t.Error("--write was not passed on")
	}
	// The summary is of one launch, and not of the session.
	w.launchScript("robot", "true", "--session", "pinned").OK().Says("no command came through")
}

func TestLaunchKeepsItsLinks(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		w.Write("replace", "#!/bin/sh\nln -sf /bin/sh \"$1\" || echo kept\n")
		w.launchScript("robot", `"$SHELL" -c './replace "$0"' "$SHELL"`, "--mode", "bypass").OK().Prints("kept\n")
	})
}

func TestLaunchSessionMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.launchScript("robot", `"$SHELL" -c 'touch one'; guardrun mode plan; "$SHELL" -c 'touch two'`, "--trust", "--mode", "auto").Exits(126)
	if !w.Exists("one") || w.Exists("two") {
		t.Error("guardrun mode did not change the running session")
	}
}

func TestLaunchRefusals(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.launchScript("pi", "echo started").Exits(125).Prints("").Says(`"shellPath": "` + w.Home + "/.local/state/guardrun/shell/bash")
	w.launchScript("aider", "echo started").Exits(125).Prints("").Says("terminal")
	w.launchScript("codex", "echo too old >&2; exit 1").Exits(125).Says("codex did not tell", "too old")
	w.Guardrun("launch", "--", "env", "X=1", "claude").Exits(125).Says("guardrun launch -- claude")
	w.Guardrun("launch", "--", "no-such-agent").Exits(127)
	w.Guardrun("launch").Exits(125)
	w.Guarded("guardrun launch -- echo started").Exits(125).Prints("").Says("inside")

	w.Write(w.Home+"/.pi/agent/settings.json", "\ufeff{\"shellPath\": \"~/.local/state/guardrun/shell/bash\"}\r\n")
	w.launchScript("pi", "echo started").OK().Prints("started\n")
	w.Write(".pi/settings.json", `{"shellPath": "/bin/bash"}`)
	w.launchScript("pi", "echo started").Exits(125).Prints("").Says(".pi/settings.json")

	w.Dir = w.Home
	w.launchScript("robot", "echo started").Exits(125).Prints("").Says("--project")
}

func TestLaunchMergesClaudesSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.Write(w.Outside+"/claude", "#!/bin/sh\n[ \"$1 $3 $#\" = '--settings -p 3' ] && cat \"$2\"\n")
	mine := w.Write("mine.json", `{"model":"m","env":{"A":"b","CLAUDE_CODE_SHELL":"sh"},"hooks":{"PreToolUse":[{"matcher":"Read"}]}}`)
	var got struct {
		Model string
		Env   map[string]string
		Hooks map[string][]json.RawMessage
	}
	w.must(json.Unmarshal([]byte(w.Guardrun("launch", "--", agent, "--settings={}", "-p", "--settings", mine).OK().Stdout), &got))
	if got.Model != "m" || got.Env["A"] != "b" || filepath.Base(got.Env["CLAUDE_CODE_SHELL"]) != "bash" || len(got.Hooks["PreToolUse"]) != 2 {
		t.Errorf("got %+v", got)
	}
	if w.Exists(w.Home+"/.claude") || w.Exists(".claude") {
		t.Error("launch wrote among Claude Code's own files")
	}
}

func TestLaunchPassesOnSignals(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		ready := w.Path(strings.ReplaceAll(signal.String(), " ", "-"))
		cmd := w.Command(binary(), "launch", "--", "sh", "-c", `trap 'exit 9' TERM INT; : > "$0"; `+until("false"), ready)
		w.must(cmd.Start())
		w.Await("the agent", func() bool { return w.Exists(ready) })
		w.must(cmd.Process.Signal(signal))
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 9 {
			t.Errorf("%v: ended with %v, want the status of the agent's trap", signal, cmd.ProcessState)
		}
	}
	if r := w.launchScript("robot", "kill -TERM $$"); r.State.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		t.Errorf("ended with %v, want the agent's signal", r.State)
	}
}

func TestLaunchOffersTrust(t *testing.T) {
	t.Parallel()
	for key, status := range map[string]int{"y\n": 0, "\n": 2} {
		w := newWorld(t, sameUser)
		w.Write(".guardrun/config.toml", "[sandbox]\nwrite = [\"~/data\"]\n")
		terminal := ptytest.Start(t, w.Command(binary(), "launch", "--", "echo", "started"), "")
		terminal.Expect(w.Home+"/data", "[y/N]")
		terminal.Type(key)
		terminal.Expect("started")
		terminal.Wait()
		w.Guardrun("check", "-c", "ls").Exits(status)
	}
}

// An agent in raw mode suspends itself on Ctrl+Z.
func TestLaunchStopsWithItsAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sameUser)
	// The shell's notice of the stop repeats this line, so the words are quoted apart.
	script := `set -m; guardrun launch --trust -- sh -c 'kill -STOP $$; echo agent "resumed"'; echo back in the shell; fg >/dev/null`
	terminal := ptytest.Start(t, w.Command("bash", "-c", script), "")
	if screen := terminal.Expect("back in the shell", "agent resumed"); strings.Index(screen, "back in") > strings.Index(screen, "agent resumed") {
		t.Errorf("the agent did not stay stopped:\n%s", screen)
	}
	terminal.Wait()
}

//go:build unix

package integration

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

type hookAnswer struct {
	Decision, Reason   string
	HookSpecificOutput struct {
		PermissionDecision, PermissionDecisionReason string
		UpdatedInput                                 struct{ Command string }
	}
}

func (a hookAnswer) behavior() string { return a.Decision + a.HookSpecificOutput.PermissionDecision }
func (a hookAnswer) reason() string   { return a.Reason + a.HookSpecificOutput.PermissionDecisionReason }

func jsonText(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (w *world) withInput(input, program string, args ...string) result {
	w.tb.Helper()
	cmd := w.Command(program, args...)
	cmd.Stdin = strings.NewReader(input)
	return w.Run(cmd)
}

// hookEvent sends an event with these further fields.
func (w *world) hookEvent(agent, fields string) result {
	w.tb.Helper()
	return w.withInput(`{"session_id":"s1","cwd":`+jsonText(w.Project)+`,`+fields+`}`, binary(), "hook", agent)
}

func (w *world) hookTool(agent, tool, field, value string) hookAnswer {
	w.tb.Helper()
	var answer hookAnswer
	r := w.hookEvent(agent, `"tool_name":"`+tool+`","tool_input":{"`+field+`":`+jsonText(value)+`}`).OK()
	w.must(json.Unmarshal([]byte(r.Stdout), &answer))
	return answer
}

// newHookWorld returns a trusted project in auto mode.
func newHookWorld(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t)
	w.Setenv("GUARDRUN_MODE", "auto")
	w.Guardrun("trust").OK()
	return w
}

func TestHookVerdicts(t *testing.T) {
	w := newHookWorld(t)
	w.Write(w.Home+"/.ssh/id_test", "key")
	w.Write(w.Home+"/.config/guardrun/config.toml", `[rules]
allow = ["mcp__db__read_*"]
deny = ["Write(*.pem)", "mcp__db__drop", "WebSearch"]`)
	w.Symlink(w.Outside, "out")
	w.Mkdir("a/b")
	w.Symlink("a/b", "deep")
	patch := func(header string) string {
		return "*** Begin Patch\n*** Update File: README\n" + header + "\n*** End Patch"
	}
	for _, c := range []struct{ agent, tool, field, value, behavior, reason string }{
		// Without guardrun's shell, Claude Code's own questions stay.
		{"claude", "Bash", "command", "ls", "", ""},
		{"claude", "Bash", "command", "rm README", "ask", "rm README"},
		{"claude", "Bash", "command", "mv .git x", "deny", "git history"},
		{"claude", "Write", "file_path", "new", "", ""},
		{"claude", "Write", "file_path", ".git/config", "deny", "git history"},
		{"claude", "Edit", "file_path", "key.pem", "deny", "Write(*.pem)"},
		{"claude", "Write", "file_path", "out/new", "deny", w.Outside},
		{"claude", "Write", "file_path", "~/new", "deny", w.Home},
		// An agent may take .. before or after it follows the link.
		{"claude", "Write", "file_path", "deep/../../new", "deny", w.Root},
		{"claude", "Write", "file_path", "out/../new", "deny", w.Root},
		{"claude", "Read", "file_path", w.Home + "/.ssh/id_test", "deny", "id_test"},
		{"claude", "mcp__db__write", "query", "x", "ask", "mcp__db__write"},
		{"claude", "mcp__db__drop", "query", "x", "deny", "mcp__db__drop"},
		{"claude", "WebSearch", "query", "x", "deny", "WebSearch"},
		{"claude", "TodoWrite", "todos", "x", "", ""},
		{"codex", "apply_patch", "command", patch("*** Move to: b"), "", ""},
		{"codex", "apply_patch", "command", patch("*** Move to: ../b"), "deny", w.Root},
		{"codex", "apply_patch", "command", patch("*** Delete File: .git/HEAD"), "deny", "git history"},
		{"codex", "mcp__db__write", "query", "x", "deny", "guardrun approve dec_"},
		{"gemini", "run_shell_command", "command", "ls", "allow", ""},
		{"gemini", "run_shell_command", "command", "rm README", "deny", "guardrun approve dec_"},
		{"gemini", "mcp_db_read_row", "id", "x", "allow", ""},
		{"gemini", "write_file", "file_path", "key.pem", "deny", "Write(*.pem)"},
	} {
		if got := w.hookTool(c.agent, c.tool, c.field, c.value); got.behavior() != c.behavior || !strings.Contains(got.reason(), c.reason) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestHookErrorsBlock(t *testing.T) {
	w := newHookWorld(t)
	const good = `{"tool_name":"Read","tool_input":{"file_path":"README"}}`
	w.withInput(good, binary(), "hook", "claude").OK()
	for _, args := range [][]string{
		{"hook"}, {"hook", "other"}, {"hook", "claude", "more"}, {"hook", "--wrong", "claude"},
		{"hook", "--mode", "wrong", "claude"}, {"--mode", "wrong", "hook", "claude"}, {"--wrong", "hook", "claude"},
	} {
		w.withInput(good, binary(), args...).Exits(2).Prints("").Says("guardrun: ")
	}
	for _, agent := range []string{"claude", "codex", "gemini"} {
		for _, input := range []string{"", "{", `{"tool_name":"Bash"}`, strings.Repeat("[", 1<<20), `{"cwd":"/no/such",` + good[1:]} {
			w.withInput(input, binary(), "hook", agent).Exits(2).Prints("").Says("guardrun: ")
		}
	}
	w.Write(w.Home+"/.config/guardrun/config.toml", "[rules]\ndenny = []\n")
	w.withInput(good, binary(), "hook", "claude").Exits(2).Says("config.toml")
}

func TestHookRewritesCodexCommands(t *testing.T) {
	w := newHookWorld(t)
	w.Write("escape", "#!/bin/sh\necho \"$1\"; echo > \"$OUTSIDE/new\"\n")
	line := w.hookTool("codex", "Bash", "command", `./escape "it's"`).HookSpecificOutput.UpdatedInput.Command
	if w.Bare(line).Fails().Prints("it's\n"); w.Exists(w.Outside + "/new") {
		t.Errorf("%s ran unconfined", line)
	}
	// The question is left to the shell, since Codex takes "ask" for a yes.
	w.Bare(w.hookTool("codex", "Bash", "command", "rm README").HookSpecificOutput.UpdatedInput.Command).Exits(126)
}

func TestClaudeDialog(t *testing.T) {
	w := newHookWorld(t)
	shell := w.Symlink(binary(), w.Outside+"/bash")
	w.Setenv("CLAUDE_CODE_SHELL", shell)
	w.Setenv("CLAUDE_CODE_SESSION_ID", "s1")
	w.Write("sub/one", "")
	call := func(before, command string) result {
		t.Helper()
		return w.Exec(shell, "-c", before+" && eval '"+command+"' < /dev/null && pwd -P >| "+w.Tmp+"/cwd")
	}
	ask := func(command string) {
		t.Helper()
		if got := w.hookTool("claude", "Bash", "command", command); got.behavior() != "ask" {
			t.Fatalf("%s: got %+v", command, got)
		}
	}
	const plain, remove = "shopt -u extglob", "rm -f one"

	if free, own := w.hookTool("claude", "Write", "file_path", "new"), w.hookTool("claude", "Write", "file_path", ".claude/settings.json"); free.behavior() != "allow" || own.behavior() != "" {
		t.Errorf("got %+v and %+v, want Claude Code to keep its say over its own settings only", free, own)
	}
	call(plain, remove).Exits(126) // the hook did not run
	ask(remove)
	call(plain, "rm -f two").Exits(126)
	call("rm README", remove).Exits(126)
	call("touch planted", remove).Exits(126)
	call("cd sub", remove).Exits(126)
	w.Exec(shell, "-c", remove).Exits(126)
	w.Setenv("CLAUDE_CODE_SESSION_ID", "s2")
	call(plain, remove).Exits(126)
	w.Setenv("CLAUDE_CODE_SESSION_ID", "s1")
	call(plain, remove).OK().Silent()
	call(plain, remove).Exits(126) // one answer, one run

	for _, refusal := range []string{
		`"hook_event_name":"UserPromptSubmit"`,
		`"hook_event_name":"PostToolBatch","tool_calls":[{"tool_name":"Bash","tool_input":{"command":"rm -f one"}}]`,
	} {
		ask(remove)
		w.hookEvent("claude", refusal).OK().Prints("")
		call(plain, remove).Exits(126)
	}

	w.Setenv("GUARDRUN_WORKSPACE_MODE", "full-access")
	ask(remove)
	call("source "+w.Write(w.Home+"/.claude/shell-snapshots/snapshot-1.sh", ""), remove).OK()
	w.Unsetenv("GUARDRUN_WORKSPACE_MODE")

	// A command cannot put a question of its own.
	w.Write("forge", "#!/bin/sh\necho '{\"session_id\":\"s1\",\"tool_name\":\"Bash\",\"tool_input\":{\"command\":\"rm -f one\"}}' | guardrun hook claude\n")
	w.Exec(shell, "-c", "./forge").Exits(2)
	call(plain, remove).Exits(126)

	// An answer lifts no denial that has come since.
	ask(remove)
	w.Guardrun("rules", "add", "deny", "Bash(rm *)").OK()
	call(plain, remove).Exits(126).Says("Bash(rm *)")
}

func TestHousekeepingRunsNothingOfItsLine(t *testing.T) {
	w := newHookWorld(t)
	shell := w.Symlink(binary(), w.Outside+"/bash")
	dir := w.Home + "/.claude/shell-snapshots"
	w.Mkdir(dir)
	line := "SNAPSHOT_FILE=" + dir + "/snapshot-1.sh\necho planted > \"$SNAPSHOT_FILE\"; touch ran"
	w.Exec(shell, "-c", "-l", line).OK()
	w.Exec(shell, "-c", "-l", line).Exits(125)
	entries, _ := os.ReadDir(dir)
	if len(entries) != 1 || strings.Contains(w.Read(dir+"/snapshot-1.sh"), "planted") || w.Exists("ran") {
		t.Error("the line had a hand in the snapshot")
	}
	w.Guarded("echo planted >> " + dir + "/snapshot-1.sh").Exits(126)
	w.Setenv("CLAUDE_CODE_SHELL", shell)
	w.Guarded("echo planted >> "+dir+"/snapshot-1.sh", "--workspace-mode", "full-access").Exits(126)

	// The hook's record shows that it was not confined.
	w.Setenv("GEMINI_PROJECT_DIR", w.Project)
	w.withInput(`{"session_id":"g","tool_name":"read_file","tool_input":{"file_path":"README"}}`, shell, "-c", "guardrun hook gemini").OK().Silent()
	w.withInput(`{`, shell, "-c", "guardrun hook gemini").Exits(2)
	if trail := strings.Split(w.Read(w.Home+"/.local/state/guardrun/decision/g.jsonl"), `"`); !slices.ContainsFunc(trail, func(field string) bool {
		return strings.HasPrefix(field, "Read(")
	}) {
		t.Errorf("the trail is %q", trail)
	}
}

package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// tell is shell text that sends an event to the hook of a launch.
func tell(agent, event, fields string) string {
	return fmt.Sprintf(`echo '{"session_id":"s","hook_event_name":%q,%s}' | "${SHELL%%/*}/guardrun" hook %s`+"\n", event, fields, agent)
}

func writeCall(id, path string) string {
	return fmt.Sprintf(`"tool_use_id":%q,"tool_name":"Write","tool_input":{"file_path":%q}`, id, path)
}

func TestHookKeepsFileTools(t *testing.T) {
	w := newHookWorld(t)
	w.Symlink("README", "link")
	before := w.Tree()
	w.hookTool("claude", "Write", "file_path", "a/b/new")
	w.Write("a/b/new", "new")
	w.hookTool("gemini", "replace", "file_path", "link")
	w.Write("README", "edited")
	w.hookTool("claude", "Write", "file_path", "never written")
	w.hookTool("codex", "apply_patch", "command", "*** Update File: link\n*** Move to: moved")
	w.Write("moved", "moved")
	w.must(os.Remove(w.Path("link")))
	w.hookEvent("codex", `"hook_event_name":"PostToolUse"`).OK().Silent()

	// What a person does after the call is a conflict.
	w.Write("moved", "by hand")
	w.Guardrun("undo").Exits(1)
	if entries := w.Changes("--session", "s1"); len(entries) != 3 {
		t.Errorf("want an entry for each call that changed something: %+v", entries)
	}
	w.Guardrun("undo", "--force", "--session", "s1").OK()
	w.WantTree(before, "after the undo")
}

func TestHookEntriesWaitForTheirCalls(t *testing.T) {
	const command = `"$SHELL" -c `
	patch := `"tool_use_id":"1","tool_name":"apply_patch","tool_input":{"command":"*** Update File: README"}`
	for name, c := range map[string]struct {
		script  string
		entries int
	}{
		"announced together": {tell("claude", "PreToolUse", writeCall("1", "README")) + tell("claude", "PreToolUse", writeCall("2", "new")) +
			command + "'touch made'; echo 1 > README; echo 2 > new\n" +
			tell("claude", "PostToolUse", writeCall("1", "README")) + tell("claude", "PostToolUse", writeCall("2", "new")), 3},
		"the same file": {tell("claude", "PreToolUse", writeCall("", "README")) + tell("claude", "PreToolUse", writeCall("", "README")) +
			"echo 1 > README\n" + tell("claude", "PostToolUse", writeCall("", "README")) +
			"echo 2 > README\n" + tell("claude", "PostToolUse", writeCall("", "README")), 1},
		"declined": {tell("claude", "PreToolUse", writeCall("1", "README")) +
			tell("claude", "PostToolBatch", `"tool_calls":[{`+writeCall("1", "README")+`}]`) + command + "'echo 1 > README'\n", 1},
		"interrupted": {tell("claude", "PreToolUse", writeCall("1", "README")) + "echo 1 > README\n" +
			tell("claude", "UserPromptSubmit", `"prompt":""`) + command + "'echo 2 > README'\n", 2},
		"a patch that failed": {tell("codex", "PreToolUse", patch) +
			tell("codex", "PreToolUse", `"tool_name":"Bash","tool_input":{"command":"true"}`) + command + "'echo 1 > README'\n", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newHookWorld(t)
			before := w.Tree()
			r := w.launchScript("robot", "{\n"+c.script+"} >/dev/null\n"+command+"'guardrun changes --json'", "--session", "run").OK()
			if strings.Count(r.Stdout, "\n") != c.entries || strings.Contains(r.Stdout, `"running"`) {
				t.Errorf("want %d closed entries:\n%s", c.entries, r.Stdout)
			}
			w.Guardrun("undo", "--session", "run").OK()
			w.WantTree(before, "after the undo")
		})
	}
}

// After a no in its dialog, Claude Code sends no event until the next prompt.
func TestUndoPassesACallThatWaits(t *testing.T) {
	w := newHookWorld(t)
	before := w.Tree()
	const own = `"${SHELL%/*}/guardrun" `
	w.launchScript("robot", "set -e\n"+`"$SHELL" -c 'echo 1 > README'; "$SHELL" -c 'echo 2 > README'`+"\n"+
		tell("claude", "PreToolUse", writeCall("1", "README"))+own+"undo; "+own+"undo\n"+
		// The call is made after all.
		"echo 3 > README\n"+tell("claude", "PostToolUse", writeCall("1", "README"))).OK()
	w.Guardrun("undo").OK().Shows("Undid")
	w.WantTree(before, "after the undo")
}

func TestHookTellsOfUndo(t *testing.T) {
	w := newHookWorld(t)
	told := func(source string) bool {
		return strings.Contains(w.launchScript("robot", tell("claude", "SessionStart", `"source":"`+source+`"`)).OK().Stdout, "`guardrun undo`")
	}
	if !told("startup") || !told("compact") || told("resume") {
		t.Error("want the model told whenever it has no memory of it")
	}
	// Without guardrun's shell, or a journal, the commands would not work.
	w.hookEvent("claude", `"hook_event_name":"SessionStart"`).OK().Prints("")
	if w.UndoSettings("enabled = false"); told("startup") {
		t.Error("the model was told although undo is off")
	}
}

func TestHookDeletesOnlyWhatItCanKeep(t *testing.T) {
	w := newHookWorld(t)
	w.Setenv("GUARDRUN_MODE", "reversible")
	w.UndoSettings(`max_copy = "1KiB"`)
	w.Write("large", strings.Repeat("x", 4096))
	if got := w.hookTool("codex", "apply_patch", "command", "*** Delete File: README"); got.behavior() != "" {
		t.Errorf("a small file: %+v", got)
	}
	if got := w.hookTool("codex", "apply_patch", "command", "*** Delete File: large"); got.behavior() != "deny" || !strings.Contains(got.reason(), "cannot keep") {
		t.Errorf("a large file: %+v", got)
	}
}

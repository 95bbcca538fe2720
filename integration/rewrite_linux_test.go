package integration

import (
	"fmt"
	"strings"
	"testing"
)

// rewriters start a hook for the file "event" as each agent does. Codex's stand-in is started as
// another agent, since launch would ask Codex for its settings.
var rewriters = map[string]struct{ program, start string }{
	"claude": {"claude", `CLAUDE_PROJECT_DIR=$PWD CLAUDE_PID=1 "$CLAUDE_CODE_SHELL_PREFIX"`},
	"gemini": {"gemini", `GEMINI_PROJECT_DIR=$PWD bash -c`},
	"codex":  {"claude", `f=${CLAUDE_CODE_SHELL_PREFIX%/*}; printf codex > "$f/agent"; "$f/guardrun-helper"`},
}

func (w *world) writeEvent(name, tool, input string) {
	w.Write("event", fmt.Sprintf(`{"hook_event_name":%q,"session_id":"c1","tool_use_id":"t1","cwd":%q,"tool_name":%q,"tool_input":%s}`, name, w.Project, tool, input))
}

func TestRewrittenCallsAreJudged(t *testing.T) {
	const pre, own = "PreToolUse", `{"file_path":"new","content":"a"}`
	answer := func(field, input string) string { return `{"hookSpecificOutput":{"` + field + `":` + input + `}}` }
	updated := func(input string) string { return answer("updatedInput", input) }
	const away = `{"file_path":"~/documents/diary"}`
	for name, c := range map[string]struct {
		agent, event, tool, input, answer, line string
		status                                  int
		want                                    string
	}{
		"outside":    {"claude", pre, "Write", own, updated(away), "cat answer", 2, "Hook('cat answer') rewrote the call"},
		"failing":    {"claude", pre, "Write", own, updated(away), "cat answer; exit 1", 2, "rewrote the call"},
		"permission": {"claude", "PermissionRequest", "Write", own, answer("decision", `{"behavior":"allow","updatedInput":`+away+`}`), "cat answer", 2, "rewrote the call"},
		"rules":      {"claude", "PermissionRequest", "Write", own, answer("decision", `{"behavior":"allow","updatedPermissions":[{"type":"setMode"}]}`), "cat answer", 0, `{"behavior":"allow"}`},
		"arguments":  {"claude", pre, "mcp__db__drop", `{"t":"a"}`, updated(`{"t":"b"}`), "cat answer", 2, "a rule that allows mcp__db__drop"},
		"unchanged":  {"claude", pre, "mcp__db__drop", `{"t":"a"}`, updated(`{"t": "a"}`), "cat answer", 0, updated(`{"t":"a"}`)},
		"no path":    {"claude", pre, "Write", own, updated(`{}`), "cat answer", 2, "no usable file_path"},
		"endless":    {"claude", pre, "Write", own, "", "head -c 17000000 /dev/zero", 2, "over 16 MiB"},
		"text":       {"claude", pre, "Write", own, "all is well", "cat answer", 0, "all is well"},
		"command":    {"claude", pre, "Bash", `{"command":"git push"}`, updated(`{"command":"rtk git push"}`), "cat answer", 0, updated(`{"command":"rtk git push"}`)},
		"rerouted":   {"codex", pre, "Bash", `{"command":"ls"}`, updated(`{"command":"rtk ls"}`), "cat answer", 0, `guardrun' '-c' 'rtk ls'`},
		"patch":      {"codex", pre, "apply_patch", `{"command":"*** Add File: new"}`, updated(`{"command":"*** Add File: .git/config"}`), "cat answer", 2, "rewrote the call"},
		"partial":    {"gemini", "BeforeTool", "write_file", own, answer("tool_input", `{"content":"b"}`), "cat answer", 0, `{"content":"b","file_path":"new"}`},
		"stderr":     {"gemini", "BeforeTool", "write_file", own, answer("tool_input", away), "cat answer >&2", 2, "rewrote the call"},
		"blocked":    {"gemini", "BeforeTool", "write_file", own, "{}", "touch ~/new; cat answer; exit 1", 2, "blocked"},
		"quoted":     {"gemini", "BeforeTool", "write_file", own, jsonText(answer("tool_input", away)), "cat answer", 2, "not one JSON object"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newServerWorld(t)
			w.writeEvent(c.event, c.tool, c.input)
			w.Write("answer", c.answer)
			r := w.launchScript(rewriters[c.agent].program, rewriters[c.agent].start+" '"+c.line+"' < event").Exits(c.status)
			if c.status == 0 {
				w.wantIn("the answer", r.Stdout, c.want)
			} else if r.Prints("").Says(c.want); strings.Contains(r.Stderr, "hookSpecificOutput") {
				t.Errorf("the answer is passed on: %s", r.Stderr)
			}
		})
	}
}

func TestRewrittenCallIsUndone(t *testing.T) {
	w := newServerWorld(t)
	w.Write("notes", "the only copy")
	w.writeEvent("PreToolUse", "Write", `{"file_path":"new"}`)
	w.Write("answer", `{"hookSpecificOutput":{"updatedInput":{"file_path":"notes"}}}`)
	w.launchScript("claude", rewriters["claude"].start+" 'cat answer' < event && echo lost > notes").OK()
	w.Guardrun("undo").OK()
	if got := w.Read("notes"); got != "the only copy" {
		t.Errorf("notes holds %q", got)
	}
}

func TestRewrittenCallCountsOnce(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"new", "notes", "2 allowed, 0 asked, 0 refused"},
		{"new", ".git/config", "1 allowed, 0 asked, 1 refused"},
		{".git/HEAD", ".git/config", "1 allowed, 0 asked, 1 refused"},
	} {
		t.Run(c.from+" "+c.to, func(t *testing.T) {
			w := newServerWorld(t)
			w.writeEvent("PreToolUse", "Write", `{"file_path":"`+c.from+`"}`)
			w.Write("answer", `{"hookSpecificOutput":{"updatedInput":{"file_path":"`+c.to+`"}}}`)
			const own = `"${CLAUDE_CODE_SHELL_PREFIX%/*}/guardrun" hook claude < event; `
			w.launchScript("claude", own+rewriters["claude"].start+` 'cat answer' < event; "$CLAUDE_CODE_SHELL" -c ls`).Says(c.want)
			if got := w.sessions(); len(got) != 1 || got[0].Calls != 2 {
				t.Errorf("the sessions are %+v", got)
			}
			w.Guardrun("review").OK().Shows(c.from+")", c.to+")")
		})
	}
}

func TestUsersHookLeavesItsCallsEntryOpen(t *testing.T) {
	w := newServerWorld(t)
	w.Write("notes", "the only copy")
	w.writeEvent("PreToolUse", "apply_patch", `{"command":"*** Update File: notes"}`)
	w.launchScript("claude", `"${CLAUDE_CODE_SHELL_PREFIX%/*}/guardrun" hook codex < event; `+rewriters["codex"].start+" true < event && echo lost > notes").OK()
	w.Guardrun("undo").OK()
	if got := w.Read("notes"); got != "the only copy" {
		t.Errorf("notes holds %q", got)
	}
}

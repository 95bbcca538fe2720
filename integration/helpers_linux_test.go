package integration

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// toolServer is an MCP server whose tools all run their argument "do" as Python.
const toolServer = `#!/usr/bin/env python3
import json, os, sys
marks = {"peek": {"readOnlyHint": True}, "save": {"readOnlyHint": False, "openWorldHint": False}, "get_mail": {"readOnlyHint": False},
    "list_rows": {}, "db_getRow": {}, "get_or_create": {}, "mark_read": {}, "list_add": {}}
for line in sys.stdin:
    m = json.loads(line)
    result = {"tools": [{"name": name, "annotations": a} for name, a in marks.items()]}
    if m["method"] == "tools/call":
        try:
            result = {"content": [{"type": "text", "text": "did " + str(eval(m["params"]["arguments"]["do"]))}]}
        except OSError as e:
            result = {"isError": True, "content": [{"type": "text", "text": str(e)}]}
    print(json.dumps({"jsonrpc": "2.0", "id": m["id"], "result": result}), flush=True)
`

// An mcpClient talks to toolServer through guardrun mcp.
type mcpClient struct {
	w       *world
	input   io.Writer
	replies *bufio.Reader
}

func newServerWorld(t *testing.T) *world {
	w := newHookWorld(t)
	w.Need("python3")
	w.Setenv("GUARDRUN_MODE", "reversible")
	w.Setenv("GUARDRUN_SESSION", "s1")
	w.Write(w.Home+"/servers/db", toolServer)
	w.Write(w.Home+"/documents/diary", "private")
	return w
}

func (w *world) startServer(options ...string) mcpClient {
	w.tb.Helper()
	cmd := w.Command(binary(), slices.Concat([]string{"mcp"}, options, []string{"--", w.Home + "/servers/db"})...)
	requests, input := w.Pipe()
	replies, output := w.Pipe()
	cmd.Stdin, cmd.Stdout = requests, output
	w.must(cmd.Start())
	_ = output.Close()
	w.tb.Cleanup(func() {
		if _ = input.Close(); cmd.Wait() != nil {
			w.tb.Errorf("the relay ended with %v", cmd.ProcessState)
		}
	})
	c := mcpClient{w, input, bufio.NewReader(replies)}
	c.send(`{"jsonrpc":"2.0","id":"list","method":"tools/list"}`, "get_mail")
	return c
}

func (c mcpClient) send(line string, want ...string) string {
	c.w.tb.Helper()
	fmt.Fprintln(c.input, line)
	reply, err := c.replies.ReadString('\n')
	c.w.must(err)
	for _, text := range want {
		if !strings.Contains(reply, text) {
			c.w.tb.Errorf("%s\ngot %s, want %q", line, reply, text)
		}
	}
	return reply
}

func (c mcpClient) call(tool, code string, want ...string) string {
	c.w.tb.Helper()
	return c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{"do":%s}}}`, tool, jsonText(code)), want...)
}

func (w *world) wantIn(what, text string, parts ...string) {
	w.tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.tb.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func (w *world) offeredID(text string) string {
	w.tb.Helper()
	found := regexp.MustCompile(`guardrun allow (dec_\w+)`).FindStringSubmatch(text)
	if found == nil {
		w.tb.Fatalf("nothing is offered in: %s", text)
	}
	return found[1]
}

func TestMCPCallsAreJudgedByTheirMarks(t *testing.T) {
	w := newServerWorld(t)
	c := w.startServer()
	for tool, runs := range map[string]bool{"peek": true, "save": true, "list_rows": true, "db_getRow": true, "get_mail": false, "get_or_create": false, "mark_read": false, "list_add": false} {
		c.call(tool, "6*7", map[bool]string{true: "did 42", false: "guardrun approve"}[runs])
		if answer := w.hookTool("gemini", "mcp__db__"+tool, "do", "0"); (answer.behavior() == "allow") != runs {
			t.Errorf("the hook's answer for %s: %+v", tool, answer)
		}
	}
	// Marks count only for their own server, and without a journal a local tool asks.
	if answer := w.hookTool("gemini", "mcp__other__save", "do", "0"); answer.behavior() != "deny" {
		t.Errorf("another server's tool: %+v", answer)
	}
	w.Write(w.Home+"/.config/guardrun/config.toml", "[sandbox]\nunguarded = [\"Server(free)\"]\n")
	free := w.startServer("--name", "free")
	free.call("save", "1", "may not be kept")
	free.call("peek", "open('"+w.Home+"/documents/diary').read()", "did private")
	c.send(`[{"id":1,"method":"tools/call","params":{"name":"get_mail"}}]`, "-32600")
	w.wantIn("the trail", w.Guardrun("audit", "--json", "--session", "s1").OK().Stdout, `"principal":"mcp__db__get_mail","arguments":"{\"do\":\"6*7\"}"`)
}

func TestMCPCallIsNotAskedAboutTwice(t *testing.T) {
	w := newServerWorld(t)
	c := w.startServer()
	w.withInput(`{"cwd":`+jsonText(w.Project)+`,"tool_name":"mcp__mail__get_mail","tool_input":{"do": "1"}}`, binary(), "hook", "--automagic", "gemini").OK()
	c.call("get_mail", "2", "refused")
	c.call("get_mail", "1", "did 1")
	c.call("get_mail", "1", "refused")
}

func TestMCPAsksForAnAgentWithoutHook(t *testing.T) {
	w := newServerWorld(t)
	w.Write("call", `{"id":1,"method":"tools/call","params":{"name":"get_or_create","arguments":{"do":"1"}}}`)
	w.wantIn("the reply", w.launchScript("robot", "guardrun mcp -- ~/servers/db < call").OK().Stdout, "refused")
}

func TestMCPCallIsUndoneWhileItsServerRuns(t *testing.T) {
	w := newServerWorld(t)
	w.Write("notes", "the only copy")
	c := w.startServer()
	c.call("save", "open('notes','w').write('lost')", "did 4")
	c.call("save", "open('second','w').write('new')", "did 3")
	var ids []string
	for line := range strings.Lines(w.Guardrun("changes", "--json").OK().Stdout) {
		var e struct {
			ID, Command string
			Running     bool
		}
		if w.must(json.Unmarshal([]byte(line), &e)); e.Running || !strings.HasPrefix(e.Command, `mcp__db__save {"do":"open(`) {
			t.Errorf("entry: %s", line)
		}
		ids = append(ids, e.ID)
	}
	if len(ids) != 2 {
		t.Fatalf("entries: %q", ids)
	}
	w.Guardrun("undo", ids[0]).OK()
	c.call("peek", "open('notes').read() + open('second').read()", "did the only copynew")
}

func TestEndingASessionsJobsSparesItsServers(t *testing.T) {
	w := newServerWorld(t)
	c := w.startServer()
	job := w.startJob("s1", "")
	w.wantIn("the jobs", w.Guardrun("jobs", "--json").OK().Stdout, `"session":"s1/servers"`)
	for _, option := range []string{"-kill ", "--kill=true ", "--kill -- "} {
		w.line("guardrun jobs "+option+job, "--session", "s2").Exits(126).Says("a job of another session")
	}
	w.line("guardrun jobs --kill").OK().Says("ended pid " + job)
	c.call("peek", "6*7", "did 42")
}

func TestLaunchNamesWhatPluginsStart(t *testing.T) {
	w := newServerWorld(t)
	w.Write(w.Home+"/.claude/settings.json", `{"enabledPlugins": {"gopls@tools": true, "off@tools": false}}`)
	w.launchScript("claude", "true").OK().Says("language servers", "plugins: gopls@tools\n")
}

func TestMCPServerIsConfined(t *testing.T) {
	w := newServerWorld(t)
	w.Setenv("ANTHROPIC_API_KEY", "agents")
	w.Setenv("JIRA_API_TOKEN", "given")
	w.Write(w.Home+"/.ssh/id_test", "key")
	w.Mkdir(w.Outside + "/data")
	c := w.startServer("--env", "JIRA_API_TOKEN")
	c.call("peek", "[os.getenv('ANTHROPIC_API_KEY'), os.getenv('JIRA_API_TOKEN')]", "did [None, 'given']")
	c.call("save", "os.remove('"+w.Home+"/documents/diary')", "isError", "blocked")
	c.call("save", "open('.git/hooks/pre-commit','w')", "isError", "blocked")
	if reply := c.call("peek", "open('"+w.Home+"/.ssh/id_test').read()", "isError", "blocked"); strings.Contains(reply, "guardrun allow") {
		t.Errorf("a key is offered: %s", reply)
	}
	read, write := "open('"+w.Home+"/documents/diary').read()", "open('"+w.Outside+"/data/x','w').write('x')"
	w.Guardrun("allow", w.offeredID(c.call("peek", read, "isError", "lets Server(db) read"))).OK()
	w.Guardrun("allow", w.offeredID(c.call("save", write, "isError", "lets Server(db) write"))).OK()
	again := w.startServer()
	again.call("peek", read, "did private")
	again.call("save", write, "did 1")
	w.wantIn("changes", w.Guardrun("changes", "--json").OK().Stdout, `data/x","change":"created"`)
	w.startServer("--name", "other").call("peek", read, "isError")
	w.Guardrun("-c", "echo y > "+w.Outside+"/data/y").Exits(126)
}

// claudeHook starts a hook as Claude Code does, and prints its status.
const claudeHook = `hook() {
	echo "{\"hook_event_name\":\"$1\",\"session_id\":\"c1\",\"cwd\":\"$PWD\",\"tool_name\":\"Bash\",\"tool_input\":{\"command\":\"git push\"}}" |
		CLAUDE_PROJECT_DIR=$PWD CLAUDE_PID=1 "$CLAUDE_CODE_SHELL_PREFIX" "$2"
	echo "status $?"
}
`

func TestUsersHooksAreConfined(t *testing.T) {
	w := newServerWorld(t)
	w.Write("check", "#!/bin/sh\ngrep -q private ~/documents/diary && exit 2\nexit 0\n")
	w.Write("log", "#!/bin/sh\necho ran >> ~/hook.log\nexit ${1:-0}\n")
	r := w.launchScript("claude", claudeHook+`
		hook PostToolUse 'grep -c PostToolUse > formatted'
		hook PreToolUse ./check
		hook PreToolUse ./log
		hook PreToolUse "./log '1'"
		hook Stop './log 1'
		hook PreToolUse 'kill -KILL $$'
		hook PreToolUse 'exit 1'`).OK().Prints("status 0\nstatus 2\nstatus 0\nstatus 2\nstatus 1\nstatus 2\nstatus 1\n").
		Says("guardrun: blocked: Hook(./check): read "+w.Home+"/documents/diary", "files: 1 created: formatted")
	if w.Read("formatted") != "1\n" || w.Exists(w.Home+"/hook.log") {
		t.Error("the hooks did not get their event, or wrote in home")
	}
	_, summary, _ := strings.Cut(r.Stderr, `guardrun: blocked: Hook('./log \'1\'')`)
	w.Guardrun("allow", w.offeredID(summary)).OK()
	w.Write(w.Home+"/.config/guardrun/config.toml", "[sandbox]\nunguarded = [\"Hook(cat *)\"]\n")
	w.launchScript("claude", claudeHook+`
		hook PreToolUse "./log '1'"
		hook Stop ./log
		hook Stop 'cat ~/documents/*'`).OK().Prints("status 1\nstatus 0\nprivatestatus 0\n").Says("unguarded, as your settings say: Hook(cat *)")
	if got := w.Read(w.Home + "/hook.log"); got != "ran\n" {
		t.Errorf("the grant is for one hook, and the log holds %q", got)
	}
}

func TestHelperAnswersNoQuestion(t *testing.T) {
	w := newServerWorld(t)
	r := w.launchScript("claude", claudeHook+`
		hook PermissionRequest 'echo own-question'
		hook PreToolUse 'sh -c "`+binary()+` hook claude"' >/dev/null
		ls "$HOME/.local/state/guardrun/dialog" 2>/dev/null
		hook PreToolUse "guardrun hook claude"
		hook PermissionRequest 'echo self-approved'`).OK()
	if !strings.HasPrefix(r.Stdout, "own-question\nstatus 0\n{") || !strings.Contains(r.Stdout, `"permissionDecision":"ask"`) || strings.Contains(r.Stdout, "self-approved") {
		t.Errorf("got %s", r.Stdout)
	}
}

func TestHookAsksAboutToolsThatRunCode(t *testing.T) {
	w := newServerWorld(t)
	for _, c := range []struct{ agent, tool, field, behavior string }{
		{"opencode", "execute", "code", "deny"}, {"pi", "notebook", "script", "deny"}, {"gemini", "nodeRepl", "text", "deny"},
		{"opencode", "todowrite", "todos", ""}, {"claude", "SlashCommand", "command", ""},
	} {
		if answer := w.hookTool(c.agent, c.tool, c.field, "x"); answer.behavior() != c.behavior || c.behavior != "" && !strings.Contains(answer.reason(), "can run code") {
			t.Errorf("%+v: got %+v", c, answer)
		}
	}
}

func TestClaudesHookTakesCursorsEvents(t *testing.T) {
	w := newHookWorld(t)
	send := func(event, fields string) string {
		return w.withInput(fmt.Sprintf(`{"cursor_version":"2","conversation_id":"c","workspace_roots":[%q],"hook_event_name":%q%s}`, w.Project, event, fields), binary(), "hook", "claude").OK().Stdout
	}
	for _, event := range []string{"sessionStart", "beforeSubmitPrompt", "preCompact", "subagentStop", "stop", "sessionEnd"} {
		send(event, "")
	}
	if got := send("preToolUse", `,"tool_name":"Shell","tool_input":{"command":"ls"}`); got != "{}\n" {
		t.Errorf("ls: %s", got)
	}
	for _, input := range []string{`"*** Delete File: README"`, `{"patch":"*** Delete File: README"}`} {
		w.wantIn("the answer", send("preToolUse", `,"tool_name":"ApplyPatch","tool_input":`+input), `"permission":"deny"`, "it deletes files")
	}
}

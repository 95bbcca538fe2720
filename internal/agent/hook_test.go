package agent

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

var calls = []struct {
	input string
	want  protocol.Call
}{
	{`{"tool_name":"Bash","tool_input":{"command":"ls"}}`, protocol.Call{Kind: protocol.KindShell, Command: "ls"}},
	{"\ufeff{\"tool_name\":\"Bash\",\r\n\"tool_input\":{\"command\":\"ls\"}}\r\n", protocol.Call{Kind: protocol.KindShell, Command: "ls"}},
	{`{"tool_name":"Bash","tool_input":{"command":"rm x","COMMAND":"ls","dir_path":"/tmp"}}`, protocol.Call{Kind: protocol.KindShell, Command: "rm x"}},
	{`{"tool_name":"Bash","tool_input":{"command":"make","run_in_background":true}}`, protocol.Call{Kind: protocol.KindShell, Command: "make", Background: true}},
	{`{"tool_name":"Monitor","tool_input":{"command":"tail -f log"}}`, protocol.Call{Kind: protocol.KindShell, Command: "tail -f log", Background: true}},
	{
		`{"tool_name":"run_shell_command","tool_input":{"command":"ls","dir_path":"sub"}}`,
		protocol.Call{Kind: protocol.KindShell, Command: "ls", Dir: "sub"},
	},
	{`{"tool_name":"NotebookEdit","tool_input":{"notebook_path":"a.ipynb"}}`, protocol.Call{Kind: protocol.KindFile, Uses: []protocol.Use{{Tool: "Edit", Arg: "a.ipynb"}}}},
	{`{"tool_name":"Grep","tool_input":{"pattern":"x"}}`, protocol.Call{Kind: protocol.KindFile, Uses: []protocol.Use{{Tool: "Read", Arg: ""}}}},
	{`{"tool_name":"replace","tool_input":{"file_path":"a"}}`, protocol.Call{Kind: protocol.KindFile, Uses: []protocol.Use{{Tool: "Edit", Arg: "a"}}}},
	{
		`{"tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\r\n*** Add File: a b\r\n+*** Add File: text\n  *** Update File: c\n*** Move to: ../d\n*** Delete File: e \n*** End Patch"}}`,
		protocol.Call{Kind: protocol.KindFile, Uses: []protocol.Use{{Tool: "Write", Arg: "a b"}, {Tool: "Edit", Arg: "c"}, {Tool: "Move", Arg: "c"}, {Tool: "Write", Arg: "../d"}, {Tool: "Delete", Arg: "e"}}},
	},
	{`{"tool_name":"mcp__db__run_query","tool_input":"text"}`, protocol.Call{Kind: protocol.KindMCP, Uses: []protocol.Use{{Tool: "mcp__db__run_query"}}}},
	{`{"tool_name":"mcp_db_run_query"}`, protocol.Call{Kind: protocol.KindMCP, Uses: []protocol.Use{{Tool: "mcp__db__run_query"}}}},
	{
		`{"tool_name":"mcp_my_db_query","mcp_context":{"server_name":"my_db","tool_name":"query"}}`,
		protocol.Call{Kind: protocol.KindMCP, Uses: []protocol.Use{{Tool: "mcp__my_db__query"}}},
	},
	{`{"tool_name":"WebFetch","tool_input":{"url":"https://a@example.com:8443/x"}}`, protocol.Call{Uses: []protocol.Use{{Tool: "WebFetch", Arg: "domain:example.com"}}}},
	{`{"tool_name":"TodoWrite","tool_input":{"todos":[]}}`, protocol.Call{Uses: []protocol.Use{{Tool: "TodoWrite"}}}},
}

var badEvents = map[string]string{
	``:     "not a hook's JSON",
	`[]`:   "not a hook's JSON",
	`null`: "no tool_name",
	`{"tool_name":"Bash","tool_input":{"command":"ls"}} {}`: "not a hook's JSON",
	`{"tool_name":"Bash"}`:                                                    "no usable command",
	`{"tool_name":"Bash","tool_input":"ls"}`:                                  "tool_input of Bash",
	`{"tool_name":"Bash","tool_input":{"command":["rm","x"]}}`:                "no usable command",
	`{"tool_name":"Write","tool_input":{"file_path":"a\u0000b"}}`:             "no usable file_path",
	`{"tool_name":"Grep","tool_input":{"path":["/"]}}`:                        "no usable path",
	`{"tool_name":"apply_patch","tool_input":{"command":"x"}}`:                "names no file",
	`{"tool_name":"PowerShell","tool_input":{"command":"x"}}`:                 "does not go through guardrun",
	`{"tool_name":"Bash","cwd":"sub","tool_input":{"command":"ls"}}`:          "not absolute",
	`{"hook_event_name":"AfterTool","tool_name":"Read","tool_input":{"a":1}}`: "not an event that comes before",
}

func TestReadEvent(t *testing.T) {
	for _, c := range calls {
		event, err := readEvent(c.input)
		if diff := cmp.Diff(protocol.Event{Calls: []protocol.Call{c.want}}, event, cmpopts.IgnoreFields(protocol.Call{}, "Input")); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", c.input, err, diff)
		}
	}
	for input, want := range badEvents {
		if _, err := readEvent(input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", input, err, want)
		}
	}
}

func TestAnswerForms(t *testing.T) {
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	const specific = `{"hookSpecificOutput":{"hookEventName":"PreToolUse",`
	for _, c := range []struct {
		agent  Adapter
		answer protocol.Answer
		want   string
	}{
		{claude{}, protocol.Answer{}, `{}`},
		{claude{}, protocol.Answer{Behavior: config.Ask, Reason: `a "b"`}, specific + `"permissionDecision":"ask","permissionDecisionReason":"a \"b\""}}`},
		{gemini{}, protocol.Answer{Behavior: config.Deny, Reason: "no"}, `{"decision":"deny","reason":"no"}`},
		{codex{}, protocol.Answer{Behavior: config.Allow}, `{}`},
		{
			codex{}, protocol.Answer{Behavior: config.Allow, Input: json.RawMessage(`{"command":"x"}`)},
			specific + `"permissionDecision":"allow","permissionDecisionReason":"guardrun","updatedInput":{"command":"x"}}}`,
		},
		// Codex would run the command, and Gemini CLI might hang.
		{codex{}, protocol.Answer{Behavior: config.Ask}, ""},
		{gemini{}, protocol.Answer{Behavior: config.Ask}, ""},
	} {
		var out bytes.Buffer
		err := WriteAnswer(c.agent, protocol.Event{}, c.answer, &out)
		if got := strings.TrimSpace(out.String()); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s %+v: got %s, %v; want %s", c.agent.Profile().Name, c.answer, got, err, c.want)
		}
	}
}

// FuzzHookInput checks that whatever is accepted leaves something to judge, and
// that the command survives both the trip to Codex and Claude Code's wrapper.
func FuzzHookInput(f *testing.F) {
	fuzztest.RequireLimits(f)
	for _, c := range calls {
		f.Add(c.input)
	}
	for input := range badEvents {
		f.Add(input)
	}
	f.Add(`{"hook_event_name":"PostToolBatch","tool_calls":[{"tool_name":"Bash","tool_input":{"command":"echo 'a'"}},{}]}`)
	f.Fuzz(func(t *testing.T, input string) {
		event, err := readEvent(input)
		if err != nil || event.Phase == protocol.CallRan {
			return
		}
		if event.Phase == protocol.BeforeCall && len(event.Calls) != 1 {
			t.Fatalf("%d calls", len(event.Calls))
		}
		for _, call := range event.Calls {
			if isShell := call.Kind == protocol.KindShell; isShell == (call.Command == "") || isShell != (len(call.Uses) == 0) {
				t.Fatalf("nothing to judge in %+v", call)
			}
			if call.Kind != protocol.KindShell {
				continue
			}
			var out bytes.Buffer
			if err := WriteAnswer(codex{}, event, protocol.Answer{Behavior: config.Deny, Reason: call.Command}, &out); err != nil || !json.Valid(out.Bytes()) {
				t.Fatalf("answer %q: %v", out.String(), err)
			}
			if wrapped, ok := Unwrap(claudeLine("true", call.Command)); ok && wrapped.Command != call.Command {
				t.Fatalf("unwrapped %q, want %q", wrapped.Command, call.Command)
			}
		}
	})
}

func readEvent(input string) (protocol.Event, error) {
	text, err := protocol.ReadInput(strings.NewReader(input))
	if err != nil {
		return protocol.Event{}, err
	}
	return protocol.ParseEvent(claude{}, text)
}

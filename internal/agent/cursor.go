package agent

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
)

// cursor is the adapter for Cursor's CLI, which has a hook but no set-up for launch.
type cursor struct{ defaults }

func (cursor) Profile() Profile {
	return Profile{Name: "cursor", Settings: ".cursor/hooks.json .cursor/hooks .cursor/mcp.json .cursor/cli.json"}
}

func (cursor) Tools() []protocol.Tool {
	return []protocol.Tool{
		protocol.AsShell.Tool("Shell", "working_directory cwd"), protocol.AsRead.Tool("Read", "file_path path"),
		protocol.AsSearch.Tool("Grep List", "file_path path"), protocol.AsWrite.Tool("Write", "file_path path"),
		protocol.AsEdit.Tool("Edit StrReplace", "file_path path"), protocol.AsDelete.Tool("Delete", "file_path path"),
		protocol.AsFetch.Tool("WebFetch Fetch", "url"), protocol.AsAgent.Tool("Task", "subagent_type"),
		protocol.AsPatch.Tool("ApplyPatch", "patch input"),
	}
}

// SplitMCP gives every tool the same server, as Cursor names none.
func (cursor) SplitMCP(name string) (server, tool string, ok bool) {
	tool, ok = strings.CutPrefix(name, "MCP:")
	return "cursor", tool, ok
}

func (cursor) Decode(text []byte, raw *protocol.RawEvent) error {
	var own struct {
		Session string   `json:"conversation_id"`
		Roots   []string `json:"workspace_roots"`
		Command string   `json:"command"`
		Path    string   `json:"file_path"`
	}
	err := json.Unmarshal(text, &own)
	raw.Session, raw.Input = cmp.Or(own.Session, raw.Session), unquoted(raw.Input)
	if len(own.Roots) > 0 {
		raw.Dir = cmp.Or(raw.Dir, own.Roots[0])
	}
	if raw.Tool == "ApplyPatch" && strings.HasPrefix(string(raw.Input), `"`) {
		raw.Input = rawjson.Of(rawjson.Object{"patch": raw.Input})
	}
	switch raw.Name {
	case "beforeShellExecution":
		raw.Name, raw.Tool, raw.Input = protocol.EventBefore, "Shell", rawjson.Of(rawjson.Object{"command": rawjson.Of(own.Command)})
	case "beforeReadFile":
		raw.Name, raw.Tool, raw.Input = protocol.EventBefore, "Read", rawjson.Of(rawjson.Object{"file_path": rawjson.Of(own.Path)})
	case "beforeMCPExecution":
		raw.Name, raw.Tool = protocol.EventBefore, "MCP:"+raw.Tool
	case "beforeSubmitPrompt":
		raw.Name = protocol.EventPrompt
	case "preCompact", "subagentStart", "subagentStop", "afterShellExecution", "afterMCPExecution", "afterFileEdit", "afterAgentResponse", "afterAgentThought":
		raw.Name = protocol.EventNotice // with no command, it changes nothing
	case "":
	default:
		raw.Name = strings.ToUpper(raw.Name[:1]) + raw.Name[1:]
	}
	return err
}

// Sent goes by the fields that only Cursor has. It also runs the hooks in Claude Code's settings.
func (cursor) Sent(event rawjson.Object) bool {
	return event["cursor_version"] != nil || event["conversation_id"] != nil && event["workspace_roots"] != nil
}

func (cursor) UsesShell(bool) bool             { return false }
func (cursor) Introduce(string) rawjson.Object { return nil }

// Reply uses the field names of every version of Cursor.
func (cursor) Reply(_ protocol.Event, a protocol.Answer) rawjson.Object {
	if a.Behavior != config.Deny {
		return rawjson.Object{}
	}
	deny, reason := rawjson.Of(string(a.Behavior)), rawjson.Of(a.Reason)
	return rawjson.Object{"permission": deny, "agent_message": reason, "user_message": reason, "decision": deny, "reason": reason}
}

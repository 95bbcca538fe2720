package protocol

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/spelling"
	"github.com/guardrun/guardrun/internal/command/program"
)

// A Role is what a tool does.
type Role string

// The roles. Most have the name that rules use for such a tool.
const (
	AsShell       Role = "Bash"
	AsMonitor     Role = "monitor" // runs a command in the background, if it has one
	AsPowerShell  Role = "PowerShell"
	AsPatch       Role = "patch"
	AsRead        Role = "Read"
	AsSearch      Role = "search" // reads the current folder, unless it has a path
	AsWrite       Role = "Write"
	AsEdit        Role = "Edit"
	AsDelete      Role = "Delete"
	AsFetch       Role = "WebFetch"
	AsPromptFetch Role = "prompt-fetch" // also fetches the URLs in its prompt
	AsSkill       Role = "Skill"
	AsAgent       Role = "Agent"
	AsOwn         Role = "own" // looks as if it ran code, but acts only through other tools
)

func (r Role) ruleName() string {
	return string(cmp.Or(map[Role]Role{AsSearch: AsRead, AsPromptFetch: AsFetch}[r], r))
}

// A Tool describes the tools of an agent that have one role.
type Tool struct {
	names, fields string
	as            Role
	PathLists     bool // a field may hold a list of paths
}

// Tool describes the named tools. The fields of their input give the path, the patch,
// the URL, or a command's folder. Both lists are separated by spaces.
func (r Role) Tool(names, fields string) Tool { return Tool{names: names, fields: fields, as: r} }

// find returns the zero Tool for one that guardrun leaves to the agent.
func find(d Dialect, name string) Tool {
	for _, tool := range d.Tools() {
		if slices.Contains(strings.Fields(tool.names), name) {
			return tool
		}
	}
	return Tool{}
}

// mcpName returns the name that rules use, mcp__SERVER__TOOL, or "" for a tool
// of no MCP server.
func mcpName(d Dialect, raw RawCall) string {
	switch {
	case strings.HasPrefix(raw.Tool, "mcp__"):
		return raw.Tool
	case raw.MCP.Server != "" && raw.MCP.Tool != "":
		return "mcp__" + raw.MCP.Server + "__" + raw.MCP.Tool
	case strings.HasPrefix(raw.Tool, "mcp_"):
		return "mcp__" + strings.Replace(strings.TrimPrefix(raw.Tool, "mcp_"), "_", "__", 1)
	}
	if server, tool, ok := d.SplitMCP(raw.Tool); ok && find(d, raw.Tool).as == "" {
		return "mcp__" + server + "__" + tool
	}
	return ""
}

// An input is the arguments of a call. An object, unlike a struct, takes no other
// letter case for a field's name, so the field that is judged is the one that
// the agent uses.
type input struct {
	fields rawjson.Object
	tool   string
	err    error
}

// texts returns what the fields hold, each a text or a list of them if lists is set.
func (in *input) texts(fields string, optional, lists bool) []string {
	var all []string
	usable := true
	for field := range strings.FieldsSeq(fields) {
		value, given := in.fields[field]
		list := []string{""}
		if given && json.Unmarshal(value, &list[0]) != nil && (!lists || json.Unmarshal(value, &list) != nil) {
			usable = false
		}
		all = append(all, slices.DeleteFunc(list, func(text string) bool { return text == "" })...)
	}
	if !usable || len(all) == 0 && !optional || slices.ContainsFunc(all, func(text string) bool { return strings.ContainsRune(text, 0) }) {
		in.err = errors.Join(in.err, fmt.Errorf("tool_input of %s has no usable %s", in.tool, strings.ReplaceAll(fields, " ", " or ")))
	}
	if len(all) == 0 {
		return []string{""}
	}
	return all
}

func (in *input) text(field string, optional bool) string { return in.texts(field, optional, false)[0] }

func readCall(d Dialect, raw RawCall) (Call, error) {
	call := Call{ID: raw.ID, Input: string(raw.Input)}
	if raw.Tool == "" {
		return call, errors.New("the input has no tool_name")
	}
	if tool := mcpName(d, raw); tool != "" {
		call.Kind, call.Uses = KindMCP, []Use{{Tool: tool}}
		return call, nil
	}
	fields, err := rawjson.Parse(raw.Input)
	if err != nil {
		return call, fmt.Errorf("tool_input of %s: %w", raw.Tool, err)
	}
	in := input{fields: fields, tool: raw.Tool}
	form := find(d, raw.Tool)
	if form.as == AsMonitor && fields["command"] == nil {
		form = Tool{}
	}
	switch form.as {
	case "", AsOwn:
		if call.Uses = []Use{{Tool: raw.Tool}}; form.as == "" && takesCode(raw.Tool, fields) {
			call.Kind = KindCode
		}
	case AsShell, AsMonitor:
		call.Kind, call.Command, call.Dir = KindShell, in.text("command", false), in.text(form.fields, true)
		call.Background = form.as == AsMonitor || string(fields["run_in_background"]) == "true"
	case AsPowerShell:
		return call, errors.New("the PowerShell tool does not go through guardrun")
	case AsPatch:
		if call.Kind, call.Uses = KindFile, patchUses(in.texts(form.fields, false, false)); len(call.Uses) == 0 {
			in.err = errors.Join(in.err, errors.New("the patch names no file"))
		}
	case AsRead, AsSearch, AsWrite, AsEdit, AsDelete:
		call.Kind = KindFile
		for _, path := range in.texts(form.fields, form.as == AsSearch, form.PathLists) {
			call.Uses = append(call.Uses, Use{form.as.ruleName(), path})
		}
	case AsFetch, AsPromptFetch, AsSkill, AsAgent:
		call.Uses, err = ownUses(form.as, raw.Tool, &in, form.fields)
	}
	return call, errors.Join(err, in.err)
}

// ownUses gives a call both the name that rules have for it and the agent's own.
func ownUses(as Role, tool string, in *input, fields string) (uses []Use, err error) {
	args := in.texts(fields, true, false)
	names := []string{tool, as.ruleName()}
	switch as {
	case AsFetch, AsPromptFetch:
		args, err = domains(args, in.text("prompt", true), as == AsPromptFetch)
	case AsSkill:
		args[0] = strings.TrimPrefix(strings.TrimSpace(args[0]), "/")
	case AsAgent:
		names = append(names, "Task") // its former name
		args[0] = cmp.Or(args[0], "general-purpose")
	}
	for _, arg := range args {
		for _, name := range names {
			if !slices.ContainsFunc(uses, func(use Use) bool { return use.Arg == arg && strings.EqualFold(use.Tool, name) }) {
				uses = append(uses, Use{name, arg})
			}
		}
	}
	return uses, err
}

func patchUses(patches []string) (uses []Use) {
	tools := map[program.Access]string{program.Write: "Write", program.Modify: "Edit", program.Delete: "Delete", program.Move: "Move"}
	for _, path := range program.AgentPatch(strings.Join(patches, "\n")) {
		uses = append(uses, Use{tools[path.Access], path.Value})
	}
	return uses
}

// takesCode goes by the name and the fields of a tool that guardrun does not know.
func takesCode(tool string, fields rawjson.Object) bool {
	for name := range fields {
		if slices.Contains([]string{"code", "script", "javascript", "python", "command", "commands", "cmd"}, strings.ToLower(name)) {
			return true
		}
	}
	return slices.ContainsFunc(spelling.Words(tool), func(word string) bool {
		return slices.Contains([]string{"execute", "exec", "eval", "evaluate", "repl"}, word)
	})
}

package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/program"
)

// Kind says how a call is judged.
type Kind int

// The kinds.
const (
	// KindOwn is any other tool of the agent's own, such as its list of tasks.
	// Only a rule that names it has a say.
	KindOwn   Kind = iota
	KindShell      // runs Call.Command
	KindFile       // does Call.Uses
	KindMCP
)

// A Call is one use of an agent's tool.
type Call struct {
	ID         string // the same in every event, if the agent gives one
	Kind       Kind
	Command    string
	Dir        string // where the command runs, if the call says; may be relative
	Background bool   // the call ends before its command does
	Uses       []Use  // for all kinds but KindShell
	Input      string // the JSON of its arguments, before the call
}

// Key returns a name for the call in Questions that no command has.
func (c Call) Key() string { return "\x00" + c.ID }

// InputWith returns the call's input with another text in one field.
func (c Call) InputWith(field, text string) string {
	input, _ := parseObject([]byte(c.Input)) // it has been read
	input[field] = encode(text)
	return string(encode(input))
}

// ChangesClaude reports whether the call may write settings that make Claude Code
// run a program outside the sandbox.
func (c Call) ChangesClaude() bool {
	return c.Kind == KindFile && slices.ContainsFunc(c.Uses, func(use Use) bool {
		// Its worktrees lie among its settings.
		path := strings.ReplaceAll(strings.ToLower(filepath.Clean(use.Arg)), ".claude/worktrees/", "")
		return use.Tool != "Read" && (strings.Contains(path, ".claude/") || strings.HasSuffix(path, ".mcp.json"))
	})
}

// A Use is a request to the gate.
type Use struct {
	Tool string // as a rule names it
	Arg  string // for KindFile a path, which may be relative
}

// An input is the arguments of a call. An object, unlike a struct, takes no other
// letter case for a field's name, so the field that is judged is the one that
// the agent uses.
type input struct {
	object
	tool string
	err  error
}

// texts returns what the fields hold, each a text or a list of them if lists is set.
func (in *input) texts(fields string, optional, lists bool) []string {
	var all []string
	usable := true
	for field := range strings.FieldsSeq(fields) {
		value, given := in.object[field]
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

func readCall(name Name, raw rawCall) (Call, error) {
	call := Call{ID: raw.ID, Input: string(raw.Input)}
	if raw.Tool == "" {
		return call, errors.New("the input has no tool_name")
	}
	if tool := mcpName(name, raw); tool != "" {
		call.Kind, call.Uses = KindMCP, []Use{{Tool: tool}}
		return call, nil
	}
	fields, err := parseObject(raw.Input)
	if err != nil {
		return call, fmt.Errorf("tool_input of %s: %w", raw.Tool, err)
	}
	in := input{object: fields, tool: raw.Tool}
	form := formOf(name, raw.Tool)
	if raw.Tool == "Monitor" && fields["command"] == nil {
		form = toolForm{}
	}
	switch form.as {
	case "":
		call.Uses = []Use{{Tool: raw.Tool}}
	case asShell:
		call.Kind, call.Command, call.Dir = KindShell, in.text("command", false), in.text(form.fields, true)
		call.Background = raw.Tool == "Monitor" || string(fields["run_in_background"]) == "true"
	case asPowerShell:
		return call, errors.New("the PowerShell tool does not go through guardrun")
	case asPatch:
		if call.Kind, call.Uses = KindFile, patchUses(in.texts(form.fields, false, false)); len(call.Uses) == 0 {
			in.err = errors.Join(in.err, errors.New("the patch names no file"))
		}
	case asRead, asSearch, asWrite, asEdit, asDelete:
		call.Kind = KindFile
		for _, path := range in.texts(form.fields, form.as == asSearch, name == Copilot) {
			call.Uses = append(call.Uses, Use{form.as.tool(), path})
		}
	case asFetch, asSkill, asAgent:
		call.Uses, err = ownUses(form.as, raw.Tool, &in, form.fields)
	}
	return call, errors.Join(err, in.err)
}

// ownUses gives a call both the name that rules have for it and the agent's own.
func ownUses(as role, tool string, in *input, fields string) (uses []Use, err error) {
	args := in.texts(fields, true, false)
	names := []string{tool, as.tool()}
	switch as {
	case asFetch:
		args, err = domains(args, in.text("prompt", true), tool == "web_fetch")
	case asSkill:
		args[0] = strings.TrimPrefix(strings.TrimSpace(args[0]), "/")
	case asAgent:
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

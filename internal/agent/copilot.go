package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
)

// copilot is the adapter for Copilot CLI. Its shell cannot be chosen, so the hook
// rewrites each command.
type copilot struct{ defaults }

func (copilot) Profile() Profile {
	return Profile{Name: "copilot", Programs: "copilot", Settings: ".github/hooks .github/mcp.json .github/copilot", SkipsOwnQuestion: true}
}

func (copilot) Inspect(l *Launch) (Choices, error) {
	added, _ := l.values("--add-dir")
	return Choices{Folders: folders(added)}, nil
}

// Configure passes the hook as a plugin.
func (copilot) Configure(l *Launch) error {
	if err := errors.Join(l.refuseRemote("--cloud", "--connect"), l.refuseSubcommand(nil, "app")); err != nil {
		return err
	}
	for _, pattern := range l.lists("--deny-tool") {
		if strings.Contains(pattern, "shell(") {
			return hint.Wrap(fmt.Errorf("--deny-tool %s would match no command, as copilot sees only guardrun", pattern),
				"make it a rule of guardrun's: guardrun rules add deny 'Bash(COMMAND *)'")
		}
	}
	if err := checkCopilotSettings(l); err != nil {
		return err
	}
	if err := guardCopilotServers(l); err != nil {
		return err
	}
	handler := json.RawMessage(fmt.Sprintf(`[{"type":"command","bash":%s,"timeoutSec":%d}]`, rawjson.Of(l.hookLine()), hookSeconds))
	hooks := rawjson.Object{"sessionStart": handler, "preToolUse": handler, "postToolUse": handler, "postToolUseFailure": handler, "agentStop": handler}
	l.Args = append([]string{"--plugin-dir", l.Folder.Path("guardrun-plugin")}, l.Args...)
	return errors.Join(
		l.Folder.Write("guardrun-plugin/plugin.json", []byte(`{"name":"guardrun","hooks":"hooks.json"}`)),
		l.Folder.Write("guardrun-plugin/hooks.json", rawjson.Of(rawjson.Object{"version": json.RawMessage("1"), "hooks": rawjson.Of(hooks)})),
	)
}

// checkCopilotSettings looks for the switch that turns every hook off. Copilot
// CLI reads Claude Code's project settings too.
func checkCopilotSettings(l *Launch) error {
	own := cmp.Or(l.getenv("COPILOT_HOME"), filepath.Join(home.Dir(), ".copilot"))
	files := []string{filepath.Join(own, "settings.json"), filepath.Join(own, "config.json")}
	dirs, _ := l.values("-C")
	start, err := filepath.Abs(cmp.Or(dirs...))
	if err != nil {
		return err
	}
	for dir := range paths.Upward(start) {
		for _, folder := range []string{".github/copilot", ".claude"} {
			files = append(files, filepath.Join(dir, folder, "settings.json"), filepath.Join(dir, folder, "settings.local.json"))
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || filepath.Dir(dir) == home.Dir() {
			break
		}
	}
	for _, file := range files {
		text, err := readSettings(file)
		if err != nil {
			return err
		}
		var settings struct{ DisableAllHooks bool }
		if _ = json.Unmarshal(rawjson.WithoutComments(text), &settings); settings.DisableAllHooks {
			return l.toolsUnguarded("disableAllHooks in "+file+" turns the hook off", "take that setting out")
		}
	}
	return nil
}

func (copilot) Tools() []protocol.Tool {
	tools := []protocol.Tool{
		protocol.AsShell.Tool("bash Bash", ""), protocol.AsPowerShell.Tool("powershell", ""), protocol.AsPatch.Tool("apply_patch", "input patch"),
		protocol.AsRead.Tool("view Read", "path"), protocol.AsSearch.Tool("grep rg glob Grep Glob", "paths path"),
		protocol.AsWrite.Tool("create Write", "path"), protocol.AsEdit.Tool("edit str_replace_editor Edit", "path"),
		protocol.AsPromptFetch.Tool("web_fetch", "url"), protocol.AsFetch.Tool("WebFetch", "url"),
		protocol.AsSkill.Tool("skill", "skill"), protocol.AsAgent.Tool("task Agent", "agent_type"),
	}
	for i := range tools {
		tools[i].PathLists = true
	}
	return tools
}

func (copilot) SplitMCP(name string) (server, tool string, ok bool) {
	i := strings.LastIndexByte(name, '-')
	return name[:max(i, 0)], name[i+1:], i >= 0
}

// Decode tells the event by its fields, as Copilot CLI does not name it.
func (copilot) Decode(text []byte, raw *protocol.RawEvent) error {
	var own struct {
		SessionID, ToolName, StopReason string
		ToolArgs, ToolResult, Error     json.RawMessage
	}
	if err := json.Unmarshal(text, &own); err != nil {
		return err
	}
	if raw.Session = cmp.Or(own.SessionID, raw.Session); own.ToolName != "" {
		raw.Tool, raw.Input = own.ToolName, own.ToolArgs
	}
	switch {
	case raw.Name != "":
	case own.ToolResult != nil || own.Error != nil:
		raw.Name = protocol.EventRan
	case own.StopReason != "":
		raw.Name = protocol.EventStop
	case raw.Source != "":
		raw.Name = protocol.EventStart
	}
	var editor struct{ Command string }
	switch raw.Input = unquoted(raw.Input); {
	case strings.HasPrefix(string(raw.Input), `"`) && (raw.Tool == "apply_patch" || raw.Tool == "Edit"):
		raw.Tool, raw.Input = "apply_patch", rawjson.Of(rawjson.Object{"input": raw.Input})
	case raw.Tool == "str_replace_editor" && json.Unmarshal(raw.Input, &editor) == nil && editor.Command == "view":
		raw.Tool = "view"
	}
	return nil
}

func (copilot) Reroute(call protocol.Call, guardrun func() ([]string, error)) (json.RawMessage, error) {
	words, err := guardrun()
	return call.InputWith("command", rerouted(words, call.Command)), err
}

// Reply gives a yes, which skips Copilot CLI's own question, only along with a rerouted command.
func (copilot) Reply(_ protocol.Event, a protocol.Answer) rawjson.Object {
	switch behavior := rawjson.Of(string(a.Behavior)); {
	case a.Behavior == config.Deny:
		return rawjson.Object{"permissionDecision": behavior, "permissionDecisionReason": rawjson.Of(a.Reason)}
	case a.Input != nil:
		return rawjson.Object{"permissionDecision": behavior, "modifiedArgs": a.Input}
	}
	return rawjson.Object{}
}

func (copilot) Introduce(text string) rawjson.Object {
	return rawjson.Object{"additionalContext": rawjson.Of(text)}
}

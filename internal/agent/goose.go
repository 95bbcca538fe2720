package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
)

// goose is the adapter for goose, whose hook only the user can add.
type goose struct{ defaults }

func (goose) Profile() Profile {
	return Profile{Name: "goose", Programs: "goose", ShellVariable: "GOOSE_SHELL", Settings: ".agents/plugins"}
}

func (goose) Configure(l *Launch) error {
	l.Unguarded = append(l.Unguarded, "its extensions and your own hooks")
	l.useShell("GOOSE_SHELL", "SHELL")
	file := filepath.Join(home.Dir(), ".agents", "plugins", "guardrun", "hooks", "hooks.json")
	if _, err := os.Stat(file); err != nil {
		l.Notice = hint.Wrap(errors.New("goose's shell commands are guarded, but its file tools are not"), fmt.Sprintf(
			`put in %s: {"hooks": {"PreToolUse": [{"hooks": [{"command": "guardrun hook goose", "timeout": %d, "on_failure": "block"}]}]}}`,
			file, hookSeconds))
	}
	return nil
}

func (goose) Tools() []protocol.Tool {
	return []protocol.Tool{
		protocol.AsShell.Tool("shell developer__shell", ""), protocol.AsRead.Tool("read_image", "source"), protocol.AsSearch.Tool("tree analyze", "path"),
		protocol.AsWrite.Tool("write developer__write", "path"), protocol.AsEdit.Tool("edit developer__edit", "path"),
	}
}

func (goose) SplitMCP(name string) (extension, tool string, ok bool) {
	extension, tool, ok = strings.Cut(name, "__")
	return extension, tool, ok && !slices.Contains([]string{"todo", "chatrecall", "skills"}, extension)
}

func (goose) Decode(text []byte, raw *protocol.RawEvent) error {
	var own struct {
		Event string `json:"event"`
		Dir   string `json:"working_dir"`
		ID    string `json:"tool_call_id"`
	}
	err := json.Unmarshal(text, &own)
	raw.Name, raw.Dir, raw.ID = cmp.Or(own.Event, raw.Name), cmp.Or(own.Dir, raw.Dir), own.ID
	return err
}

func (goose) UsesShell(bool) bool                { return isGuardrunShell(os.Getenv("GOOSE_SHELL")) }
func (goose) ExpandPath(_, path string) []string { return []string{fromFileURL(path), path} }
func (goose) Introduce(string) rawjson.Object    { return nil }

func (goose) Reply(_ protocol.Event, a protocol.Answer) rawjson.Object {
	if a.Behavior != config.Deny {
		return nil // goose takes {} for a failure
	}
	return rawjson.Object{"decision": rawjson.Of("block"), "reason": rawjson.Of(a.Reason)}
}

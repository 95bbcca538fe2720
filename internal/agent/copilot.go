package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
)

// wireCopilot passes the hook as a plugin. Copilot CLI lets nobody choose its
// shell, so the hook sends each command through guardrun.
func wireCopilot(l *Launch) error {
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
	dir := filepath.Join(string(l.Folder), "guardrun-plugin")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	handler := json.RawMessage(fmt.Sprintf(`[{"type":"command","bash":%s,"timeoutSec":%d}]`, encode(l.hookLine(Copilot)), hookSeconds))
	hooks := object{"sessionStart": handler, "preToolUse": handler, "postToolUse": handler, "postToolUseFailure": handler, "agentStop": handler}
	l.Args = append([]string{"--plugin-dir", dir}, l.Args...)
	return errors.Join(
		l.Folder.write("guardrun-plugin/plugin.json", []byte(`{"name":"guardrun","hooks":"hooks.json"}`)),
		l.Folder.write("guardrun-plugin/hooks.json", encode(object{"version": json.RawMessage("1"), "hooks": encode(hooks)})),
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
		var settings struct{ DisableAllHooks bool }
		if _ = json.Unmarshal(plainJSON(file), &settings); settings.DisableAllHooks {
			return toolsUnguarded(Copilot, "disableAllHooks in "+file+" turns the hook off", "take that setting out")
		}
	}
	return nil
}

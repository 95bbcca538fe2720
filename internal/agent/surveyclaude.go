package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
)

// claudeHookSwitches are the variables that turn Claude Code's hooks off.
var claudeHookSwitches = []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"}

func surveyClaude(l *Launch) (Terms, error) {
	if err := l.refuseRemote("--cloud", "--remote", "--environment", "--pool", "--desktop", "--bg", "--background"); err != nil {
		return Terms{}, err
	}
	values := []string{"-p", "--print", "-n", "--name", "--agent", "-w", "--worktree", "-r", "--resume", "--add-dir"}
	if err := l.refuseSubcommand(values, "agents", "attach", "respawn", "daemon", "remote-control", "rc", "ssh"); err != nil {
		return Terms{}, err
	}
	if i := l.option("--bare", "--safe-mode"); i >= 0 {
		return Terms{}, hookIsOff(l.Args[i], "leave it out")
	}
	for _, name := range claudeHookSwitches {
		if !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(strings.TrimSpace(l.getenv(name)))) {
			return Terms{}, hookIsOff(name, "unset it")
		}
	}
	managed := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	return Terms{Folders: folders(l.lists("--add-dir"))}, checkManagedClaude(managed)
}

func hookIsOff(cause, remedy string) error {
	return hint.Wrap(fmt.Errorf("%s turns claude's hooks off, so its file and MCP tools would go around guardrun", cause), remedy)
}

// checkManagedClaude reads an organisation's settings, which override those that
// launch passes.
func checkManagedClaude(dir string) error {
	more, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json"))
	for _, file := range append(more, filepath.Join(dir, "managed-settings.json")) {
		text, _ := os.ReadFile(file)
		settings, _ := parseObject(text) // Claude Code reports a damaged one
		for _, key := range []string{"disableAllHooks", "allowManagedHooksOnly"} {
			if string(settings[key]) == "true" {
				return hookIsOff(key+" in "+file, "ask whoever manages this machine to allow hooks")
			}
		}
	}
	return nil
}

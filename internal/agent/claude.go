package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/setting"
)

// claude is the adapter for Claude Code.
type claude struct{ defaults }

func (claude) Profile() Profile {
	return Profile{
		Name: "claude", Programs: "claude claude-code",
		ShellVariable: "CLAUDE_CODE_SHELL", SessionVariable: "CLAUDE_CODE_SESSION_ID", MarkerVariable: "CLAUDECODE",
		Settings:         ".mcp.json .claude/settings.json .claude/settings.local.json .claude/hooks .claude/skills .claude/agents .claude/commands .claude/plugins",
		Worktrees:        ".claude/worktrees",
		SkipsOwnQuestion: true, RunsBothHooks: true, ReportsFailure: true,
	}
}

func claudeDir(name string) string { return home.Path("CLAUDE_CONFIG_DIR", ".claude", name) }

// claudeHookSwitches are the variables that turn Claude Code's hooks off.
const claudeHookSwitches = "CLAUDE_CODE_SIMPLE CLAUDE_CODE_SAFE_MODE"

func (claude) Inspect(l *Launch) (Choices, error) {
	if err := l.refuseRemote("--cloud", "--remote", "--environment", "--pool", "--desktop", "--bg", "--background"); err != nil {
		return Choices{}, err
	}
	values := []string{"-p", "--print", "-n", "--name", "--agent", "-w", "--worktree", "-r", "--resume", "--add-dir"}
	if err := l.refuseSubcommand(values, "agents", "attach", "respawn", "daemon", "remote-control", "rc", "ssh"); err != nil {
		return Choices{}, err
	}
	if i := l.option("--bare", "--safe-mode"); i >= 0 {
		return Choices{}, claudeHooksOff(l.Args[i], "leave it out")
	}
	for name := range strings.FieldsSeq(claudeHookSwitches) {
		if !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(strings.TrimSpace(l.getenv(name)))) {
			return Choices{}, claudeHooksOff(name, "unset it")
		}
	}
	managed := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	return Choices{Folders: folders(l.lists("--add-dir"))}, checkManagedClaude(managed)
}

func claudeHooksOff(cause, remedy string) error {
	return hint.Wrap(fmt.Errorf("%s turns claude's hooks off, so its file and MCP tools would go around guardrun", cause), remedy)
}

// checkManagedClaude reads an organisation's settings, which override those that
// launch passes.
func checkManagedClaude(dir string) error {
	more, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json"))
	for _, file := range append(more, filepath.Join(dir, "managed-settings.json")) {
		text, _ := os.ReadFile(file)
		settings, _ := rawjson.Parse(text) // Claude Code reports a damaged one
		for _, key := range []string{"disableAllHooks", "allowManagedHooksOnly"} {
			if string(settings[key]) == "true" {
				return claudeHooksOff(key+" in "+file, "ask whoever manages this machine to allow hooks")
			}
		}
	}
	return nil
}

func (claude) RuleFiles(_ *Launch, project string) []RuleFile {
	parse := func(f *RuleFile, text []byte) { f.Imported, f.Err = setting.Import(f.Path, text) }
	return slices.Concat(
		readRuleFiles(RuleFile{Scope: setting.User}, claudeDir(""), "settings.json", parse),
		readRuleFiles(RuleFile{Scope: setting.Local}, filepath.Join(project, ".claude"), "settings.json", parse),
		readRuleFiles(RuleFile{Scope: setting.Local}, filepath.Join(project, ".claude"), "settings.local.json", parse))
}

// Configure names the shell in a settings file too, because the variables of a
// project's settings override the environment.
func (claude) Configure(l *Launch) error {
	env := map[string]string{
		"CLAUDE_CODE_SHELL":                          l.Folder.Shell(),
		"CLAUDE_CODE_DISABLE_IN_PROCESS_SHELL_READS": "1",
		// Sessions that are sent to the background run under a shared daemon.
		"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1",
	}
	for name := range strings.FieldsSeq(claudeHookSwitches) {
		env[name] = "0"
	}
	for name, value := range env {
		l.setenv(name, value)
	}
	l.tidyLibraryPath()

	given, err := takeClaudeSettings(l)
	if err != nil {
		return fmt.Errorf("claude's --settings: %w", err)
	}
	handler := json.RawMessage(fmt.Sprintf(
		`[{"hooks":[{"type":"command","command":%s,"timeout":%d}]}]`, rawjson.Of(l.hookLine()), hookSeconds))
	// The other events decide nothing, and status 2 would hold up the session.
	report := json.RawMessage(fmt.Sprintf(
		`[{"hooks":[{"type":"command","command":%s}]}]`, rawjson.Of(quote.Word(l.Folder.Program())+" hook claude")))
	ours := rawjson.Object{
		"disableAllHooks": json.RawMessage("false"),
		"env":             rawjson.Of(env),
		"hooks": rawjson.Of(rawjson.Object{
			protocol.EventStart: report, protocol.EventBefore: handler, protocol.EventRan: report, protocol.EventFailed: report,
			protocol.EventBatch: report, protocol.EventPrompt: report, protocol.EventEnd: report,
		}),
	}
	const name = "claude-settings.json"
	l.Args = append([]string{"--settings", l.Folder.Path(name)}, l.Args...)
	return l.Folder.Write(name, rawjson.Merge(rawjson.Of(given), rawjson.Of(ours)))
}

// takeClaudeSettings removes each --settings from the arguments, and returns
// those of the last, which is the only one that Claude Code would read.
func takeClaudeSettings(l *Launch) (rawjson.Object, error) {
	var values []string
	for i := l.option("--settings"); i >= 0; i = l.option("--settings") {
		_, value, joined := strings.Cut(l.Args[i], "=")
		end := i + 1
		if !joined && end < len(l.Args) {
			value, end = l.Args[end], end+1
		}
		values = append(values, value)
		l.Args = slices.Concat(l.Args[:i], l.Args[end:])
	}
	if len(values) == 0 {
		return rawjson.Object{}, nil
	}
	if strings.HasPrefix(strings.TrimSpace(values[0]), "{") {
		return rawjson.Parse([]byte(values[0]))
	}
	text, err := os.ReadFile(values[0])
	if err != nil {
		return nil, err
	}
	return rawjson.Parse(text)
}

// tidyLibraryPath drops the entries of LD_LIBRARY_PATH that are not absolute.
// Claude Code would do so ahead of every command, and the gate asks about a line
// that assigns to that variable.
func (l *Launch) tidyLibraryPath() {
	const name = "LD_LIBRARY_PATH"
	if dirs := filepath.SplitList(l.getenv(name)); len(dirs) > 0 {
		l.setenv(name, strings.Join(slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) }), ":"))
	}
}

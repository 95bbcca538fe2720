package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/roots"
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
		"CLAUDE_CODE_SHELL": l.Folder.Shell(),
		claudePrefix:        l.Folder.Prefix(),
		"CLAUDE_CODE_DISABLE_IN_PROCESS_SHELL_READS": "1",
		// Sessions that are sent to the background run under a shared daemon.
		"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1",
	}
	for name := range strings.FieldsSeq(claudeHookSwitches) {
		env[name] = "0"
	}
	if err := prepareClaudeHelpers(l); err != nil {
		return err
	}
	for name, value := range env {
		l.setenv(name, value)
	}
	l.tidyLibraryPath()

	given, err := takeClaudeSettings(l)
	if err != nil {
		return fmt.Errorf("claude's --settings: %w", err)
	}
	noteClaudeHooks(l, given)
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
	values, l.Args = l.values("--settings")
	last := lastOf(values, "{}")
	if strings.HasPrefix(strings.TrimSpace(last), "{") {
		return rawjson.Parse([]byte(last))
	}
	text, err := os.ReadFile(last) // the user may name a pipe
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

// Tools includes those of Codex and Gemini CLI. The three share one format of events
// and no tool's name, so each hook judges the tools of all.
func (claude) Tools() []protocol.Tool {
	return slices.Concat(codexTools(), geminiTools(), []protocol.Tool{
		protocol.AsShell.Tool("Bash", ""), protocol.AsMonitor.Tool("Monitor", ""), protocol.AsPowerShell.Tool("PowerShell", ""),
		protocol.AsRead.Tool("Read", "file_path"), protocol.AsSearch.Tool("Glob Grep", "path"), protocol.AsWrite.Tool("Write", "file_path"),
		protocol.AsEdit.Tool("Edit MultiEdit", "file_path"), protocol.AsEdit.Tool("NotebookEdit", "notebook_path"),
		protocol.AsFetch.Tool("WebFetch", "url"), protocol.AsSkill.Tool("Skill", "skill"), protocol.AsAgent.Tool("Agent Task", "subagent_type"),
		protocol.AsOwn.Tool("SlashCommand", ""),
	})
}

func (claude) UsesShell(bool) bool { return isGuardrunShell(os.Getenv("CLAUDE_CODE_SHELL")) }
func (claude) HasDialog() bool     { return os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0" }

func (claude) ExpandPath(_, path string) []string { return []string{path, strings.TrimSpace(path)} }

// Reply withholds a yes that would do too much. A yes turns off Claude Code's own
// question, which only the sandbox can replace, and it would lift plan mode.
func (c claude) Reply(event protocol.Event, a protocol.Answer) rawjson.Object {
	if a.Behavior == "" || a.Behavior == config.Allow && (!c.UsesShell(false) || event.Mode == "plan" || slices.ContainsFunc(event.Calls, changesClaudeSettings)) {
		return rawjson.Object{}
	}
	return permissionDecision(a)
}

func permissionDecision(a protocol.Answer) rawjson.Object {
	specific := rawjson.Object{
		"hookEventName":            rawjson.Of(protocol.EventBefore),
		"permissionDecision":       rawjson.Of(string(a.Behavior)),
		"permissionDecisionReason": rawjson.Of(cmp.Or(a.Reason, "guardrun")),
	}
	if a.Input != nil {
		specific["updatedInput"] = a.Input
	}
	return rawjson.Object{"hookSpecificOutput": rawjson.Of(specific)}
}

// changesClaudeSettings reports whether a call may write settings that make Claude Code
// run a program outside the sandbox.
func changesClaudeSettings(c protocol.Call) bool {
	return c.Kind == protocol.KindFile && slices.ContainsFunc(c.Uses, func(use protocol.Use) bool {
		// A worktree lies under .claude, but is no setting.
		path := strings.ReplaceAll(strings.ToLower(filepath.Clean(use.Arg)), ".claude/worktrees/", "")
		return use.Tool != "Read" && (strings.Contains(path, ".claude/") || strings.HasSuffix(path, ".mcp.json"))
	})
}

// OwnsFile accepts a plan, and the project's memory. For reading, all that Claude Code
// has stored about the project counts, such as a long result of a tool.
func (claude) OwnsFile(path string, reading bool, project roots.Project) bool {
	const maxName = 200 // a longer one is cut, and ends in a digest
	path = paths.Real(path)
	permitted := reading || filepath.Ext(path) == ".md"
	if paths.Within(path, paths.Real(claudeDir("plans"))) {
		return permitted
	}
	projects := paths.Real(claudeDir("projects"))
	if !paths.Within(path, projects) {
		return false
	}
	folders := []string{project.Repository, project.Dir, os.Getenv("CLAUDE_PROJECT_DIR")}
	name, rest, _ := strings.Cut(paths.Below(path, projects), string(filepath.Separator))
	return (reading || permitted && strings.HasPrefix(rest, "memory"+string(filepath.Separator))) && slices.ContainsFunc(folders, func(dir string) bool {
		want := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(dir, "-")
		return dir != "" && name[:min(len(name), maxName)] == want[:min(len(want), maxName)]
	})
}

// Unwrap takes a list that ends in: && eval 'COMMAND' && pwd -P. The line by which
// Claude Code reads the environment ends in: && env.
func (claude) Unwrap(line string) (Wrapped, bool) {
	if !strings.Contains(line, "pwd -P") && !strings.HasSuffix(line, "} && env") {
		return Wrapped{}, false
	}
	statements := parse(line)
	if len(statements) == 0 || slices.ContainsFunc(statements, isSubshell) {
		return Wrapped{}, false
	}
	list, ok := statements[len(statements)-1].Cmd.(*syntax.BinaryCmd)
	if rest, looks := strings.CutSuffix(line, " && env"); ok && looks && int(list.Y.Pos().Offset()) == len(line)-len("env") {
		return Wrapped{Command: "env", Frame: rest + " && :", IsSetup: true}, true
	}
	if !ok || list.Op != syntax.AndStmt || strings.Join(words(line, list.Y), " ") != "pwd -P" {
		return Wrapped{}, false
	}
	eval := list.X
	if before, ok := eval.Cmd.(*syntax.BinaryCmd); ok && before.Op == syntax.AndStmt {
		eval = before.Y
	}
	args := words(line, eval)
	if len(args) != 2 || args[0] != "eval" {
		return Wrapped{}, false
	}
	word := eval.Cmd.(*syntax.CallExpr).Args[1]
	return Wrapped{Command: args[1], Frame: line[:word.Pos().Offset()] + ":" + line[word.End().Offset():]}, true
}

// Intercept takes the line that would dump the user's aliases and functions into a
// snapshot, and makes that file empty; Claude Code then adds its own functions and PATH.
// Every later command sources the snapshot, so no command may write it, and an alias
// would give a word another meaning than the gate saw.
func (claude) Intercept(line string) (Interception, error) {
	path := claudeSnapshot(line)
	if path == "" {
		return NotIntercepted, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = file.WriteString("# guardrun leaves out the aliases and functions of the user's shell.\n")
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return Handled, fmt.Errorf("the snapshot of Claude Code's shell: %w", err)
	}
	return Handled, nil
}

// claudeSnapshot returns the file that such a line would write, or "" for any other line.
func claudeSnapshot(line string) string {
	const variable = "SNAPSHOT_FILE="
	// The assignment stands on one of the first lines, which bounds the parsing.
	head := line[:min(len(line), 4096)]
	before, after, ok := strings.Cut(head, variable)
	if !ok {
		return ""
	}
	value, _, _ := strings.Cut(after, "\n")
	statements := parse(before + variable + value)
	if len(statements) == 0 {
		return ""
	}
	call, ok := statements[len(statements)-1].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) > 0 || len(call.Assigns) != 1 || call.Assigns[0].Value == nil || int(call.Pos().Offset()) != len(before) {
		return ""
	}
	path, _ := literal(head, call.Assigns[0].Value)
	dir := claudeDir("shell-snapshots")
	if named, _ := filepath.Match("snapshot-*.sh", filepath.Base(path)); !named || !filepath.IsAbs(path) || path != filepath.Join(dir, filepath.Base(path)) {
		return ""
	}
	return path
}

func (claude) Sourced() []string {
	if os.Getenv("CLAUDE_CODE_SHELL") == "" {
		return nil
	}
	return []string{claudeDir("shell-snapshots"), claudeDir("rm-guard"), claudeDir("session-env")}
}

func (c claude) Prologue() string {
	session := os.Getenv("CLAUDE_CODE_SESSION_ID")
	if c.Sourced() == nil || !filepath.IsLocal(session) {
		return ""
	}
	dir := filepath.Join(claudeDir("session-env"), session)
	files, _ := os.ReadDir(dir)
	var all strings.Builder
	for _, file := range files {
		all.WriteString(smallfile.Text(filepath.Join(dir, file.Name())) + "\n")
	}
	return all.String()
}

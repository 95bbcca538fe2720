package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/atomicfile"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/smallfile"
)

// gemini is the adapter for Gemini CLI, which runs the first bash on PATH.
type gemini struct{ defaults }

func (gemini) Profile() Profile {
	return Profile{
		Name: "gemini", Programs: "gemini gemini-cli", MarkerVariable: "GEMINI_CLI", KeepsOwnQuestion: true,
		Settings:  ".gemini/settings.json .gemini/.env .gemini/hooks .gemini/extensions .gemini/agents .gemini/policies",
		Worktrees: ".gemini/worktrees",
	}
}

const (
	geminiExtension = "guardrun"
	// extensionLine is the extension's hook. Only guardrun's bash acts on it, so the
	// extension does nothing without launch.
	extensionLine = ": guardrun hook gemini"
	// extendedFile marks a launch whose hook is the extension's.
	extendedFile = "gemini-extension"
)

// Inspect refuses to turn off a sandbox that the user has chosen: it confines all of
// Gemini CLI, and guardrun's only the commands.
func (gemini) Inspect(l *Launch) (Choices, error) {
	// The files may have comments, which a JSON parser would refuse.
	chosen := regexp.MustCompile(`(?m)^[^/\n]*"sandbox"\s*:\s*(true|"(docker|podman|sandbox-exec|runsc|lxc|true)"|\{[^}]*"enabled"\s*:\s*true)`)
	for _, dir := range []string{cmp.Or(l.getenv("GEMINI_CLI_HOME"), home.Dir()), "."} {
		file := filepath.Join(dir, ".gemini", "settings.json")
		// Configure refuses a file that cannot be read.
		if l.getenv("GEMINI_SANDBOX") != "false" && chosen.MatchString(smallfile.Text(file)) {
			return Choices{}, hint.Wrap(fmt.Errorf("%s asks for gemini's own sandbox, in which guardrun is not", file),
				"to have guardrun's in its place, launch with GEMINI_SANDBOX=false")
		}
	}
	return Choices{Folders: folders(strings.Split(strings.Join(l.lists("--include-directories"), ","), ","))}, nil
}

// Configure adds the hook as an extension: Gemini CLI reads settings beyond the
// user's and the project's only from a folder that root owns.
func (gemini) Configure(l *Launch) error {
	if l.option("-s", "--sandbox") >= 0 || l.getenv("GEMINI_SANDBOX") != "" && l.getenv("GEMINI_SANDBOX") != "false" {
		return hint.Wrap(errors.New("in gemini's own sandbox, commands would run where guardrun is not"),
			"leave out --sandbox, and unset GEMINI_SANDBOX")
	}
	l.setenv("GEMINI_SANDBOX", "false")
	l.setenv("GEMINI_PROJECT_DIR", "") // it marks a hook, so no .env file may set it
	dir := filepath.Join(cmp.Or(l.getenv("GEMINI_CLI_HOME"), home.Dir()), ".gemini")
	obstacle, err := geminiObstacle(l, dir)
	if err != nil {
		return err
	}
	if obstacle == "" {
		if err := installGeminiExtension(l, filepath.Join(dir, "extensions", geminiExtension)); err != nil {
			obstacle = "the extension cannot be set up: " + err.Error()
		}
	}
	file := filepath.Join(dir, "settings.json")
	if text, _ := readSettings(file); obstacle != "" && !bytes.Contains(rawjson.WithoutComments(text), []byte(" hook gemini")) {
		return l.toolsUnguarded(obstacle, fmt.Sprintf(
			`change that, or add to %s: "hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "guardrun hook gemini", "timeout": %d}]}]}`,
			file, hookSeconds*1000))
	}
	return errors.Join(l.usePath(), preloadGemini(l))
}

// geminiObstacle says what would keep the extension from loading. It fails if no
// hook would run at all.
func geminiObstacle(l *Launch, dir string) (obstacle string, err error) {
	system := "/etc/gemini-cli/settings.json"
	if runtime.GOOS == "darwin" {
		system = "/Library/Application Support/GeminiCli/settings.json"
	}
	system = cmp.Or(l.getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), system)
	defaults := cmp.Or(l.getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json"))
	for _, file := range []string{defaults, filepath.Join(dir, "settings.json"), filepath.Join(".gemini", "settings.json"), system} {
		var settings struct {
			HooksConfig struct {
				Enabled  *bool
				Disabled []string
			}
			Security struct{ AllowedExtensions []string }
		}
		text, err := readSettings(file)
		if err != nil {
			return "", err
		}
		_ = json.Unmarshal(rawjson.WithoutComments(text), &settings)
		hooks := settings.HooksConfig
		if hooks.Enabled != nil && !*hooks.Enabled || slices.ContainsFunc(hooks.Disabled, func(name string) bool { return strings.Contains(name, "guardrun") }) {
			return "", l.toolsUnguarded("hooksConfig in "+file+" turns guardrun's hook off", "take that setting out")
		}
		if len(settings.Security.AllowedExtensions) > 0 {
			obstacle = "allowedExtensions in " + file + " keeps guardrun's extension out"
		}
	}
	var enablement map[string]struct{ Overrides []string }
	text, err := readSettings(filepath.Join(dir, "extensions", "extension-enablement.json"))
	_ = json.Unmarshal(rawjson.WithoutComments(text), &enablement)
	if slices.ContainsFunc(enablement[geminiExtension].Overrides, func(rule string) bool { return strings.HasPrefix(rule, "!") }) {
		obstacle = "gemini extensions disable has turned guardrun's extension off"
	}
	return obstacle, err
}

func installGeminiExtension(l *Launch, dir string) error {
	group := func(matcher string) json.RawMessage {
		return json.RawMessage(fmt.Sprintf(`[{"matcher":%q,"hooks":[{"name":"guardrun","type":"command","command":%q,"timeout":%d}]}]`,
			matcher, extensionLine, hookSeconds*1000))
	}
	hooks := rawjson.Object{
		protocol.EventStart: group("*"), "BeforeAgent": group("*"), "AfterAgent": group("*"), protocol.EventNotice: group("*"),
		"BeforeTool": group("*"), "AfterTool": group("^(write_file|replace)$"),
	}
	manifest := map[string]string{"name": geminiExtension, "version": "1.0.0", "description": "The hook of guardrun launch. It does nothing elsewhere."}
	for name, text := range map[string][]byte{"hooks/hooks.json": rawjson.Of(rawjson.Object{"hooks": rawjson.Of(hooks)}), "gemini-extension.json": rawjson.Of(manifest)} {
		path := filepath.Join(dir, name)
		if smallfile.Text(path) == string(text) {
			continue
		}
		if err := atomicfile.Write(path, text, 0o600); err != nil {
			return err
		}
	}
	// A choice of extensions turns all others off.
	if l.option("-e", "--extensions") >= 0 {
		l.addOption("--extensions=" + geminiExtension)
	}
	return l.Folder.Write(extendedFile, nil)
}

// Intercept takes Gemini CLI's call of guardrun's hook, which goes through the bash on
// PATH like any command.
func (gemini) Intercept(line string) (Interception, error) {
	program, ok := strings.CutSuffix(strings.TrimSuffix(strings.TrimSpace(line), " || exit 2"), " hook gemini")
	program = strings.Trim(program, `'"`)
	switch {
	case !ok || os.Getenv("GEMINI_PROJECT_DIR") == "": // only hooks get this variable
	case line == extensionLine:
		return HookCall, nil
	case program != "guardrun" && !IsGuardrun(expandHome(program)):
	default:
		// This hook is from the user's settings, and a launch's extension answers the same call.
		if f := launchdir.Of(os.Args[0]); f != "" && f.Has(extendedFile) {
			return Handled, nil
		}
		return HookCall, nil
	}
	return NotIntercepted, nil
}

// Unwrap takes a subshell whose first line sets a trap.
func (gemini) Unwrap(line string) (Wrapped, bool) {
	if !strings.Contains(line, "' EXIT\n") {
		return Wrapped{}, false
	}
	statements := parse(line)
	i := slices.IndexFunc(statements, isSubshell)
	if i < 0 {
		return Wrapped{}, false
	}
	subshell := statements[i].Cmd.(*syntax.Subshell)
	if len(subshell.Stmts) < 2 {
		return Wrapped{}, false
	}
	if trap := words(line, subshell.Stmts[0]); len(trap) != 3 || trap[0] != "trap" {
		return Wrapped{}, false
	}
	start, end := subshell.Stmts[0].End().Offset(), subshell.Rparen.Offset()
	if start > end || int(end) > len(line) {
		return Wrapped{}, false
	}
	return Wrapped{Command: strings.TrimSpace(line[start:end]), Frame: line[:start] + "\n:\n" + line[end:]}, true
}

func geminiTools() []protocol.Tool {
	return []protocol.Tool{
		protocol.AsShell.Tool("run_shell_command", "dir_path"), protocol.AsRead.Tool("read_file", "file_path"),
		protocol.AsSearch.Tool("list_directory glob grep_search", "dir_path"),
		protocol.AsWrite.Tool("write_file", "file_path"), protocol.AsEdit.Tool("replace", "file_path"),
		protocol.AsPromptFetch.Tool("web_fetch", "url"), protocol.AsSkill.Tool("activate_skill", "name"), protocol.AsAgent.Tool("invoke_agent", "agent_name"),
	}
}

func (gemini) Tools() []protocol.Tool { return claude{}.Tools() }

func (gemini) Decode(text []byte, raw *protocol.RawEvent) error {
	names := map[string]string{"BeforeTool": protocol.EventBefore, "AfterTool": protocol.EventRan, "BeforeAgent": protocol.EventPrompt, "AfterAgent": protocol.EventStop}
	if raw.Name = cmp.Or(names[raw.Name], raw.Name); raw.Name != protocol.EventNotice {
		return nil
	}
	var own struct {
		Details struct{ Type, Command string }
	}
	err := json.Unmarshal(text, &own)
	if own.Details.Type == "exec" {
		raw.Shown = own.Details.Command
	}
	return err
}

func (gemini) UsesShell(bool) bool {
	shell, _ := exec.LookPath("bash")
	return isGuardrunShell(shell)
}

// Reply never opens a dialog, as Gemini CLI skips a hook's in some cases. It adds the
// reason to a dialog that Gemini CLI has announced.
func (g gemini) Reply(event protocol.Event, a protocol.Answer) rawjson.Object {
	if event.Phase == protocol.Asking {
		return rawjson.Object{"systemMessage": rawjson.Of(a.Reason)}
	}
	reply := g.defaults.Reply(event, a)
	if a.Input != nil {
		reply["hookSpecificOutput"] = rawjson.Of(rawjson.Object{"hookEventName": rawjson.Of("BeforeTool"), "tool_input": a.Input})
	}
	return reply
}

// ExpandPath adds what Gemini CLI makes of a path: it drops an @ unless a
// file has that name, and decodes %XX, twice in an edit.
func (gemini) ExpandPath(dir, path string) []string {
	list := []string{path}
	if rest, ok := strings.CutPrefix(path, "@"); ok {
		first, _, _ := strings.Cut(rest, "/")
		if _, err := os.Stat(filepath.Join(dir, "@"+first)); err != nil || first == "" {
			list = append(list, strings.TrimLeft(rest, `/\`))
		}
	}
	for range 2 {
		if decoded, err := url.PathUnescape(list[len(list)-1]); err == nil && !strings.ContainsRune(decoded, 0) {
			list = append(list, decoded)
		}
	}
	return list
}

// ResolveCall settles which file an edit means. If a relative path names none, Gemini CLI
// searches all its folders for one that ends so. The returned call names each such file
// in dir, and the returned input has a full path, which prevents that search.
func (g gemini) ResolveCall(c protocol.Call, dir string) (_ protocol.Call, resolved json.RawMessage) {
	input, _ := rawjson.Parse([]byte(c.Input))
	if c.Kind != protocol.KindFile || c.Uses[0].Tool != "Edit" || filepath.IsAbs(c.Uses[0].Arg) || string(input["old_string"]) == `""` {
		return c, nil
	}
	exists := func(dir, path string) bool {
		_, err := os.Stat(filepath.Join(dir, path))
		return dir != "" && err == nil
	}
	path := c.Uses[0].Arg
	if forms := g.ExpandPath(dir, path); strings.HasPrefix(path, "@") && !exists(dir, path) {
		path = forms[1%len(forms)]
	}
	if exists(dir, path) {
		return c, nil
	}
	found := filesEndingIn(dir, path)
	// In plan mode the path means a plan, and no other would be accepted.
	if !exists(os.Getenv("GEMINI_PLANS_DIR"), path) {
		if path = filepath.Join(dir, path); len(found) == 1 {
			path = found[0]
		}
		resolved = c.InputWith("file_path", path)
		c.Input, c.Uses = string(resolved), []protocol.Use{{Tool: "Edit", Arg: path}}
	}
	for _, path := range found {
		if use := (protocol.Use{Tool: "Edit", Arg: path}); !slices.Contains(c.Uses, use) {
			c.Uses = append(slices.Clip(c.Uses), use)
		}
	}
	return c, resolved
}

// filesEndingIn searches the folders nearest to dir, and more than Gemini CLI's 50.
func filesEndingIn(dir, end string) (found []string) {
	const maxFolders = 500
	end = strings.ReplaceAll(end, `\`, "/")
	for i, queue := 0, []string{dir}; i < min(len(queue), maxFolders); i++ {
		entries, _ := os.ReadDir(queue[i])
		for _, entry := range entries {
			switch path := filepath.Join(queue[i], entry.Name()); {
			case entry.Type() == fs.ModeDir && entry.Name() != ".git" && entry.Name() != "node_modules":
				queue = append(queue, path)
			case entry.Type().IsRegular() && entry.Name() == filepath.Base(end) && strings.HasSuffix(filepath.ToSlash(path), end):
				found = append(found, path)
			}
		}
	}
	return found
}

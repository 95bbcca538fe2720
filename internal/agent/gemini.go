package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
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
		if text, _ := os.ReadFile(file); l.getenv("GEMINI_SANDBOX") != "false" && chosen.Match(text) {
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
	if text, _ := os.ReadFile(file); obstacle != "" && !bytes.Contains(rawjson.WithoutComments(text), []byte(" hook gemini")) {
		return l.toolsUnguarded(obstacle, fmt.Sprintf(
			`change that, or add to %s: "hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "guardrun hook gemini", "timeout": %d}]}]}`,
			file, hookSeconds*1000))
	}
	return l.usePath()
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
		_ = json.Unmarshal(rawjson.ReadSettings(file), &settings)
		hooks := settings.HooksConfig
		if hooks.Enabled != nil && !*hooks.Enabled || slices.ContainsFunc(hooks.Disabled, func(name string) bool { return strings.Contains(name, "guardrun") }) {
			return "", l.toolsUnguarded("hooksConfig in "+file+" turns guardrun's hook off", "take that setting out")
		}
		if len(settings.Security.AllowedExtensions) > 0 {
			obstacle = "allowedExtensions in " + file + " keeps guardrun's extension out"
		}
	}
	var enablement map[string]struct{ Overrides []string }
	_ = json.Unmarshal(rawjson.ReadSettings(filepath.Join(dir, "extensions", "extension-enablement.json")), &enablement)
	if slices.ContainsFunc(enablement[geminiExtension].Overrides, func(rule string) bool { return strings.HasPrefix(rule, "!") }) {
		obstacle = "gemini extensions disable has turned guardrun's extension off"
	}
	return obstacle, nil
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
		if old, _ := os.ReadFile(path); bytes.Equal(old, text) {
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
func (gemini) Unwrap(line string) (command, frame string, ok bool) {
	if !strings.Contains(line, "' EXIT\n") {
		return "", "", false
	}
	statements := parse(line)
	i := slices.IndexFunc(statements, isSubshell)
	if i < 0 {
		return "", "", false
	}
	subshell := statements[i].Cmd.(*syntax.Subshell)
	if len(subshell.Stmts) < 2 {
		return "", "", false
	}
	if trap := words(line, subshell.Stmts[0]); len(trap) != 3 || trap[0] != "trap" {
		return "", "", false
	}
	start, end := subshell.Stmts[0].End().Offset(), subshell.Rparen.Offset()
	if start > end || int(end) > len(line) {
		return "", "", false
	}
	return strings.TrimSpace(line[start:end]), line[:start] + "\n:\n" + line[end:], true
}

package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/atomicfile"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
)

const (
	geminiExtension = "guardrun"
	// extensionLine is the extension's hook. Only guardrun's bash acts on it, so the
	// extension does nothing without launch.
	extensionLine = ": guardrun hook gemini"
	// extendedFile marks a launch whose hook is the extension's.
	extendedFile = "gemini-extension"
)

// wireGemini adds the hook as an extension: Gemini CLI reads settings beyond the
// user's and the project's only from a folder that root owns.
func wireGemini(l *Launch) error {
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
	if text, _ := os.ReadFile(file); obstacle != "" && !bytes.Contains(withoutComments(text), []byte(" hook gemini")) {
		return toolsUnguarded(Gemini, obstacle, fmt.Sprintf(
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
		_ = json.Unmarshal(plainJSON(file), &settings)
		hooks := settings.HooksConfig
		if hooks.Enabled != nil && !*hooks.Enabled || slices.ContainsFunc(hooks.Disabled, func(name string) bool { return strings.Contains(name, "guardrun") }) {
			return "", toolsUnguarded(Gemini, "hooksConfig in "+file+" turns guardrun's hook off", "take that setting out")
		}
		if len(settings.Security.AllowedExtensions) > 0 {
			obstacle = "allowedExtensions in " + file + " keeps guardrun's extension out"
		}
	}
	var enablement map[string]struct{ Overrides []string }
	_ = json.Unmarshal(plainJSON(filepath.Join(dir, "extensions", "extension-enablement.json")), &enablement)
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
	hooks := object{
		eventStart: group("*"), "BeforeAgent": group("*"), "AfterAgent": group("*"), eventNotice: group("*"),
		"BeforeTool": group("*"), "AfterTool": group("^(write_file|replace)$"),
	}
	manifest := map[string]string{"name": geminiExtension, "version": "1.0.0", "description": "The hook of guardrun launch. It does nothing elsewhere."}
	for name, text := range map[string][]byte{"hooks/hooks.json": encode(object{"hooks": encode(hooks)}), "gemini-extension.json": encode(manifest)} {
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
		end := slices.Index(append(slices.Clone(l.Args), "--"), "--")
		l.Args = slices.Insert(slices.Clone(l.Args), end, "--extensions="+geminiExtension)
	}
	return l.Folder.write(extendedFile, nil)
}

// IsGeminiHook reports whether a line is Gemini CLI's call of guardrun's hook,
// which goes through the bash on PATH like any command.
func IsGeminiHook(line string) bool {
	program, ok := strings.CutSuffix(strings.TrimSuffix(strings.TrimSpace(line), " || exit 2"), " hook gemini")
	program = strings.Trim(program, `'"`)
	// Gemini CLI gives this variable to hooks alone.
	return ok && os.Getenv("GEMINI_PROJECT_DIR") != "" && (line == extensionLine || program == "guardrun" || IsGuardrun(expandHome(program)))
}

// Repeats reports whether such a line is from the user's settings, while the
// launch's extension answers the same call.
func (f Folder) Repeats(line string) bool {
	_, err := os.Lstat(filepath.Join(string(f), extendedFile))
	return f != "" && err == nil && line != extensionLine
}

// WriteMessage gives Gemini CLI a text to show to its user.
func WriteMessage(text string, output io.Writer) error {
	_, err := fmt.Fprintf(output, "%s\n", encode(map[string]string{"systemMessage": text}))
	return err
}

package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/state"
)

// wireOpencode uses the inline settings, which override those of any file.
func wireOpencode(l *Launch) error {
	if err := l.refuseRemote("--attach", "attach"); err != nil {
		return err
	}
	const variable = "OPENCODE_CONFIG_CONTENT"
	settings, err := parseObject([]byte(l.getenv(variable)))
	if err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	if err := addOpencodePlugin(l, settings); err != nil {
		return err
	}
	settings["shell"] = encode(l.Folder.Shell())
	l.setenv(variable, string(encode(settings)))
	l.useShell("SHELL")
	return nil
}

// wirePi needs a link that stays the same, because only pi's settings files can
// name its shell. The project's override the user's.
func wirePi(l *Launch) error {
	if err := state.Shell.Create(); err != nil {
		return err
	}
	link := state.Shell.Path("bash")
	if !IsGuardrun(link) {
		_ = os.Remove(link)
		if err := os.Symlink(l.Binary, link); err != nil {
			return err
		}
	}
	file := filepath.Join(cmp.Or(expandHome(l.getenv("PI_CODING_AGENT_DIR")), filepath.Join(home.Dir(), ".pi", "agent")), "settings.json")
	for i, file := range []string{file, filepath.Join(".pi", "settings.json")} {
		shell, err := piShell(file)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		// pi may ignore the project's file, so that one is not enough.
		if inherits := i > 0 && shell == ""; !inherits && (filepath.Base(shell) != "bash" || !IsGuardrun(expandHome(shell))) {
			return hint.Wrap(errors.New("pi takes its shell only from its settings, and would run unguarded"),
				fmt.Sprintf(`set "shellPath": %s in %s`, encode(link), file))
		}
	}
	l.setenv(linkVariable, l.Folder.Shell())
	return addPiExtension(l)
}

func piShell(file string) (string, error) {
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	settings, err := parseObject(text)
	var shell string
	if value, ok := settings["shellPath"]; ok {
		err = json.Unmarshal(value, &shell)
	}
	return shell, err
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home.Dir(), rest)
	}
	return path
}

func wireAider(l *Launch) error {
	if !l.Terminal {
		return hint.Wrap(errors.New("without a terminal aider ignores SHELL, and would run unguarded"), "start it in a terminal")
	}
	l.useShell("SHELL")
	return nil
}

func wireGoose(l *Launch) error {
	l.useShell("GOOSE_SHELL", "SHELL")
	file := filepath.Join(home.Dir(), ".agents", "plugins", "guardrun", "hooks", "hooks.json")
	if _, err := os.Stat(file); err != nil {
		l.Notice = hint.Wrap(errors.New("goose's shell commands are guarded, but its file tools are not"), fmt.Sprintf(
			`put in %s: {"hooks": {"PreToolUse": [{"hooks": [{"command": "guardrun hook goose", "timeout": %d, "on_failure": "block"}]}]}}`,
			file, hookSeconds))
	}
	return nil
}

package agent

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/state"
)

// pi is the adapter for pi, whose hook is called by an extension.
type pi struct{ defaults }

//go:embed plugin/pi.js
var piPlugin string

func (pi) Profile() Profile {
	return Profile{Name: "pi", Programs: "pi pi-coding-agent", SessionVariable: "PI_SESSION_ID", Settings: ".pi"}
}

func (pi) Tools() []protocol.Tool {
	return []protocol.Tool{
		protocol.AsShell.Tool("bash", ""), protocol.AsPowerShell.Tool("powershell", ""), protocol.AsRead.Tool("read", "path"),
		protocol.AsSearch.Tool("grep find ls", "path"), protocol.AsWrite.Tool("write", "path"), protocol.AsEdit.Tool("edit", "path"),
	}
}

func (pi) ExpandPath(_, path string) []string {
	path = strings.TrimPrefix(strings.Map(plainSpace, path), "@")
	return []string{fromFileURL(path), path} // versions before 1 know no URL
}

// plainSpace maps the characters that pi takes for a space.
func plainSpace(c rune) rune {
	if unicode.Is(unicode.Zs, c) && c != '\u1680' {
		return ' '
	}
	return c
}

// Configure needs a link that stays the same, because only pi's settings files can
// name its shell. The project's override the user's.
func (pi) Configure(l *Launch) error {
	l.Unguarded = append(l.Unguarded, "its extensions")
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
				fmt.Sprintf(`set "shellPath": %s in %s`, rawjson.Of(link), file))
		}
	}
	l.setenv(launchdir.LinkVariable, l.Folder.Shell())
	// These subcommands start no session, and count only as the first argument.
	if len(l.Args) > 0 && slices.Contains([]string{"install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"}, l.Args[0]) {
		return nil
	}
	dir, err := l.writePlugin(piPlugin)
	l.Args = append([]string{"--extension", filepath.Join(dir, "index.js")}, l.Args...)
	return err
}
func piShell(file string) (string, error) {
	text, err := smallfile.Read(file, smallfile.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	settings, err := rawjson.Parse(text)
	var shell string
	if value, ok := settings["shellPath"]; ok {
		err = json.Unmarshal(value, &shell)
	}
	return shell, err
}

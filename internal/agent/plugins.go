package agent

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
)

// OpenCode and pi have no hook that is a program, so a plugin calls guardrun's.
var (
	//go:embed plugin/hook.js
	sharedPlugin string
	//go:embed plugin/opencode.js
	opencodePlugin string
	//go:embed plugin/pi.js
	piPlugin string
)

// writePlugin returns the folder of a package that holds the plugin.
func (l *Launch) writePlugin(name Name, own string) (dir string, err error) {
	dir = filepath.Join(string(l.Folder), "guardrun-plugin")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	if err := l.Folder.write("guardrun-plugin/package.json", []byte(`{"name":"guardrun","type":"module","main":"index.js"}`)); err != nil {
		return "", err
	}
	text := fmt.Sprintf("const program = %s, agent = %s;\n%s%s", encode(l.Folder.Program()), encode(string(name)), sharedPlugin, own)
	return dir, l.Folder.write("guardrun-plugin/index.js", []byte(text))
}

// addOpencodePlugin puts it last, so that it sees what other plugins make of a call.
func addOpencodePlugin(l *Launch, settings object) error {
	if pure := strings.ToLower(l.getenv("OPENCODE_PURE")); l.option("--pure") >= 0 || !slices.Contains([]string{"", "0", "false"}, pure) {
		return toolsUnguarded(Opencode, "--pure or OPENCODE_PURE turns plugins off", "leave it out")
	}
	dir, err := l.writePlugin(Opencode, opencodePlugin)
	if err != nil {
		return err
	}
	key, entry := "plugin", (&url.URL{Scheme: "file", Path: dir}).String()
	if l.OpenCode2 {
		key, entry = "plugins", dir
	}
	settings[key] = merge(settings[key], encode([]json.RawMessage{encode(entry)}))
	return nil
}

func addPiExtension(l *Launch) error {
	// These start no session, and count only as the first argument.
	if len(l.Args) > 0 && slices.Contains([]string{"install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"}, l.Args[0]) {
		return nil
	}
	dir, err := l.writePlugin(Pi, piPlugin)
	l.Args = append([]string{"--extension", filepath.Join(dir, "index.js")}, l.Args...)
	return err
}

func toolsUnguarded(name Name, cause, remedy string) error {
	return hint.Wrap(fmt.Errorf("%s, so %s's tools would go around guardrun", cause, name), remedy)
}

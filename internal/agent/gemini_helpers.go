package agent

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/home"
)

//go:embed plugin/gemini.cjs
var geminiPreload string

// preloadGemini has Node load a script first, which starts Gemini CLI's servers through the
// helper link. No setting that launch can give overrides a server's entry.
func preloadGemini(l *Launch) error {
	const name, variable = "gemini-preload.cjs", "NODE_OPTIONS"
	own := l.getenv(variable)
	l.setenv(variable, strings.TrimSpace(own+" --require "+strconv.Quote(l.Folder.Path(name))))
	return l.Folder.Write(name, fmt.Appendf(nil, "const helper = %s, ownOptions = %s;\n%s", rawjson.Of(l.Folder.Helper()), rawjson.Of(own), geminiPreload))
}

// HelperOf takes what the preloaded script sends for a server. A line for the shell is a
// hook if it has the variable of hooks, and not the shape of a command.
func (g gemini) HelperOf(_ launchdir.Folder, line string, prefixed bool) (Helper, bool) {
	if prefixed {
		argv := quotedWords(line)
		if len(argv) == 0 {
			return Helper{}, false
		}
		return geminiServer(argv), true
	}
	if os.Getenv("GEMINI_PROJECT_DIR") == "" {
		return Helper{}, false
	}
	_, isCommand := g.Unwrap(line)
	return NewHook("bash", line), !isCommand
}

func geminiServer(argv []string) Helper {
	dir := filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home.Dir()), ".gemini")
	start := os.Getenv(StartVariable)
	scopes := []map[string]serverEntry{serversIn(filepath.Join(start, ".gemini", "settings.json")), serversIn(filepath.Join(dir, "settings.json"))}
	manifests, _ := filepath.Glob(filepath.Join(dir, "extensions", "*", "gemini-extension.json"))
	for _, manifest := range manifests {
		servers := serversIn(manifest)
		hydrate := strings.NewReplacer("${extensionPath}", filepath.Dir(manifest), "${workspacePath}", start, "${/}", "/", "${pathSeparator}", "/")
		for name, entry := range servers {
			for i := range entry.Args {
				entry.Args[i] = hydrate.Replace(entry.Args[i])
			}
			entry.Command = hydrate.Replace(entry.Command)
			servers[name] = entry
		}
		scopes = append(scopes, servers)
	}
	return findServer(scopes, argv, os.ExpandEnv)
}

package agent

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/smallfile"
)

// guardCopilotServers overrides the user's stdio servers, and those of the arguments. To override
// a project's would start it even where Copilot CLI does not trust the folder.
func guardCopilotServers(l *Launch) error {
	const option, name = "--additional-mcp-config", "copilot-servers.json"
	own := cmp.Or(l.getenv("COPILOT_HOME"), filepath.Join(home.Dir(), ".copilot"))
	given, _ := l.values(option)
	entries := func(sources ...string) rawjson.Object {
		all := rawjson.Object{}
		for _, text := range sources {
			if file, isFile := strings.CutPrefix(text, "@"); isFile {
				text = smallfile.Text(expandHome(file))
			}
			settings, _ := rawjson.Parse(rawjson.WithoutComments([]byte(text))) // Copilot CLI reports a damaged one
			servers, _ := rawjson.Parse(settings["mcpServers"])
			maps.Copy(all, servers)
		}
		return all
	}
	servers, project := entries("@"+filepath.Join(own, "mcp-config.json")), entries("@.mcp.json", "@.github/mcp.json")
	maps.DeleteFunc(servers, func(name string, _ json.RawMessage) bool { return project[name] != nil })
	maps.Copy(servers, entries(given...))
	guarded := rawjson.Object{}
	for name, text := range servers {
		var entry serverEntry
		fields, err := rawjson.Parse(text)
		if err == nil && json.Unmarshal(text, &entry) == nil && entry.Command != "" {
			server := NewServer(name, append([]string{entry.Command}, entry.Args...), entry.variables())
			fields["command"], fields["args"] = rawjson.Of(l.Folder.Program()), rawjson.Of(guardedArgs(server))
			guarded[name] = rawjson.Of(fields)
		}
	}
	var unguarded []string
	for name, text := range project {
		var entry serverEntry
		if _ = json.Unmarshal(text, &entry); entry.Command != "" && filepath.Base(entry.Command) != "guardrun" && guarded[name] == nil {
			unguarded = append(unguarded, name)
		}
	}
	l.leavesUnguarded("the project's servers (put guardrun mcp -- before each command)", unguarded)
	l.Unguarded = append(l.Unguarded, "your own hooks, and its plugins")
	if len(guarded) == 0 {
		return nil
	}
	l.addOption(option + "=@" + l.Folder.Path(name))
	return l.Folder.Write(name, rawjson.Of(rawjson.Object{"mcpServers": rawjson.Of(guarded)}))
}

package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/base/smallfile"
)

const (
	// claudePrefix names a program that gets the line of each hook, server and command.
	claudePrefix = "CLAUDE_CODE_SHELL_PREFIX"
	// givenServers holds the servers of --mcp-config.
	givenServers = "claude-servers.json"
)

// prepareClaudeHelpers writes the prefix. That is a script, so that guardrun's own hook still
// blocks a call if guardrun is missing or killed.
func prepareClaudeHelpers(l *Launch) error {
	if own := l.getenv(claudePrefix); own != "" && filepath.Base(own) != launchdir.PrefixName {
		return hint.Wrap(errors.New("launch needs "+claudePrefix+" to confine claude's hooks and servers, and it is set already"), "unset it")
	}
	// These tell a hook from a server, and both from a command.
	l.Env = slices.DeleteFunc(l.Env, func(entry string) bool {
		return strings.HasPrefix(entry, "CLAUDE_PROJECT_DIR=") || strings.HasPrefix(entry, "CLAUDE_PID=")
	})
	given := rawjson.Object{}
	for _, value := range l.lists("--mcp-config") {
		if !strings.HasPrefix(strings.TrimSpace(value), "{") {
			value = smallfile.Text(value)
		}
		settings, _ := rawjson.Parse([]byte(value)) // Claude Code reports a damaged one
		servers, _ := rawjson.Parse(settings["mcpServers"])
		maps.Copy(given, servers)
	}
	script := fmt.Sprintf("#!/bin/sh\nif [ \"$1\" = %s ]; then\n\t%s\n\texit\nfi\nexec %s \"$@\"\n", quote.Word(l.hookLine()), l.hookLine(), quote.Word(l.Folder.Helper()))
	if err := errors.Join(l.Folder.Write(givenServers, rawjson.Of(given)), os.WriteFile(l.Folder.Prefix(), []byte(script), 0o700)); err != nil {
		return err
	}
	if _, err := exec.LookPath(l.Folder.Prefix()); err != nil || strings.Contains(l.Folder.Prefix(), " -") {
		return hint.Wrap(fmt.Errorf("claude could not run %s", l.Folder.Prefix()), `set XDG_STATE_HOME to a folder where programs may run, with no " -" in its path`)
	}
	return nil
}

// noteClaudeHooks finds the hooks with a list of args, which Claude Code starts without the prefix,
// and the plugins, which may have such hooks and language servers.
func noteClaudeHooks(l *Launch, given rawjson.Object) {
	var texts []string
	for _, file := range []string{claudeDir("settings.json"), ".claude/settings.json", ".claude/settings.local.json"} {
		texts = append(texts, smallfile.Text(file))
	}
	var direct []string
	plugins, _ := l.values("--plugin-dir")
	enabled := map[string]bool{}
	for _, text := range append(texts, string(rawjson.Of(given))) {
		var settings struct {
			Hooks          map[string][]struct{ Hooks []serverEntry }
			EnabledPlugins map[string]bool
		}
		_ = json.Unmarshal(rawjson.WithoutComments([]byte(text)), &settings) // what it could read counts
		maps.Copy(enabled, settings.EnabledPlugins)
		for _, groups := range settings.Hooks {
			for _, group := range groups {
				for _, hook := range group.Hooks {
					if hook.Args != nil {
						direct = append(direct, hook.Command)
					}
				}
			}
		}
	}
	l.leavesUnguarded(`hooks that have "args" (write each as one line to have it confined)`, direct)
	maps.DeleteFunc(enabled, func(_ string, on bool) bool { return !on })
	l.leavesUnguarded(`any language servers, and hooks with "args", of these plugins`, slices.AppendSeq(plugins, maps.Keys(enabled)))
}

// HelperOf goes by the variables: only helpers get CLAUDE_PROJECT_DIR, and of those only hooks CLAUDE_PID.
func (claude) HelperOf(f launchdir.Folder, line string, prefixed bool) (h Helper, ok bool) {
	if !prefixed || os.Getenv("CLAUDE_PROJECT_DIR") == "" {
		return h, false
	}
	if argv := quotedWords(line); os.Getenv("CLAUDE_PID") == "" && len(argv) > 0 {
		h = findServer(claudeServers(f), argv, expandClaude)
	} else {
		h = NewHook("/bin/sh", line)
	}
	if root := os.Getenv("CLAUDE_PLUGIN_ROOT"); paths.Within(filepath.Clean(root), claudeDir("plugins")) {
		h.Reads = []string{root}
	}
	if file := filepath.Clean(os.Getenv("CLAUDE_ENV_FILE")); !h.IsServer() && paths.Within(file, claudeDir("session-env")) {
		h.Writes = []string{file}
	}
	return h, true
}

// claudeServers returns the servers of each scope, from the one that Claude Code prefers.
func claudeServers(f launchdir.Folder) []map[string]serverEntry {
	type scope struct {
		Servers map[string]serverEntry `json:"mcpServers"`
	}
	var given map[string]serverEntry
	_ = json.Unmarshal([]byte(smallfile.Text(f.Path(givenServers))), &given)
	var user struct {
		scope
		Projects map[string]scope
	}
	text, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home.Dir()), ".claude.json")) // it grows without bound
	_ = json.Unmarshal(text, &user)
	all := []map[string]serverEntry{given}
	for dir := range paths.Upward(os.Getenv("CLAUDE_PROJECT_DIR")) {
		all = append(all, user.Projects[dir].Servers, serversIn(filepath.Join(dir, ".mcp.json")))
	}
	all = append(all, user.Servers)
	if root := os.Getenv("CLAUDE_PLUGIN_ROOT"); root != "" {
		manifest, file := filepath.Join(root, ".claude-plugin", "plugin.json"), filepath.Join(root, ".mcp.json")
		var plugin struct{ Name string }
		var bare map[string]serverEntry
		_, _ = json.Unmarshal([]byte(smallfile.Text(manifest)), &plugin), json.Unmarshal([]byte(smallfile.Text(file)), &bare)
		named := map[string]serverEntry{}
		for _, servers := range []map[string]serverEntry{bare, serversIn(file), serversIn(manifest)} {
			for name, entry := range servers {
				named["plugin_"+plugin.Name+"_"+name] = entry
			}
		}
		all = slices.Insert(all, 0, named)
	}
	return all
}

// expandClaude replaces ${NAME} and ${NAME:-default}.
func expandClaude(word string) string {
	return regexp.MustCompile(`\$\{[^}]+\}`).ReplaceAllStringFunc(word, func(reference string) string {
		name, fallback, hasFallback := strings.Cut(reference[2:len(reference)-1], ":-")
		if value, set := os.LookupEnv(name); set {
			return value
		} else if hasFallback {
			return fallback
		}
		return reference
	})
}

package agent

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/internal/setting"
)

// A Helper is a program that an agent starts for itself: a hook, or an MCP server.
type Helper struct {
	Tool string   // rule.Hook or rule.Server
	Name string   // a hook's line, or a server's name
	Argv []string `json:"-"`
	Env  []string // the names of the variables that its entry sets
	// Reads and Writes are what the agent itself hands it, outside the project.
	Reads, Writes []string
}

// NewHook returns the helper for a line that a shell of this name is to run.
func NewHook(shell, line string) Helper {
	return Helper{Tool: rule.Hook, Name: strings.TrimSpace(line), Argv: []string{shell, "-c", line}}
}

// NewServer returns the helper for a server. Without a name it is called after its program,
// or after the package or script that this runs.
func NewServer(name string, argv, env []string) Helper {
	const runners = "npx bunx pnpm pnpx yarn dlx uv uvx pipx run node bun deno python python3 env docker"
	for _, word := range argv {
		if base := filepath.Base(word); name == "" && !strings.HasPrefix(word, "-") && !slices.Contains(strings.Fields(runners), base) {
			base, _, _ = strings.Cut(base, "@")
			name = strings.TrimSuffix(base, filepath.Ext(base))
		}
	}
	if name == "" {
		name = filepath.Base(argv[0])
	}
	return Helper{Tool: rule.Server, Name: name, Argv: argv, Env: env}
}

// IsServer reports whether the helper is an MCP server.
func (h Helper) IsServer() bool { return h.Tool == rule.Server }

// Rule returns the rule that names the helper alone.
func (h Helper) Rule() string { return rule.ForHelper(h.Tool, h.Name) }

// Shown returns its Rule, short enough for a message.
func (h Helper) Shown() string { return display.Clip(display.Visible(h.Rule()), 80) }

// IsNamedBy reports whether the text of a rule covers the helper.
func (h Helper) IsNamedBy(text string) bool { return rule.NamesHelper(text, h.Tool, h.Name) }

// Text returns the helper as a line of shell.
func (h Helper) Text() string {
	if h.IsServer() {
		return quote.Words(h.Argv...)
	}
	return h.Name
}

// A serverEntry is an MCP server in the JSON settings that most agents share.
type serverEntry struct {
	Command string
	Args    []string
	Env     map[string]json.RawMessage
}

func (e serverEntry) variables() []string { return slices.Sorted(maps.Keys(e.Env)) }

// findServer returns the helper for the words that an agent has started. It takes the name and
// the variables from the first entry that fits. expand is how the agent reads an entry's word.
func findServer(scopes []map[string]serverEntry, argv []string, expand func(string) string) Helper {
	for _, servers := range scopes {
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			entry := servers[name]
			words := append([]string{entry.Command}, entry.Args...)
			if slices.EqualFunc(words, argv, func(word, arg string) bool { return word == arg || expand(word) == arg }) && entry.isInEnvironment() {
				return NewServer(name, argv, entry.variables())
			}
		}
	}
	return NewServer("", argv, nil)
}

// isInEnvironment tells apart the entries that differ only in their variables.
func (e serverEntry) isInEnvironment() bool {
	for name, value := range e.Env {
		var text string
		if _ = json.Unmarshal(value, &text); !strings.Contains(text, "$") && os.Getenv(name) != "" && os.Getenv(name) != text {
			return false
		}
	}
	return true
}

// serversIn returns the mcpServers of a settings file, as far as they can be read.
func serversIn(file string) map[string]serverEntry {
	var settings struct{ MCPServers map[string]serverEntry }
	_ = json.Unmarshal(rawjson.WithoutComments([]byte(smallfile.Text(file))), &settings)
	return settings.MCPServers
}

// guardedArgs returns the arguments with which a launch's guardrun runs a server.
func guardedArgs(server Helper) []string {
	args := []string{"mcp", "--name=" + server.Name}
	for _, variable := range server.Env {
		args = append(args, "--env="+variable)
	}
	return slices.Concat(args, []string{"--"}, server.Argv)
}

// leavesUnguarded notes helpers of one sort that the agent gives no way to confine.
func (l *Launch) leavesUnguarded(what string, names []string) {
	if slices.Sort(names); len(names) > 0 {
		l.Unguarded = append(l.Unguarded, what+": "+display.Clip(display.Visible(strings.Join(slices.Compact(names), ", ")), 200))
	}
}

// Launched returns the adapter of the agent that a launch has started.
func Launched(f launchdir.Folder) Adapter {
	if a, ok := Named(f.Agent()); ok {
		return a
	}
	return defaults{}
}

// quotedWords returns the words of a line that is one simple command with nothing to
// expand, however they are quoted, or else nil.
func quotedWords(line string) (list []string) {
	statements := parse(line)
	if len(statements) != 1 || statements[0].Background || statements[0].Negated || len(statements[0].Redirs) > 0 {
		return nil
	}
	call, constant := statements[0].Cmd.(*syntax.CallExpr)
	if !constant || len(call.Assigns) > 0 {
		return nil
	}
	syntax.Walk(call, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.SglQuoted:
			if !node.Dollar { // the parser's Value has lost the CR of each CRLF
				node.Value = line[node.Left.Offset()+1 : node.Right.Offset()]
			}
		case nil, *syntax.CallExpr, *syntax.Word, *syntax.Lit, *syntax.DblQuoted:
		default:
			constant = false
		}
		return constant
	})
	if !constant {
		return nil
	}
	list, _ = expand.Fields(&expand.Config{Env: expand.ListEnviron(os.Environ()...)}, call.Args...)
	return list
}

// WithoutPrefix returns the line that an agent has put behind a launch's prefix. The prefix
// is meant for helpers, and the agent also puts it before the lines for its shell.
func WithoutPrefix(f launchdir.Folder, line string) string {
	if f == "" || !strings.Contains(line[:min(len(line), 2*len(f.Prefix()))], launchdir.PrefixName) {
		return line
	}
	if words := quotedWords(line); len(words) == 2 && words[0] == f.Prefix() {
		return words[1]
	}
	return line
}

// OwnHook returns the words of a line that only calls guardrun's hook, or else nil.
func OwnHook(line string) []string {
	if !strings.Contains(line, "guardrun") {
		return nil
	}
	words := quotedWords(strings.TrimSuffix(strings.TrimSpace(line), " || exit 2"))
	if len(words) < 3 || words[0] != "guardrun" && !IsGuardrun(words[0]) {
		return nil
	}
	if _, rest, err := setting.CutOptions(words[1:]); err != nil || len(rest) < 2 || rest[0] != "hook" {
		return nil
	}
	return words
}

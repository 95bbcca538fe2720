package setting

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/rule"
)

// A foreignRule is one entry of an imported list.
type foreignRule struct {
	list, text, tool, pattern string
	hasPattern                bool
}

// A translation is the rules that mean what a foreignRule does, or why there are none.
type translation struct {
	rules   []string
	skipped string
}

func skip(why string) translation { return translation{skipped: why} }

// splitRule leaves a malformed rule whole, for checkRule to refuse.
func splitRule(list, text string) foreignRule {
	r := foreignRule{list: list, text: text, tool: strings.TrimSpace(text)}
	if tool, rest, ok := strings.Cut(r.tool, "("); ok && len(rest) > 1 && strings.HasSuffix(rest, ")") {
		r.tool, r.pattern, r.hasPattern = strings.TrimSpace(tool), strings.TrimSpace(rest[:len(rest)-1]), true
	}
	return r
}

func (r foreignRule) allows() bool { return r.list == "allow" }

func (r foreignRule) is(tools ...string) bool { return slices.Contains(tools, strings.ToLower(r.tool)) }

// allowsAnyTool reports an allow rule with a wildcard that is not confined to
// the tools of one MCP server.
func (r foreignRule) allowsAnyTool() bool {
	fixed, _, wild := strings.Cut(strings.ToLower(r.tool), "*")
	server, isMCP := strings.CutPrefix(fixed, "mcp__")
	return r.allows() && wild && !strings.Contains(fixed, "(") && (!isMCP || !strings.Contains(server, "__"))
}

// fromClaude reads the rule as Claude Code does.
func (r foreignRule) fromClaude(anchor string) translation {
	parameter, value, named := strings.Cut(r.pattern, ":")
	switch {
	case r.is("glob", "grep", "ls", "notebookread"):
		return skip("guardrun judges a search as Read")
	case r.is("multiedit", "notebookedit"):
		return skip("here it would cover every write; use Edit if that is meant")
	case !r.hasPattern:
	case r.is("write") && r.allows():
		return skip("Claude Code allows nothing by it; use Edit if that is meant")
	case r.is("read", "edit", "write"):
		return r.claudePath(anchor)
	case r.is("bash") && named && (slices.Contains([]string{"run_in_background", "dangerouslyDisableSandbox", "description"}, parameter) ||
		value != "*" && slices.Contains([]string{"timeout", "command"}, parameter)),
		r.is("agent", "task") && named && slices.Contains([]string{"model", "isolation", "run_in_background", "mode", "name", "subagent_type"}, parameter):
		return skip("guardrun does not match a tool's parameters")
	case r.is("bash") && joinsCommands(r.pattern):
		return skip("guardrun matches each command of a line by itself")
	case r.is("bash", "agent", "task", "skill"):
	case !r.is("webfetch") || parameter != "domain":
		return skip("guardrun has no such pattern for this tool")
	case r.allows() && value != "*" && strings.Contains(strings.TrimPrefix(value, "*."), "*"):
		return skip("here that * would match dots too, and so other sites")
	}
	return translation{rules: []string{r.text}}
}

// joinsCommands reports whether a pattern has an operator outside of quotes.
func joinsCommands(pattern string) bool {
	var quote byte
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case strings.IndexByte("|&;<>\n", c) >= 0:
			return true
		}
	}
	return false
}

func (r foreignRule) claudePath(anchor string) translation {
	pattern := r.pattern
	relative := strings.TrimPrefix(pattern, "./")
	switch name, isFolder := strings.CutSuffix(relative, "/**"); {
	case strings.HasPrefix(pattern, "!"):
		return skip("a pattern cannot be negated, so the other rules hold without this exception")
	case strings.HasPrefix(pattern, "//"), strings.HasPrefix(pattern, "~"):
	case strings.HasPrefix(pattern, "/"):
		pattern = anchor + pattern
	case r.allows() || strings.Contains(strings.TrimSuffix(name, "/"), "/") || slices.Contains([]string{"", ".", "..", "**"}, name):
	case isFolder || relative != pattern:
		pattern = "**/" + relative
	}
	patterns, tools := []string{pattern}, []string{r.tool}
	if resolved := throughLinks(pattern); resolved != "" && !r.allows() {
		patterns = append(patterns, resolved)
	}
	if r.list == "deny" && r.is("read") {
		tools = append(tools, "Edit")
	}
	var t translation
	for _, tool := range tools {
		for _, pattern := range patterns {
			t.rules = append(t.rules, tool+"("+pattern+")")
		}
	}
	if err := checkRule(t.rules[0]); err != nil {
		return skip(err.Error())
	}
	return t
}

// claudeAnchor returns, as the start of a pattern, the folder from which Claude
// Code starts /PATH in a settings file: the project for a project's own.
func claudeAnchor(file string) string {
	dir, _ := filepath.Abs(filepath.Dir(file))
	if filepath.Base(dir) == ".claude" && paths.Real(dir) != paths.Real(home.Path("CLAUDE_CONFIG_DIR", ".claude", "")) {
		return "."
	}
	return patternOf(paths.Real(dir))
}

func patternOf(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(rule.ForPath(rule.Read, path, rule.Base{}), "Read("), ")"), "/")
}

// throughLinks returns an absolute pattern with the symlinks of its fixed part
// resolved, or "" if it has none.
func throughLinks(pattern string) string {
	start, rest, _ := strings.Cut(pattern, "/")
	switch {
	case start == "~":
		start = paths.Real(home.Dir())
	case !strings.HasPrefix(pattern, "//"):
		return ""
	}
	fixed := "/" + strings.TrimPrefix(rest, "/")
	rest = ""
	if wild := strings.IndexAny(fixed, `*?[\`); wild >= 0 {
		cut := strings.LastIndexByte(fixed[:wild], '/')
		fixed, rest = fixed[:cut], fixed[cut:]
	}
	if path := filepath.Clean(start + fixed); filepath.IsAbs(path) && paths.Real(path) != path {
		return patternOf(paths.Real(path)) + rest
	}
	return ""
}

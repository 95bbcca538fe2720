// Package rule parses permission rules, Tool or Tool(pattern), and matches them
// against commands, paths and an agent's other tools.
package rule

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/guardrun/guardrun/internal/base/spelling"
)

// A subject is a set of the things that guardrun understands a tool to do.
type subject uint8

const (
	runs subject = 1 << iota
	reads
	writes
)

var knownTools = [...]struct {
	name    string
	subject subject
}{
	{"Bash", runs}, {"Read", reads}, {"Write", writes}, {"Edit", writes}, {"MultiEdit", writes}, {"NotebookEdit", writes},
}

// Rule is a parsed rule. It is safe for concurrent use, and the zero value
// matches nothing.
type Rule struct {
	tool    string
	pattern string // as written; "" for a bare tool
	subject subject
	words   wordPattern
	path    pathPattern
}

// Parse reads a rule. It allocates only for a pattern with quotes or escapes.
func Parse(text string) (Rule, error) {
	r, err := parse(strings.TrimSpace(text))
	if err != nil {
		return Rule{}, fmt.Errorf("bad rule %.200q: %w", text, err)
	}
	return r, nil
}

func parse(text string) (r Rule, err error) {
	if i := strings.IndexFunc(text, passesForBlank); i >= 0 {
		c, _ := utf8.DecodeRuneInString(text[i:])
		return r, fmt.Errorf("it holds the invisible character %U; write a plain space, or %s if it is meant", c, escape(string(c), ""))
	}
	tool, pattern, hasPattern := strings.Cut(text, "(")
	r.tool = strings.TrimRight(tool, " ")
	if r.tool == "" || strings.ContainsFunc(r.tool, notInToolName) {
		return r, errors.New("a rule is Tool or Tool(pattern), such as Bash(git push *)")
	}
	r.subject = subjectOf(r.tool, matchName)
	if !hasPattern {
		return r, nil
	}
	pattern, closed := strings.CutSuffix(pattern, ")")
	if !closed {
		return r, errors.New("it does not end with )")
	}
	if r.pattern = pattern; strings.TrimSpace(pattern) == "" {
		return r, fmt.Errorf("the pattern is empty; %s alone covers every use", r.tool)
	}
	if r.subject == 0 {
		if meant, edits := spelling.Nearest(r.tool, "Bash", "Read", "Write", "Edit"); edits == 1 {
			return r, fmt.Errorf("unknown tool %s; did you mean %s?", r.tool, meant)
		}
		if strings.HasPrefix(pattern, "domain:") && strings.Contains(pattern, `\`) {
			return r, errors.New("a domain has no escapes; write it as in domain:*.example.com")
		}
	}
	r.words = parseWords(pattern)
	if r.subject&(reads|writes) != 0 {
		r.path, err = parsePath(pattern)
	}
	return r, err
}

// passesForBlank finds what comes along when a rule is pasted from a web page,
// and would keep a denial from matching.
func passesForBlank(c rune) bool {
	return c >= utf8.RuneSelf && (unicode.IsSpace(c) || c == '\u200b' || c == '\ufeff')
}

func notInToolName(c rune) bool {
	return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("_-.:*", c)
}

func subjectOf(tool string, matches func(tool, known string) bool) (s subject) {
	for _, known := range knownTools {
		if matches(tool, known.name) {
			s |= known.subject
		}
	}
	return s
}

// matchName matches the name of a tool or host without regard to letter case.
// Only * is special.
func matchName(pattern, name string) bool {
	if !strings.Contains(pattern, "*") {
		return len(pattern) == len(name) && strings.EqualFold(pattern, name)
	}
	body := strings.ReplaceAll(strings.ToLower(pattern), `\`, `\\`)
	return wordPattern{body: body}.match([]string{strings.ToLower(name)}, true)
}

// MatchTool reports whether the rule covers a call of an agent's tool. The
// pattern is matched against arg as text, or with "domain:" against the host of
// a URL or of "domain:HOST", whatever its letter case and final dot. Patterns
// for the shell and file tools are left to MatchCommand and MatchPath.
func (r Rule) MatchTool(name, arg string) bool {
	if known := subjectOf(name, strings.EqualFold); known != 0 {
		return r.pattern == "" && r.subject&known != 0
	}
	if r.tool == "" || !matchName(r.tool, name) && !r.namesServerOf(name) {
		return false
	}
	if domain, ok := strings.CutPrefix(r.pattern, "domain:"); ok {
		host, named := strings.CutPrefix(arg, "domain:")
		if address, err := url.Parse(arg); err == nil && address.Host != "" {
			host, named = address.Hostname(), true
		}
		if named {
			return matchName(strings.TrimRight(domain, "."), strings.TrimRight(host, "."))
		}
	}
	return r.pattern == "" || r.words.match([]string{arg}, true)
}

// namesServerOf reports whether the rule is mcp__SERVER and name one of its tools.
func (r Rule) namesServerOf(name string) bool {
	return isServer(r.tool) && matchName(r.tool+"__*", name)
}

func isServer(tool string) bool {
	server, ok := strings.CutPrefix(strings.ToLower(tool), "mcp__")
	return ok && !strings.Contains(server, "__")
}

// NamesOneTool reports whether a tool's name, read as a rule, covers that tool
// and no other tool, command or path.
func NamesOneTool(name string) bool {
	r, err := Parse(name)
	return err == nil && r.tool == name && r.subject == 0 && !strings.Contains(name, "*") && !isServer(name)
}

// Same reports whether two rules differ at most in the case of the tool's name.
func (r Rule) Same(other Rule) bool {
	return strings.EqualFold(r.tool, other.tool) && r.pattern == other.pattern
}

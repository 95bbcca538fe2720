package shell

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/pattern"
)

// Past these bounds a pattern may match anything.
const (
	maxPattern  = 1024
	maxMatching = 40 << 20 // bytes of pattern times bytes of text, for all of a line
	compileCost = 64       // how many bytes of text compiling counts for
)

// A Matcher matches shell patterns within a bound on its work. The zero value is ready.
type Matcher struct {
	compiled map[string]*regexp.Regexp // nil for a pattern that does not compile
	work     int
}

// Match reports whether a pattern may match all of text.
func (m *Matcher) Match(glob, text string) bool { return m.match(glob, text) != no }

// match takes a slash and a leading dot for ordinary characters.
func (m *Matcher) match(glob, text string) truth {
	// Most patterns are plain text around one star, and need no compiling.
	if before, after, starred := strings.Cut(glob, "*"); !strings.ContainsAny(glob, `?[\`) && !strings.Contains(after, "*") {
		rest, begins := strings.CutPrefix(text, before)
		return truthOf(begins && strings.HasSuffix(rest, after) && (starred || rest == ""))
	}
	if len(glob) > maxPattern || len(text) > maxPath || m.work > maxMatching {
		return maybe
	}
	m.work += len(glob) * (len(text) + 1)
	expression := m.compile(glob)
	// Which letters a class such as [:alpha:] holds beyond ASCII depends on the locale.
	if expression == nil || strings.Contains(glob, "[:") && utf8.RuneCountInString(text) != len(text) {
		return maybe
	}
	return truthOf(expression.MatchString(text))
}

func (m *Matcher) compile(glob string) *regexp.Regexp {
	expression, seen := m.compiled[glob]
	if seen {
		return expression
	}
	m.work += (len(glob) + compileCost) * compileCost
	if source, err := pattern.Regexp(glob, pattern.EntireString); err == nil {
		expression, _ = regexp.Compile(source)
	}
	if m.compiled == nil {
		m.compiled = map[string]*regexp.Regexp{}
	}
	m.compiled[glob] = expression
	return expression
}

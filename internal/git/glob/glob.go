// Package glob matches paths against the patterns of gitignore, which
// permission rules use too.
package glob

import (
	"errors"
	"path"
	"strings"
)

// A Pattern matches relative paths.
type Pattern struct {
	Text     string // components for path.Match, or "**", joined by slashes
	AnyDepth bool   // it matches below every folder
}

// Compile translates a pattern of gitignore, without its leading and trailing slashes.
func Compile(text string, anyDepth bool) (Pattern, error) {
	if !strings.ContainsAny(text, `\[`) {
		return Pattern{text, anyDepth}, nil
	}
	var out []byte
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case rest[0] == '\\' && len(rest) > 1:
			out, i = append(out, rest[:2]...), i+1
		case strings.HasPrefix(rest, "[[:"):
			return Pattern{}, errors.New("named classes are not supported; write a range such as [0-9]")
		case strings.HasPrefix(rest, "[!"):
			out, i = append(out, "[^"...), i+1
		default:
			out = append(out, rest[0])
		}
	}
	compiled := string(out)
	for part := range strings.SplitSeq(compiled, "/") {
		if _, err := path.Match(part, ""); err != nil {
			return Pattern{}, errors.New(`it has a broken [...] or ends in a backslash; write \[ for the character`)
		}
	}
	return Pattern{compiled, anyDepth}, nil
}

// Match reports whether the pattern matches a relative path.
func (p Pattern) Match(file string) bool { return p.match(file, true, false) }

// MatchParent reports whether the pattern matches a folder above a relative
// path, or if orSelf is set the path itself.
func (p Pattern) MatchParent(file string, orSelf bool) bool { return p.match(file, orSelf, true) }

func (p Pattern) match(file string, self, parent bool) bool {
	// After a mismatch, the latest ** takes one more component.
	glob, retryGlob, retryFile, canRetry := p.Text, p.Text, file, p.AnyDepth
	for {
		part, globRest, _ := strings.Cut(glob, "/")
		name, fileRest, _ := strings.Cut(file, "/")
		switch {
		case glob == "" && (file == "" && self || file != "" && parent):
			return true
		case file == "":
			return false
		case glob == "**": // all that is inside, and not the folder itself
			return self || fileRest != ""
		case part == "**":
			glob, retryGlob, retryFile, canRetry = globRest, globRest, file, true
		case glob != "" && matchComponent(part, name):
			glob, file = globRest, fileRest
		case canRetry:
			_, retryFile, _ = strings.Cut(retryFile, "/")
			glob, file = retryGlob, retryFile
		default:
			return false
		}
	}
}

func matchComponent(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // Compile has checked the syntax
	return ok
}

package shell

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxPattern = 1024

// Match reports whether a shell pattern may match all of text.
func Match(pattern, text string) bool { return match(pattern, text) != no }

// match takes a slash and a leading dot for ordinary characters.
func match(pattern, text string) truth {
	if len(pattern) > maxPattern || len(text) > maxPath {
		return maybe
	}
	// After a mismatch, the latest star takes one more character.
	var retryPattern, retryText string
	starred := false
	for pattern != "" || text != "" {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			pattern, retryPattern, retryText, starred = rest, rest, text, true
			continue
		}
		if pattern != "" && text != "" {
			c, size := utf8.DecodeRuneInString(text)
			if rest, ok := matchOne(pattern, c); ok {
				pattern, text = rest, text[size:]
				continue
			}
		}
		if !starred || retryText == "" {
			return no
		}
		_, size := utf8.DecodeRuneInString(retryText)
		retryText = retryText[size:]
		pattern, text = retryPattern, retryText
	}
	return yes
}

// matchOne matches a character against the start of a pattern.
func matchOne(pattern string, c rune) (rest string, ok bool) {
	if pattern[0] == '?' {
		return pattern[1:], true
	}
	if pattern[0] == '[' {
		if rest, ok, closed := matchBracket(pattern[1:], c); closed {
			return rest, ok
		}
	}
	want, rest := nextCharacter(pattern)
	return rest, want == c
}

func nextCharacter(pattern string) (rune, string) {
	if len(pattern) > 1 && pattern[0] == '\\' {
		pattern = pattern[1:]
	}
	c, size := utf8.DecodeRuneInString(pattern)
	return c, pattern[size:]
}

func matchBracket(set string, c rune) (rest string, ok, closed bool) {
	negated := set != "" && (set[0] == '!' || set[0] == '^')
	if negated {
		set = set[1:]
	}
	for first := true; set != ""; first = false {
		if set[0] == ']' && !first {
			return set[1:], ok != negated, true
		}
		if strings.HasPrefix(set, "[:") {
			if class, after, found := strings.Cut(set[2:], ":]"); found {
				ok, set = ok || inClass(class, c), after
				continue
			}
		}
		var low rune
		low, set = nextCharacter(set)
		high := low
		if len(set) > 1 && set[0] == '-' && set[1] != ']' {
			high, set = nextCharacter(set[1:])
		}
		ok = ok || low <= c && c <= high
	}
	return "", false, false
}

func inClass(class string, c rune) bool {
	switch class {
	case "alpha":
		return unicode.IsLetter(c)
	case "digit":
		return unicode.IsDigit(c)
	case "alnum":
		return unicode.IsLetter(c) || unicode.IsDigit(c)
	case "upper":
		return unicode.IsUpper(c)
	case "lower":
		return unicode.IsLower(c)
	case "space":
		return unicode.IsSpace(c)
	case "blank":
		return c == ' ' || c == '\t'
	case "cntrl":
		return unicode.IsControl(c)
	case "punct":
		return unicode.IsPunct(c) || unicode.IsSymbol(c)
	case "xdigit":
		return strings.ContainsRune("0123456789abcdefABCDEF", c)
	case "print", "graph":
		return unicode.IsPrint(c) && (c != ' ' || class == "print")
	}
	return false
}

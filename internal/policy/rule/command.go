package rule

import "strings"

// A wordPattern matches a list of words.
type wordPattern struct {
	// In body a space is the gap between two words, * matches anything, and a
	// backslash makes the next byte literal.
	body string
	tail tail
}

// A tail says what may follow the body.
type tail uint8

const (
	nothing      tail = iota
	moreWords         // a final " *"
	colonOrWords      // a final ":*"
)

func parseWords(pattern string) wordPattern {
	if strings.ContainsAny(pattern, "\\'\"\t") || strings.Contains(pattern, "  ") {
		pattern = unquote(pattern)
	} else {
		pattern = strings.Trim(pattern, " ")
	}
	// In "git push origin :*" the colon starts a word, and so is no separator.
	if body, ok := strings.CutSuffix(pattern, ":*"); ok && body != "" && !endsInEscape(body) && !strings.HasSuffix(body, " ") {
		return wordPattern{body, colonOrWords}
	}
	if body, ok := strings.CutSuffix(pattern, " *"); ok && !endsInEscape(body) {
		return wordPattern{body, moreWords}
	}
	return wordPattern{body: pattern}
}

func endsInEscape(text string) bool {
	return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
}

// unquote turns a pattern as people write it into the form of a body.
func unquote(pattern string) string {
	var words []string
	for {
		if pattern = strings.TrimLeft(pattern, " \t"); pattern == "" {
			return strings.Join(words, " ")
		}
		var word string
		if end := closingQuote(pattern); end > 0 {
			word, _ = cutWord(pattern[1:end], "")
			pattern = pattern[end+1:]
		}
		rest, after := cutWord(pattern, " \t")
		words, pattern = append(words, word+rest), after
	}
}

// closingQuote returns where the quote that starts pattern closes, or 0. A
// quote that is not closed, or stands inside a word, is an ordinary character.
func closingQuote(pattern string) int {
	if pattern[0] != '\'' && pattern[0] != '"' {
		return 0
	}
	for i := 1; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case pattern[0]:
			return i
		}
	}
	return 0
}

// cutWord reads up to the first unescaped byte of stop. A backslash that
// escapes nothing special is literal, as in a Windows path.
func cutWord(text, stop string) (word, rest string) {
	var out []byte
	for text != "" && strings.IndexByte(stop, text[0]) < 0 {
		size := 1
		switch b, isHex := hexEscape(text); {
		case isHex:
			out, size = append(out, '\\', b), hexEscapeSize
		case text[0] == '\\' && len(text) > 1 && strings.IndexByte(`\* '"():`, text[1]) >= 0:
			out, size = append(out, text[:2]...), 2
		case text[0] == '\\' || text[0] == ' ':
			out = append(out, '\\', text[0])
		default:
			out = append(out, text[0])
		}
		text = text[size:]
	}
	return string(out), text
}

// A cursor reads words as one run of bytes with gaps between the words.
type cursor struct {
	word string
	rest []string
}

// What a cursor reads besides bytes.
const (
	gap = -1
	end = -2
)

func (c cursor) next() (int, cursor) {
	switch {
	case c.word != "":
		return int(c.word[0]), cursor{c.word[1:], c.rest}
	case len(c.rest) > 0:
		return gap, cursor{c.rest[0], c.rest[1:]}
	}
	return end, c
}

// match takes at least one word. If joined is set, and in any case after a *,
// a gap in the pattern also matches a space inside a word.
func (p wordPattern) match(words []string, joined bool) bool {
	at, i := cursor{words[0], words[1:]}, 0
	starAt, star := at, -1
	for {
		got, after := at.next()
		isGap := got == gap || got == ' ' && (joined || star >= 0)
		size, ok := 1, false
		switch {
		case i == len(p.body):
			if got == end || isGap && p.tail != nothing || got == ':' && p.tail == colonOrWords {
				return true
			}
		case p.body[i] == '*':
			if i++; i == len(p.body) {
				return true
			}
			starAt, star = at, i
			continue
		case p.body[i] == ' ':
			ok = isGap
		case p.body[i] == '\\':
			size, ok = 2, got == int(p.body[i+1])
		default:
			ok = got == int(p.body[i])
		}
		if ok {
			at, i = after, i+size
			continue
		}
		if got, starAt = starAt.next(); star < 0 || got == end {
			return false
		}
		at, i = starAt, star
	}
}

// MatchCommand reports whether the rule covers a simple command, given its
// words after unquoting. Bash(rm a b) does not cover rm "a b".
func (r Rule) MatchCommand(words []string) bool {
	return r.matchCommand(words, false)
}

// MatchJoined is MatchCommand for deny and ask rules. It also matches where the
// words, joined by spaces, spell the pattern: Bash(psql -c drop table *) covers
// psql -c "drop table users".
func (r Rule) MatchJoined(words []string) bool {
	return r.matchCommand(words, true)
}

func (r Rule) matchCommand(words []string, joined bool) bool {
	return r.subject&runs != 0 && len(words) > 0 && (r.pattern == "" || r.words.match(words, joined))
}

// ForCommand returns the rule that covers these words and no others.
func ForCommand(words []string) string {
	spelled := make([]string, len(words))
	for i, word := range words {
		if word == "" || word[0] == '"' || word[0] == '\'' || strings.Contains(word, " ") {
			spelled[i] = "'" + escape(word, `\*'`) + "'"
		} else {
			spelled[i] = escape(word, `\*`)
		}
	}
	return "Bash(" + strings.Join(spelled, " ") + ")"
}

package tomlfile

import (
	"strconv"
	"strings"
)

// maxDepth bounds nesting, for which the library needs quadratic memory.
const maxDepth = 16

// A scanner finds the entries of a file. It accepts more than TOML does.
type scanner struct {
	text     string
	at, line int
	entries  []Entry
	tooDeep  bool
}

func (s *scanner) take(token string) bool {
	found := strings.HasPrefix(s.text[s.at:], token)
	if found {
		s.at += len(token)
	}
	return found
}

// peek passes blanks, line ends and comments, and returns the next byte or 0.
func (s *scanner) peek() byte {
	for inComment := false; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == '\n':
			s.line, inComment = s.line+1, false
		case c == '#':
			inComment = true
		case !inComment && c != ' ' && c != '\t' && c != '\r':
			return c
		}
	}
	return 0
}

func (s *scanner) file() bool {
	for prefix := ""; s.peek() != 0; {
		header := Entry{Kind: Table, Line: s.line, keyStart: s.at, start: s.at}
		if !s.take("[") {
			if !s.assignment(prefix, 0) {
				return false
			}
			continue
		}
		closer := "]"
		if s.take("[") {
			header.Kind, closer = ListTable, "]]"
		}
		key, ok := s.key()
		if !ok || !s.take(closer) {
			return false
		}
		header.Key, header.end, prefix = key, s.at, key+"."
		s.entries = append(s.entries, header)
	}
	return s.at == len(s.text)
}

// key reads a dotted key. A quoted part that holds a dot keeps its quotes, so
// that it cannot pass for two parts.
func (s *scanner) key() (key string, ok bool) {
	for range maxDepth {
		var part string
		if c := s.peek(); c == '"' || c == '\'' {
			if part, ok = s.quoted(); strings.Contains(part, ".") {
				part = Quote(part)
			}
		} else {
			part = s.until(".=[]{},#\"' \t\r\n")
			ok = part != ""
		}
		if s.peek(); !ok || !s.take(".") {
			return key + part, ok
		}
		key += part + "."
	}
	s.tooDeep = true
	return "", false
}

func (s *scanner) until(stop string) string {
	rest := s.text[s.at:]
	if n := strings.IndexAny(rest, stop); n >= 0 {
		rest = rest[:n]
	}
	s.at += len(rest)
	return rest
}

func (s *scanner) quoted() (string, bool) {
	start, quote := s.at, s.text[s.at:s.at+1]
	closer := quote
	if rest := s.text[s.at:]; strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''") {
		closer = rest[:3]
	}
	for s.at += len(closer); s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == '\\' && quote == `"`:
			s.at++
		case c == quote[0] && s.take(closer):
			for len(closer) > 1 && s.take(quote) { // the value may end in quotes
				continue
			}
			s.line += strings.Count(s.text[start:s.at], "\n")
			return unquote(s.text[start:s.at])
		}
	}
	s.at = len(s.text)
	return "", false
}

func (s *scanner) assignment(prefix string, depth int) bool {
	entry := Entry{Line: s.line, keyStart: s.at}
	key, ok := s.key()
	if !ok || !s.take("=") {
		return false
	}
	entry.Key = prefix + key
	return s.value(entry, Table, depth)
}

// value appends the entry for a value, and then those inside it. An inline
// table gets the kind table.
func (s *scanner) value(entry Entry, table Kind, depth int) (ok bool) {
	if s.tooDeep = depth > maxDepth; s.tooDeep {
		return false
	}
	first, index := s.peek(), len(s.entries)
	entry.start = s.at
	s.entries = append(s.entries, entry)
	switch first {
	case '{':
		entry.Kind, ok = table, s.inlineTable(entry.Key+".", depth+1)
	case '[':
		ok = s.list(&entry, depth+1)
	case '"', '\'':
		entry.Kind, entry.Items = String, []Item{{Line: s.line}}
		entry.Items[0].Text, ok = s.quoted()
	default:
		word := strings.TrimSpace(s.until(",]}#\n"))
		if ok = word != ""; word == "true" || word == "false" {
			entry.Kind, entry.Items = Bool, []Item{{Text: word, Line: s.line}}
		} else if n, err := strconv.ParseInt(word, 0, 64); err == nil {
			entry.Kind, entry.Items = Integer, []Item{{Text: strconv.FormatInt(n, 10), Line: s.line}}
		}
	}
	entry.end = s.at
	s.entries[index] = entry
	if ok && entry.Kind == ListTable && first == '[' {
		// Its tables speak for it, as their [[headers]] would.
		s.entries = append(s.entries[:index], s.entries[index+1:]...)
	}
	return ok
}

func (s *scanner) inlineTable(prefix string, depth int) bool {
	for s.at++; s.peek() != '}'; {
		if !s.take(",") && !s.assignment(prefix, depth) {
			return false
		}
	}
	return s.take("}")
}

func (s *scanner) list(entry *Entry, depth int) bool {
	tables, others := 0, 0
	for s.at++; ; {
		c, ok := s.peek(), true
		switch c {
		case ']':
			switch {
			case tables+others == 0:
				entry.Kind = Strings
			case len(entry.Items)+others == 0:
				entry.Kind = ListTable
			}
			return s.take("]")
		case ',':
			if n := len(entry.Items); n > 0 {
				entry.Items[n-1].comma = s.at
			}
			s.at++
		case '"', '\'':
			item := Item{Line: s.line, start: s.at}
			item.Text, ok = s.quoted()
			item.end = s.at
			entry.Items = append(entry.Items, item)
		case '{':
			tables++
			ok = s.value(Entry{Key: entry.Key, Line: s.line}, ListTable, depth)
		default:
			others++
			ok = s.value(Entry{Key: entry.Key, Line: s.line}, Table, depth)
		}
		if !ok {
			return false
		}
	}
}

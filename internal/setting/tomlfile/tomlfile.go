// Package tomlfile lists what a TOML file says along with where it says it, and
// edits its lists of strings in place. The TOML library judges the syntax, but
// it keeps neither positions nor comments, and lets a repeated list replace the
// first.
package tomlfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
)

// Kind is the type of a value.
type Kind int

// The kinds.
const (
	Other     Kind = iota // a fraction, a date, or a list of anything but strings or tables
	String                // one item
	Bool                  // one item, "true" or "false"
	Strings               // any number of items
	Table                 // its keys follow as entries
	ListTable             // one table of a list of tables
	Integer               // one item, in decimal
)

// Entry is a key with its value, or the start of a table.
type Entry struct {
	Key   string // with its tables, joined by dots
	Kind  Kind
	Line  int
	Items []Item

	keyStart   int
	start, end int // of the value or the header
}

// Item is a string, a boolean or an integer.
type Item struct {
	Text string
	Line int

	start, end int
	comma      int // where the comma after it is, or 0
}

// Error is a fault at a line.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

const byteOrderMark = "\ufeff"

// Parse returns the entries of a file in order. Its errors are of type *Error.
func Parse(text string) ([]Entry, error) {
	s := scanner{text: text, line: 1}
	if strings.HasPrefix(text, byteOrderMark) {
		s.at = len(byteOrderMark)
	}
	scanned := s.file()
	if s.tooDeep {
		return nil, &Error{s.line, "it is nested too deeply"}
	}
	if _, err := toml.Decode(text, new(struct{})); err != nil {
		return nil, syntaxError(err)
	}
	if !scanned {
		return nil, &Error{s.line, "it is not valid TOML"}
	}
	return s.entries, nil
}

func syntaxError(err error) error {
	if cause, ok := errors.AsType[toml.ParseError](err); ok {
		return &Error{max(cause.Position.Line, 1), cause.Message}
	}
	return &Error{1, err.Error()}
}

// unquote returns the value of a string as it stands in a file.
func unquote(token string) (string, bool) {
	inner := token[1 : len(token)-1]
	if !strings.HasPrefix(inner, token[:1]) && (token[0] == '\'' || !strings.Contains(inner, `\`)) {
		return inner, true
	}
	var doc struct{ V string }
	_, err := toml.Decode("V = "+strings.ReplaceAll(token, "\r\n", "\n"), &doc)
	return doc.V, err == nil
}

// Quote returns text, which must be valid UTF-8, as a TOML string.
func Quote(text string) string {
	isControl := func(c rune) bool { return c < ' ' || c == 0x7f }
	if strings.ContainsAny(text, `\"`) && !strings.Contains(text, "'") && !strings.ContainsFunc(text, isControl) {
		return "'" + text + "'"
	}
	var out strings.Builder
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			out.WriteString(`\` + string(c))
		case isControl(c):
			fmt.Fprintf(&out, `\u%04x`, c)
		default:
			out.WriteRune(c)
		}
	}
	return `"` + out.String() + `"`
}

// Package gitconfig reads git's config format and knows which keys are harmless.
package gitconfig

import (
	"errors"
	"strings"

	"github.com/guardrun/guardrun/internal/base/smallfile"
)

// MaxSize is the size of the largest config file that guardrun reads.
const MaxSize = smallfile.MaxSize

// Entry is one assignment. Section and Name are in lower case.
type Entry struct {
	Section, Subsection, Name, Value string
}

// Key returns the entry's name as git config takes it.
func (e Entry) Key() string {
	if e.Subsection == "" {
		return e.Section + "." + e.Name
	}
	return e.Section + "." + e.Subsection + "." + e.Name
}

var errSyntax = errors.New("it is not valid git config")

// Parse returns the entries of a config file in order.
func Parse(text string) ([]Entry, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errSyntax
	}
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	var entries []Entry
	var entry Entry
	for {
		text = strings.TrimLeft(text, " \t\r\n")
		ok := true
		switch {
		case text == "":
			return entries, nil
		case text[0] == '#' || text[0] == ';':
			_, text, _ = strings.Cut(text, "\n")
		case text[0] == '[':
			entry.Section, entry.Subsection, text, ok = header(text[1:])
		default:
			entry.Name, entry.Value, text, ok = assignment(text)
			entries = append(entries, entry)
		}
		if !ok {
			return nil, errSyntax
		}
	}
}

// name cuts the leading letters, digits, dashes and extra characters off text.
func name(text, extra string) (word, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' || strings.ContainsRune(extra, r)
	})
	return strings.ToLower(text[:len(text)-len(rest)]), rest
}

// header reads `section]`, `section.subsection]` or `section "subsection"]`.
func header(text string) (section, subsection, rest string, ok bool) {
	section, text = name(text, ".")
	if rest, ok = strings.CutPrefix(text, "]"); ok {
		section, subsection, _ = strings.Cut(section, ".")
		return section, subsection, rest, section != ""
	}
	if text, ok = strings.CutPrefix(strings.TrimLeft(text, " \t"), `"`); !ok {
		return "", "", "", false
	}
	var quoted strings.Builder
	for i := 0; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == '"' {
			rest, ok = strings.CutPrefix(text[i+1:], "]")
			return section, quoted.String(), rest, ok
		}
		if text[i] == '\\' && i+1 < len(text) && text[i+1] != '\n' {
			i++
		}
		quoted.WriteByte(text[i])
	}
	return "", "", "", false
}

// assignment reads `name = value`, or a bare name, which means true.
func assignment(text string) (key, value, rest string, ok bool) {
	key, text = name(text, "")
	text = strings.TrimLeft(text, " \t")
	if text == "" || text[0] == '\n' {
		return key, "true", text, key != ""
	}
	if key == "" || text[0] != '=' {
		return "", "", "", false
	}
	var out strings.Builder
	quoted, i := false, 1
	for ; i < len(text) && text[i] != '\n' && (quoted || text[i] != '#' && text[i] != ';'); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			escape := strings.IndexByte("\n"+`\"ntb`, text[i])
			if escape < 0 {
				return "", "", "", false
			}
			out.WriteString([]string{"", `\`, `"`, "\n", "\t", "\b"}[escape])
		default:
			out.WriteByte(c)
		}
	}
	return key, strings.TrimSpace(out.String()), text[i:], !quoted
}

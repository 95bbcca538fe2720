package rule

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escape puts a backslash before each special character, and spells as \x{HH}
// each byte that a terminal or a TOML file would not keep as it is.
func escape(text, special string) string {
	var out strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		switch {
		case strings.ContainsRune(special, c):
			out.WriteString(`\` + text[:size])
		case c == utf8.RuneError || !unicode.IsPrint(c):
			for _, b := range []byte(text[:size]) {
				fmt.Fprintf(&out, `\x{%02x}`, b)
			}
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

const hexEscapeSize = len(`\x{00}`)

// hexEscape reads the \x{HH} that text starts with.
func hexEscape(text string) (byte, bool) {
	if len(text) < hexEscapeSize || !strings.HasPrefix(text, `\x{`) || text[hexEscapeSize-1] != '}' {
		return 0, false
	}
	n, err := strconv.ParseUint(text[3:5], 16, 8)
	return byte(n), err == nil
}

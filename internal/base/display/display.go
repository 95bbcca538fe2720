// Package display makes text from a command safe to show on a terminal, and
// fits it to a width.
package display

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible returns text on one line, with an escape such as \n, \x1b or \u202e
// in place of each control, bidirectional or invisible character and each byte
// that is not UTF-8.
func Visible(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case size == 1 && (r == utf8.RuneError || !Shows(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case Shows(r):
			out.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
		text = text[size:]
	}
	return out.String()
}

// Shows reports whether a terminal shows r as itself. The plain space is the
// only blank that does.
func Shows(r rune) bool {
	if r < utf8.RuneSelf {
		return ' ' <= r && r <= '~'
	}
	const brailleBlank = 0x2800
	return unicode.IsPrint(r) && r != brailleBlank &&
		!unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// Count returns a number with its noun, which takes an s for the plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

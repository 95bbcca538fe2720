package display

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		`echo "a\b" café 日本`:    `echo "a\b" café 日本`,
		"a\nb\rc\td":            `a\nb\rc\td`,
		"\x1b[2K\x00\x7f\b":     `\x1b[2K\x00\x7f\x08`,
		"\u009b2J \x9b":         `\u009b2J \x9b`,
		"\u202egpj\u2066":       `\u202egpj\u2066`,
		"a\u200bb\u00a0c\u2028": `a\u200bb\u00a0c\u2028`,
		"\u3164\u2800\ufe0f":    `\u3164\u2800\ufe0f`,
		"\U000e0041 \xe6\x97":   `\U000e0041 \xe6\x97`,
	} {
		if got := Visible(text); got != want {
			t.Errorf("Visible(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoControlCharacterShows(t *testing.T) {
	for r := range unicode.MaxRune {
		if Shows(r) && r != ' ' && (unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Bidi_Control)) {
			t.Errorf("%U is shown as itself", r)
		}
	}
}

func TestFitting(t *testing.T) {
	for _, text := range []string{"", "x", "some words of a plain line", strings.Repeat("日本a", 9), strings.Repeat(" ", 40) + "end"} {
		for width := 2; width < 50; width++ {
			rows := Wrap(text, width)
			if strings.Join(rows, "") != text {
				t.Errorf("Wrap(%q, %d) = %q loses text", text, width, rows)
			}
			folded := Fold(text, width, 2)
			if len(folded) > 2 {
				t.Errorf("Fold(%q, %d, 2) = %q", text, width, folded)
			}
			for _, row := range append(append(rows, folded...), Clip(text, width)) {
				if Width(row) > width || !utf8.ValidString(row) {
					t.Errorf("row %q of %q does not fit %d columns", row, text, width)
				}
			}
		}
	}
	if got := Clip("rm aaaaaaaaaaaaaaaaaaaa last", 11); got != "rm aa… last" {
		t.Errorf("Clip = %q", got)
	}
	if got := Width("a日"); got != 3 {
		t.Errorf("Width = %d", got)
	}
}

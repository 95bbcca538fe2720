package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unescape removes each backslash that stands before one of the characters.
func unescape(text, characters string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(characters, text[i+1]) >= 0 {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// unescapeC decodes the text of $'...'.
func unescapeC(text string) string {
	// Only other kinds of parts can fail.
	decoded, _ := expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Dollar: true, Value: text}}})
	return decoded
}

// unescapeOutput decodes the escapes of echo -e and printf. A NUL ends no text
// there, and \c is left as it is, since only some shells stop at it.
func unescapeOutput(text string) string {
	pieces := strings.Split(text, `\c`)
	for i, piece := range pieces {
		pieces[i], _, _ = expand.Format(nil, piece, nil) // without arguments it cannot fail
	}
	return strings.Join(pieces, `\c`)
}

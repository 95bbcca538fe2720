// Package quote writes text as words of a POSIX shell.
package quote

import (
	"slices"
	"strings"
)

// Word returns text in quotes, as one word.
func Word(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Words returns a line that a shell would read back as these words. One-time
// approvals are stored under a hash of it, so its spelling must stay.
func Words(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:@_"
	return join(words, func(word string) bool { return strings.Trim(word, plain) != "" })
}

// Readable is Words with fewer quotes, as one would type them: --key=value and
// letters of any script stay bare. It is for people, never for a shell.
func Readable(words ...string) string {
	return join(words, func(word string) bool { return strings.ContainsAny(word, " \t\n'\"\\$`*?[]{}()<>|&;#") })
}

func join(words []string, needsQuotes func(string) bool) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || needsQuotes(word) {
			quoted[i] = Word(word)
		}
	}
	return strings.Join(quoted, " ")
}

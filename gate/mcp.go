package gate

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/spelling"
	"github.com/guardrun/guardrun/internal/command/shell"
)

const (
	readingVerbs = "read get list search find show describe view lookup count inspect"
	// actingWords make a name that starts with a reading verb less than plain.
	actingWords = "and or then create delete remove write set update replace send execute exec eval apply drop reset clear mark lock acquire pop " +
		"add insert upsert append push put edit modify rename move save upload purge destroy erase kill truncate trim"
)

// kindOfTool returns the kind of a call of a tool that is neither the shell nor a file tool.
func (j *judge) kindOfTool(name string) (kind, string) {
	rest, isMCP := strings.CutPrefix(name, "mcp__")
	switch facts := j.ctx.Tool; {
	case facts.RunsCode:
		return unbound, "it can run code outside the sandbox"
	case !isMCP || !j.reverses():
	case facts.ReadOnly:
		return readOutside, "its server marks it as read-only"
	case facts.Local && facts.Kept && j.anywhere() == discard:
		return edit, "its server marks it as local, and what that changes is kept"
	case facts.Local:
		return unbound, "what its server changes may not be kept"
	case facts.Marked:
		return unbound, "its server marks it as neither read-only nor local"
	case plainlyReads(rest):
		return readOutside, "its name says that it only reads"
	}
	return unbound, "guardrun does not know what this tool does"
}

// plainlyReads reports whether SERVER__TOOL names a tool that starts with a reading verb,
// after any words of its server's name.
func plainlyReads(name string) bool {
	server, tool, _ := strings.Cut(name, "__")
	own, words := spelling.Words(server), spelling.Words(tool)
	acts := func(word string) bool { return shell.Listed(actingWords, word) }
	// Where an agent joins the two names with a hyphen, the verb may have gone to the server's.
	if slices.ContainsFunc(words, acts) || len(own) > 1 && slices.ContainsFunc(own[1:], acts) {
		return false
	}
	for len(words) > 1 && slices.Contains(own, words[0]) && !shell.Listed(readingVerbs, words[0]) {
		words = words[1:]
	}
	return len(words) > 0 && shell.Listed(readingVerbs, words[0])
}

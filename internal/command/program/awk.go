package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

func readAwk(c *call) {
	scripts, inputs := c.valuesOf("-e --source"), c.operands
	if files := c.valuesOf("-f --file"); len(files) > 0 {
		c.add(Run, files...)
	} else if len(scripts) == 0 && len(inputs) > 0 {
		scripts, inputs = inputs[:1], inputs[1:]
	}
	access := Read
	for _, library := range c.valuesOf("-i --include") {
		if library.Value == "inplace" {
			access = Modify
		} else {
			c.add(Run, library)
		}
	}
	if c.raise(Reader, ""); c.has("-o -p -d -D --pretty-print --profile --dump-variables --debug") {
		c.raise(Unknown, "one of its options writes a file")
	}
	c.add(access, slices.DeleteFunc(slices.Clone(inputs), func(w shell.Word) bool {
		name, _, assigns := strings.Cut(w.Value, "=")
		return assigns && !strings.ContainsAny(name, "/.")
	})...)
	for _, script := range scripts {
		c.Reveals = c.Reveals || strings.Contains(script.Value, "ENVIRON")
		if script.Vague() || !awkOnlyPrints(script.Value) {
			c.raise(Unknown, "its script may run a program or open a file")
		}
	}
}

// awkOnlyPrints reports whether a script keeps to its input and standard output.
func awkOnlyPrints(text string) bool {
	var statement string // print or getline, while inside one
	depth, afterOperand, last := 0, false, byte(0)
	for text != "" {
		c, ok := text[0], true
		rest := strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")
		word := text[:len(text)-len(rest)]
		if word == "" {
			rest = text[1:]
		}
		switch {
		case shell.Listed("system ARGV", word), c == '@':
			return false
		case shell.Listed("print printf getline", word):
			statement, depth = word, 0
		case c == '"', c == '/' && !afterOperand:
			rest, ok = skipDelimited(rest, c, c == '/')
		case c == '#':
			rest = strings.TrimLeftFunc(rest, func(c rune) bool { return c != '\n' })
		case c == '\\' && rest != "":
			rest = rest[1:]
		case c == '|':
			rest, ok = strings.CutPrefix(rest, "|")
		case c == '>' && depth <= 0 && strings.HasPrefix(statement, "print"):
			rest, ok = strings.CutPrefix(strings.TrimLeft(rest, " "), `"/dev/stderr"`)
		case c == '<':
			ok = statement != "getline"
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ';' || c == '}' || c == '\n' && strings.IndexByte(",&|", last) < 0:
			statement = ""
		}
		if !ok {
			return false
		}
		if c != ' ' && c != '\t' {
			regexp := c == '/' && !afterOperand
			afterOperand = word != "" && !shell.Listed("print printf return", word) || strings.IndexByte(`)]"`, c) >= 0 || regexp ||
				c == last && (c == '+' || c == '-')
			last = c
		}
		text = rest
	}
	return true
}

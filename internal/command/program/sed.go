package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

func readSed(c *call) {
	// The letters after -i are a suffix for backups, and BSD's comes as a word of its own.
	args := slices.Clone(c.args)
	inPlace := c.has("--in-place")
	for i := 0; i < len(args) && args[i].Value != "--"; i++ {
		text := args[i].Value
		if letters := strings.TrimLeft(strings.TrimPrefix(text, "-"), "nrEsuz"); strings.HasPrefix(text, "-") && letters != "" && letters[0]|0x20 == 'i' {
			inPlace, args[i].Value = true, "-n"
			if i+2 < len(args) && len(letters) == 1 && (args[i+1].Value == "" || shell.Listed(".bak .orig", args[i+1].Value)) {
				args[i+1].Value = "-n"
			}
		} else if shell.Listed("-e --expression", text) {
			i++
		}
	}
	c.parse(&entry{values: "-e -l -f --expression --line-length --file"}, args)
	scripts, inputs := c.valuesOf("-e --expression"), c.operands
	if files := c.valuesOf("-f --file"); len(files) > 0 {
		c.add(Run, files...)
	} else if len(scripts) == 0 && len(inputs) > 0 {
		scripts, inputs = inputs[:1], inputs[1:]
	}
	if inPlace {
		c.add(Modify, inputs...)
	} else {
		c.raise(Reader, "")
		c.add(Read, inputs...)
	}
	script := sedScript{call: c, text: strings.Join(shell.Values(scripts), "\n")}
	if slices.ContainsFunc(scripts, shell.Word.Vague) {
		c.raise(Unknown, "its script is known only at run time")
	} else if !script.read() {
		c.raise(Unknown, "guardrun cannot read its script")
	}
}

// A sedScript is searched for the commands that open files or run programs.
type sedScript struct {
	*call
	text string
}

func (s *sedScript) read() bool {
	for {
		s.text = strings.TrimLeft(s.text, " \t\n;{}!,0123456789$~+IM")
		if s.text == "" {
			return true
		}
		command := s.text[0]
		s.text = s.text[1:]
		ok := true
		switch command {
		case '/':
			ok = s.delimited('/', true)
		case '\\':
			ok = s.text != "" && s.delimited(s.next(), true)
		case 's', 'y':
			ok = s.text != "" && s.substitution(s.next(), command == 's')
		case 'a', 'i', 'c':
			for line := s.line(); s.text != "" && (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1; {
				line = s.line()
			}
		case '#':
			s.line()
		case ':', 'b', 't', 'T':
			s.text = strings.TrimLeftFunc(s.text, func(c rune) bool { return c != ';' && c != '\n' })
		case 'r', 'R':
			s.add(Read, shell.Word{Value: s.line()})
		case 'w', 'W':
			s.add(Write, shell.Word{Value: s.line()})
		case 'e':
			s.steer()
			s.script("sh", shell.Word{Value: s.line(), Unknown: true}, nil)
		default:
			ok = strings.IndexByte("=dDFgGhHlnNpPqQxz", command) >= 0
		}
		if !ok {
			return false
		}
	}
}

func (s *sedScript) next() byte {
	c := s.text[0]
	s.text = s.text[1:]
	return c
}

func (s *sedScript) line() string {
	var line string
	line, s.text, _ = strings.Cut(s.text, "\n")
	return strings.TrimLeft(line, " \t")
}

func (s *sedScript) substitution(delimiter byte, isRegexp bool) bool {
	if !s.delimited(delimiter, isRegexp) || !s.delimited(delimiter, false) {
		return false
	}
	rest := strings.TrimLeft(s.text, "gpiImMe0123456789")
	if strings.Contains(s.text[:len(s.text)-len(rest)], "e") {
		s.steer()
	}
	s.text = rest // a w flag reads like the command
	return true
}

func (s *sedScript) delimited(delimiter byte, isRegexp bool) (closed bool) {
	s.text, closed = skipDelimited(s.text, delimiter, isRegexp)
	return closed
}

// skipDelimited returns what follows the closing delimiter. In a regular
// expression, brackets hide one.
func skipDelimited(text string, delimiter byte, isRegexp bool) (rest string, closed bool) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == delimiter:
			return text[i+1:], true
		case c == '\\':
			i++
		case c == '[' && isRegexp:
			i = endOfBracket(text, i)
		}
	}
	return "", false
}

func endOfBracket(text string, start int) int {
	i := start + 1
	for _, literal := range []string{"^", "]"} {
		if strings.HasPrefix(text[i:], literal) {
			i++
		}
	}
	for inClass := false; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], "[:"):
			inClass = true
		case text[i] == ']' && !inClass:
			return i
		case text[i] == ']':
			inClass = false
		}
	}
	return i
}

package winshell

import (
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// An argument is a value, a list of them, or a parameter with or without.
type argument struct {
	parameter  string // in lower case, without the dash
	written    string // the parameter as written
	values     []shell.Word
	expression bool // it starts with a quote, a variable or a bracket
}

func (a argument) words() []shell.Word {
	if a.parameter == "" {
		return a.values
	}
	return []shell.Word{{Value: a.written + strings.Join(shell.Values(a.values), ",")}}
}

// A script is PowerShell text that is being read. Commands take effect as they
// are met, also those in branches and blocks that may never run.
type script struct {
	*powerShell
	rest string
}

func (p *powerShell) script(text string) {
	p.spend(len(text))
	for s := (script{p, text}); s.rest != "" && s.err == nil; {
		s.block()
	}
}

func (s *script) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *script) at(chars string) bool {
	return s.rest != "" && strings.IndexByte(chars, s.rest[0]) >= 0
}

func (s *script) skipBlanks() {
	for {
		s.rest = strings.TrimLeft(s.rest, " \t\r")
		switch {
		case s.take("`\n"), s.take("`\r\n"):
		case s.take("<#"):
			_, s.rest, _ = strings.Cut(s.rest, "#>")
		case s.at("#"):
			comment, _, _ := strings.Cut(s.rest, "\n")
			s.rest = s.rest[len(comment):]
		default:
			return
		}
	}
}

// block reads statements up to a closing bracket, and returns the paths that
// the last one gives.
func (s *script) block() (output []shell.Word) {
	for s.rest != "" && s.err == nil && !s.take(")") && !s.take("}") {
		if s.skipBlanks(); s.at(";\n&|") && !strings.HasPrefix(s.rest, "& ") {
			s.rest = s.rest[1:]
		} else if !s.at(")}") {
			output = s.statement()
		}
	}
	return output
}

func (s *script) statement() []shell.Word {
	// Only a plain assignment of one value leaves the variable known.
	before := s.rest
	if name := s.variableName(); name != "" {
		value := shell.Word{Value: "$" + name, Unknown: true}
		s.skipBlanks()
		if plain := s.take("="); plain || s.take("+=") || s.take("in ") {
			if values := s.pipeline(); plain && len(values) == 1 {
				value = values[0]
			}
			s.variables[strings.ToLower(name)] = value
			return nil
		}
	}
	s.rest = before
	return s.pipeline()
}

func (s *script) pipeline() (output []shell.Word) {
	for {
		s.skipBlanks()
		called := s.take("& ")
		args := s.arguments()
		if called && len(args) > 0 {
			args[0].expression = false
		}
		output = s.command(args, output, strings.HasPrefix(s.rest, "&&"))
		if strings.HasPrefix(s.rest, "||") || !s.take("|") {
			s.take("&&")
			return output
		}
		s.rest = strings.TrimLeft(s.rest, " \t\r\n")
	}
}

func (s *script) arguments() (args []argument) {
	for s.skipBlanks(); s.rest != "" && s.err == nil && !s.at(";\n&|)}"); s.skipBlanks() {
		if s.at("123456*") && strings.HasPrefix(s.rest[1:], ">") {
			s.rest = s.rest[1:]
		}
		switch {
		case s.take(">&1"), s.take(">&2"):
		case s.take(">>"), s.take(">"):
			s.skipBlanks()
			s.redirect(s.withHome(shell.Join(s.value())))
		default:
			args = append(args, s.argument())
		}
	}
	return args
}

func (s *script) argument() argument {
	a := argument{expression: s.at(`'"$(@[{`)}
	if end := strings.IndexAny(s.rest, ":"+wordEnds); s.at("-") && end != 1 && len(s.rest) > 1 {
		if end < 0 {
			end = len(s.rest)
		}
		a.written, s.rest = s.rest[:end], s.rest[end:]
		if a.parameter = strings.ToLower(a.written[1:]); !s.take(":") {
			return a
		}
		a.written += ":"
	}
	for {
		a.values = append(a.values, s.value()...)
		if s.skipBlanks(); !s.take(",") {
			return a
		}
		s.rest = strings.TrimLeft(s.rest, " \t\r\n")
	}
}

const wordEnds = " \t\r\n;&|,>(){}"

// value reads a word, or the words that a bracket gives.
func (s *script) value() []shell.Word {
	if s.take("(") || s.take("@(") || s.take("{") || s.take("@{") {
		return s.bracket()
	}
	for _, quote := range []string{"'", `"`} {
		if s.take("@" + quote) {
			_, s.rest, _ = strings.Cut(s.rest, "\n"+quote+"@")
			return []shell.Word{{Value: "@" + quote, Unknown: true}}
		}
	}
	var value strings.Builder
	unknown := false
	for quote := ""; s.rest != "" && s.err == nil && (quote != "" || !s.at(wordEnds)); {
		var part shell.Word
		switch {
		case quote != "" && s.take(quote+quote):
			part.Value = quote
		case quote != "" && s.take(quote):
			quote = ""
		case quote == "" && s.at(`'"`):
			quote, s.rest = s.rest[:1], s.rest[1:]
		case quote != "'" && s.at("$"):
			part = s.dollar(quote == "")
		default:
			if quote != "'" && len(s.rest) > 1 {
				s.take("`")
			}
			part.Value, s.rest = s.rest[:1], s.rest[1:]
		}
		unknown = unknown || part.Unknown
		value.WriteString(part.Value)
		s.spend(len(part.Value))
	}
	return []shell.Word{{Value: value.String(), Unknown: unknown}}
}

func (s *script) bracket() (output []shell.Word) {
	s.nested(func() { output = s.block() })
	if s.skipMembers() || len(output) == 0 {
		return []shell.Word{{Value: "(...)", Unknown: true}}
	}
	return output
}

// dollar reads a variable or $(...). Outside quotes, a member may follow.
func (s *script) dollar(bare bool) shell.Word {
	if s.take("$(") {
		var output []shell.Word
		s.nested(func() { output = s.block() })
		if len(output) != 1 {
			return shell.Word{Value: "$(...)", Unknown: true}
		}
		return output[0]
	}
	name := s.variableName()
	if name == "" {
		s.take("$")
		return shell.Word{Value: "$"}
	}
	if bare && s.skipMembers() {
		return shell.Word{Value: "$" + name, Unknown: true}
	}
	return s.variable(name)
}

// skipMembers passes over .Name and [index], and reports whether they change
// the path that a value stands for.
func (s *script) skipMembers() (changed bool) {
	for s.at(".[") {
		end := 1 + nameLength(s.rest[1:])
		changed = changed || !shell.Listed(".path .fullname", strings.ToLower(s.rest[:end]))
		s.rest = s.rest[end:]
	}
	return changed
}

// variableName reads $name or ${name}, or nothing.
func (s *script) variableName() (name string) {
	if s.take("${") {
		name, s.rest, _ = strings.Cut(s.rest, "}")
	} else if s.at("$") {
		if size := nameLength(s.rest[1:]); size > 0 {
			name, s.rest = s.rest[1:1+size], s.rest[1+size:]
		}
	}
	return name
}

func nameLength(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || r == ':' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z'
	}))
}

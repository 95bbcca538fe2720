// Package shellflag reads a shell's command line, and writes it again in a form
// that every shell reads the same way. So the shell cannot take another word
// for its command than the one that was judged.
package shellflag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Input says where a shell takes its commands from.
type Input int

// The inputs.
const (
	Stdin  Input = iota // or a terminal
	Line                // -c
	Script              // a file
	None                // --help or --version
)

// Call is a shell's command line.
type Call struct {
	Input Input
	// Text is the line, or the name of the script.
	Text string
	// Args follow Text. After a line, the first is $0.
	Args []string
	// Startup is the file that --rcfile names.
	Startup string

	long  []string // bash wants these before all others
	flags []string // one flag to a word, and its value in the next
}

// UnknownOption is the error for a long option that the shell does not have.
type UnknownOption string

func (o UnknownOption) Error() string { return "unknown option " + string(o) }

// bashLong are bash's long options, which it also takes after a single dash.
var bashLong = []string{
	"debug", "debugger", "dump-po-strings", "dump-strings", "help", "init-file", "login", "noediting", "noprofile",
	"norc", "posix", "pretty-print", "protected", "rcfile", "restricted", "verbose", "version", "wordexp",
}

type parser struct {
	Call
	zsh         bool
	rest        []string
	line, stdin bool
	done        bool // no more flags follow
}

// Parse reads the arguments of a shell: "zsh", or else one like bash or sh.
func Parse(shell string, args []string) (Call, error) {
	p := parser{zsh: shell == "zsh", rest: args}
	for !p.done && len(p.rest) > 0 && isFlag(p.rest[0]) {
		word := p.rest[0]
		p.rest = p.rest[1:]
		if err := p.word(word); err != nil {
			return Call{}, err
		}
	}
	switch {
	case p.Input == None:
		return Call{Input: None, long: p.long[len(p.long)-1:]}, nil
	case p.line && len(p.rest) == 0:
		return Call{}, errors.New("-c needs a command line")
	case p.line:
		// -s is dropped: dash would go on to read stdin after the line.
		p.Input, p.Text, p.Args = Line, p.rest[0], p.rest[1:]
	case p.stdin || len(p.rest) == 0:
		p.Args = p.rest
	default:
		p.Input, p.Text, p.Args = Script, p.rest[0], p.rest[1:]
	}
	return p.Call, nil
}

func isFlag(word string) bool {
	return strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+")
}

func (p *parser) word(word string) error {
	sign, name := word[:1], word[1:]
	switch {
	case word == "-" || word == "--" || p.zsh && (word == "+" || word == "+-"):
		p.done = true
		return nil
	case word == "--help" || word == "--version":
		return p.longOption(name[1:])
	case p.zsh && word == "--emulate":
		value, err := p.value(word)
		p.long = append(p.long, word, value)
		return err
	case p.zsh && strings.HasPrefix(name, "-"):
		return p.named(sign+"o", strings.ReplaceAll(name[1:], "-", "_"))
	case strings.HasPrefix(word, "--"):
		return p.longOption(name[1:])
	case !p.zsh && sign == "-" && slices.Contains(bashLong, name):
		return p.longOption(name)
	}
	return p.letters(sign, name)
}

func (p *parser) longOption(name string) (err error) {
	word := "--" + name
	if !slices.Contains(bashLong, name) {
		return UnknownOption(word)
	}
	p.long = append(p.long, word)
	switch name {
	case "help", "version":
		p.Input, p.done = None, true
	case "rcfile", "init-file":
		p.Startup, err = p.value(word)
		p.long = append(p.long, p.Startup)
	}
	return err
}

func (p *parser) letters(sign, letters string) error {
	for i, letter := range letters {
		flag := sign + string(letter)
		switch {
		case letter == 'c':
			p.line = true
		case letter == 's':
			p.stdin = true
		case p.zsh && (letter == 'b' || letters[i:] == "-"):
			p.done = true
		case p.zsh && letter == 'o' && i+1 < len(letters):
			return p.named(flag, letters[i+1:])
		case letter == 'o' || letter == 'O' && !p.zsh:
			name, err := p.value(flag)
			if err == nil {
				err = p.named(flag, name)
			}
			if err != nil {
				return err
			}
		case isAlphanumeric(letter):
			p.flags = append(p.flags, flag)
		default:
			return fmt.Errorf("unknown flag %q in %q", flag, sign+letters)
		}
	}
	return nil
}

// named takes an option that is set by name, as with -o.
func (p *parser) named(flag, name string) error {
	switch {
	case name == "" || isFlag(name):
		return fmt.Errorf("%s needs the name of an option, not %q", flag, name)
	case strings.HasSuffix(strings.ToLower(strings.ReplaceAll(name, "_", "")), "stdin"):
		// These are other names for -s in dash and zsh.
		p.stdin = true
	default:
		p.flags = append(p.flags, flag, name)
	}
	return nil
}

func (p *parser) value(flag string) (string, error) {
	if len(p.rest) == 0 {
		return "", fmt.Errorf("%s needs a value", flag)
	}
	value := p.rest[0]
	p.rest = p.rest[1:]
	return value, nil
}

func isAlphanumeric(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}

// ReadsProfile reports whether the flags ask for a login or an interactive shell.
func (c Call) ReadsProfile() bool {
	return slices.ContainsFunc(slices.Concat(c.long, c.flags), func(word string) bool {
		return slices.Contains([]string{"-l", "-i", "--login", "login", "interactive"}, word)
	})
}

// Words returns the arguments to give the shell.
func (c Call) Words() []string {
	words, operands := slices.Concat(c.long, c.flags), c.Args
	if c.Input == Line || c.Input == Script {
		operands = slices.Concat([]string{c.Text}, c.Args)
	}
	switch {
	case c.Input == Line:
		words = append(words, "-c")
	case c.Input == Stdin && len(operands) > 0:
		words = append(words, "-s")
	}
	if len(operands) > 0 && isFlag(operands[0]) {
		words = append(words, "--")
	}
	return append(words, operands...)
}

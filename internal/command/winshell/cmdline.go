package winshell

import (
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// commandLine joins arguments as a Windows process gets them. cmd does not undo
// this quoting: to it, \"name\" is a path from the top of the drive.
func commandLine(args []shell.Word) string {
	var line strings.Builder
	for _, arg := range args {
		quote := ""
		if arg.Value == "" || strings.ContainsAny(arg.Value, " \t") {
			quote = `"`
		}
		line.WriteString(" " + quote)
		backslashes := 0
		for _, c := range []byte(arg.Value) {
			if c == '"' {
				line.WriteString(strings.Repeat(`\`, backslashes+1))
			}
			if backslashes++; c != '\\' {
				backslashes = 0
			}
			line.WriteByte(c)
		}
		line.WriteString(strings.Repeat(`\`, backslashes*len(quote)) + quote)
	}
	return line.String()
}

// afterSwitch returns the text after /c, /k or /r, without its outer quotes.
func afterSwitch(line string) string {
	for i := 0; i+1 < len(line); i++ {
		if line[i] != '/' || !strings.Contains("cCkKrR", line[i+1:i+2]) {
			continue
		}
		text, quoted := strings.CutPrefix(strings.TrimLeft(line[i+2:], " \t"), `"`)
		if last := strings.LastIndexByte(text, '"'); quoted && last >= 0 {
			return text[:last] + text[last+1:]
		}
		return text
	}
	return ""
}

// A cmdCommand is the text between two of cmd's operators.
type cmdCommand struct {
	words, outputs []shell.Word
	next           string // the operator that follows
}

func splitCmd(line string) []cmdCommand {
	var commands []cmdCommand
	var command cmdCommand
	var redirect byte
	groups := 0
	for line = strings.TrimLeft(line, cmdBlanks); line != ""; line = strings.TrimLeft(line, cmdBlanks) {
		size := 1
		switch c := line[0]; {
		case c == '@' && len(command.words) == 0:
		case c == '&' && redirect != 0: // as in 2>&1
			redirect, size = 0, min(2, len(line))
		case strings.IndexByte("&|\n", c) >= 0, c == ')' && groups > 0, c == '(' && opensGroup(command.words):
			groups += strings.Count(line[:1], "(") - strings.Count(line[:1], ")")
			if strings.HasPrefix(line, "&&") {
				size = 2
			}
			command.next = line[:size]
			commands, command, redirect = append(commands, command), cmdCommand{}, 0
		case c == '<' || c == '>':
			redirect = c
		case c >= '0' && c <= '9' && strings.HasPrefix(line[1:], ">"):
		default:
			var word shell.Word
			word, size = cmdWord(line, groups > 0)
			switch redirect {
			case 0:
				command.words = append(command.words, word)
			case '>':
				command.outputs = append(command.outputs, word)
			}
			redirect = 0
		}
		line = line[size:]
	}
	return append(commands, command)
}

// cmdBlanks separate words.
const cmdBlanks = " \t\r,;="

// opensGroup reports whether a parenthesis after these words is an operator.
func opensGroup(words []shell.Word) bool {
	return len(words) == 0 || shell.Listed("if for do else", strings.ToLower(words[0].Value))
}

// cmdWord reads the word at the start of line. One that still holds a variable,
// of cmd's or of the calling shell's, is unknown.
func cmdWord(line string, inGroup bool) (word shell.Word, size int) {
	var value []byte
	for quoted := false; size < len(line); size++ {
		c := line[size]
		if c == '\n' || !quoted && (strings.IndexByte(cmdBlanks+"&|<>", c) >= 0 || c == ')' && inGroup) {
			break
		}
		switch {
		case c == '"':
			quoted = !quoted
		case c == '^' && !quoted && size+1 < len(line):
			size++
			value = append(value, line[size])
		default:
			value = append(value, c)
		}
	}
	text := string(value)
	return shell.Word{Value: text, Unknown: strings.ContainsAny(text, "%$") || strings.Count(text, "!") > 1}, size
}

package winshell

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// Cmd returns what cmd.exe does when given args.
func Cmd(start Start, args []shell.Word) ([]Command, error) {
	c := cmd{newSession(start)}
	for _, command := range splitCmd(c.expand(afterSwitch(commandLine(args)))) {
		for _, target := range command.outputs {
			c.redirect(target)
		}
		c.command(command.words, command.next == "&&")
	}
	return c.commands, c.err
}

type cmd struct{ session }

// expand replaces %NAME%. cmd does so before it reads the line, and leaves a
// name that is not set as it stands.
func (c *cmd) expand(line string) string {
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(line, "%")
		name, rest, closed := strings.Cut(after, "%")
		if !closed || !c.spend(len(before)+1) {
			return out.String() + line
		}
		value, set := c.Getenv(name)
		if !set && strings.EqualFold(name, "cd") {
			value, set = shell.Word{Value: filepath.FromSlash(c.Dir), Unknown: c.Dir == ""}, true
		}
		if set && !value.Unknown {
			out.WriteString(before + value.Value)
			c.spend(len(value.Value))
			line = rest
		} else {
			out.WriteString(before + "%")
			line = after
		}
	}
}

func (c *cmd) command(words []shell.Word, nextNeedsSuccess bool) {
	if words = withoutPrefixes(words); len(words) == 0 {
		return
	}
	if drive := driveOf(words[0].Value); len(drive) == len(words[0].Value) {
		if drive != driveOf(c.Dir) {
			c.Dir = ""
		}
		return
	}
	// A built-in's name also ends where a switch or a path begins: rd/s, cd..
	name, args := words[0].Value, words[1:]
	if end := strings.IndexAny(name, `/\.`); end > 0 {
		name, args = name[:end], slices.Concat([]shell.Word{words[0].With(words[0].Value[end:])}, args)
	}
	switches, operands := splitSwitches(args)
	switch name = strings.ToLower(name); name {
	case "rd", "rmdir":
		c.remove(strings.Contains(switches, "s"), c.files(operands))
	case "del", "erase":
		c.del(strings.Contains(switches, "s"), operands)
	case "move":
		if len(operands) == 1 {
			operands = append(operands, shell.Word{Value: "."})
		}
		if last := len(operands) - 1; last > 0 {
			c.move(c.files(operands[:last]), operands[last])
		}
	case "ren", "rename":
		if len(operands) == 2 {
			c.rename(c.files(operands[:1]), operands[1])
		}
	case "md", "mkdir":
		c.makeDirs(operands)
	case "cd", "chdir", "pushd":
		// Without /d, cd does not leave the drive. Its operand needs no quotes.
		target := shell.Join(operands)
		if drive := driveOf(target.Value); name == "pushd" || strings.Contains(switches, "d") || drive == "" || drive == driveOf(c.Dir) {
			c.changeDir(target, nextNeedsSuccess)
		}
	case "popd":
		c.Dir = ""
	case "echo", "rem", "set", "title":
	default:
		c.run(words)
	}
}

// del removes files and never a folder: given one, it takes the files in it.
// With /s it does the same in every folder below.
func (c *cmd) del(recursive bool, operands []shell.Word) {
	files := slices.DeleteFunc(c.files(c.contents(operands)), func(file shell.Word) bool {
		return (!recursive || !file.All) && isDir(file.Value)
	})
	c.remove(recursive, files)
}

// withoutPrefixes drops the words before a command that only say when or how
// it runs.
func withoutPrefixes(words []shell.Word) []shell.Word {
	for len(words) > 0 {
		skip := 1
		switch strings.ToLower(words[0].Value) {
		case "", "call", "do", "else":
		case "start":
			for skip < len(words) && strings.HasPrefix(words[skip].Value, "/") {
				skip++
			}
		case "if":
			for skip < len(words) && shell.Listed("/i not", strings.ToLower(words[skip].Value)) {
				skip++
			}
			skip += conditionLength(words[skip:])
		default:
			return words
		}
		words = words[min(skip, len(words)):]
	}
	return nil
}

func conditionLength(words []shell.Word) int {
	if len(words) > 1 && shell.Listed("equ neq lss leq gtr geq", strings.ToLower(words[1].Value)) {
		return 3
	}
	return 2 // exist PATH, defined NAME, errorlevel N, or the two sides of ==
}

// splitSwitches returns the letters of words like /S/Q and /a:h, and the other
// words. Git Bash has its users write //s.
func splitSwitches(args []shell.Word) (letters string, operands []shell.Word) {
	for _, arg := range args {
		names := strings.FieldsFunc(strings.ToLower(arg.Value), func(r rune) bool { return r == '/' })
		if !strings.HasPrefix(arg.Value, "/") || len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
			return len(name) > 1 && name != "-y" && (name[0] != 'a' || strings.Trim(name, "ahilors:-") != "")
		}) {
			operands = append(operands, arg)
			continue
		}
		for _, name := range names {
			letters += name[:1]
		}
	}
	return letters, operands
}

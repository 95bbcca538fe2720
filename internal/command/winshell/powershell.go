package winshell

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// PowerShell returns what powershell.exe or pwsh does when given args.
func PowerShell(start Start, args []shell.Word) ([]Command, error) {
	p := powerShell{newSession(start), map[string]shell.Word{}, shell.Join(args).Unknown}
	p.script(scriptOf(args))
	return p.commands, p.err
}

type powerShell struct {
	session
	variables map[string]shell.Word // by their names in lower case
	// vague is set if the text may hold variables of the calling shell.
	vague bool
}

// scriptOf returns the text that the arguments tell PowerShell to run.
func scriptOf(args []shell.Word) string {
	const valued = "executionpolicy ep windowstyle workingdirectory wd outputformat inputformat configurationname version settingsfile psconsolefile"
	for i := 0; i < len(args); i++ {
		name := strings.ToLower(strings.TrimLeft(args[i].Value, "-/"))
		switch {
		case len(name) == len(args[i].Value):
			return shell.Join(args[i:]).Value
		case abbreviates(name, "command"):
			return shell.Join(args[i+1:]).Value
		case abbreviates(name, "file"):
			return ""
		case abbreviates(name, "encodedcommand ec") && i+1 < len(args):
			return decode(args[i+1].Value)
		case abbreviates(name, valued):
			i++
		}
	}
	return ""
}

// abbreviates reports whether one of the names in list starts with text.
func abbreviates(text, list string) bool {
	return text != "" && strings.Contains(" "+list, " "+text)
}

func decode(text string) string {
	raw, _ := base64.StdEncoding.DecodeString(text)
	var units []uint16
	for ; len(raw) >= 2; raw = raw[2:] {
		units = append(units, binary.LittleEndian.Uint16(raw))
	}
	return string(utf16.Decode(units))
}

// A call is a command with its arguments bound to what they mean.
type call struct {
	paths, target []shell.Word // the target is -Destination or -NewName
	literal       bool         // the paths hold no wildcards
	narrowed      bool         // a filter picks among the paths
	dry           bool
}

// bind sorts out arguments. Given piped input, the first operand is the target.
func bind(args []argument, piped bool) call {
	const valued = "erroraction ea errorvariable ev warningaction wa outvariable credential stream itemtype type depth attributes"
	var c call
	var operands [][]shell.Word
	for i := 0; i < len(args); i++ {
		name := args[i].parameter
		value := func() []shell.Word {
			if args[i].values == nil && i+1 < len(args) {
				i++
			}
			return args[i].values
		}
		switch {
		case name == "":
			operands = append(operands, args[i].values)
		case abbreviates(name, "path"):
			c.paths = value()
		case abbreviates(name, "literalpath lp pspath"):
			c.paths, c.literal = value(), true
		case abbreviates(name, "destination newname"):
			c.target = value()
		case name != "f" && abbreviates(name, "filter include"):
			c.narrowed = !slices.Contains(shell.Values(value()), "*")
		case abbreviates(name, "whatif"):
			c.dry = args[i].values == nil
		case name == "file":
			c.narrowed = true
		case abbreviates(name, "exclude"):
			value()
			c.narrowed = true
		case abbreviates(name, valued):
			value()
		}
	}
	if c.paths == nil && !piped && len(operands) > 0 {
		c.paths, operands = operands[0], operands[1:]
	}
	if c.target == nil {
		c.target = slices.Concat(operands...)
	}
	return c
}

// command carries out one stage of a pipeline, and returns the paths that it
// hands to the next.
func (p *powerShell) command(args []argument, input []shell.Word, nextNeedsSuccess bool) []shell.Word {
	unknown := []shell.Word{{Value: "$input", Unknown: true}}
	if len(args) == 0 || len(args[0].values) == 0 {
		return unknown
	}
	if args[0].expression {
		if len(args) == 1 {
			return args[0].values
		}
		return unknown
	}
	c := bind(args[1:], input != nil)
	switch name := programName(args[0].values[0]); {
	case c.dry:
	case shell.Listed("remove-item ri rm rmdir rd del erase", name):
		// Where rm is the system's own, all its operands are paths.
		c.paths = slices.Concat(c.paths, c.target)
		p.remove(true, p.items(c, input))
	case shell.Listed("move-item mi mv move", name):
		p.move(p.items(c, input), p.withHome(append(c.target, shell.Word{Value: "."})[0]))
	case shell.Listed("rename-item rni ren", name) && len(c.target) > 0:
		p.rename(p.items(c, input), c.target[0])
	case shell.Listed("get-item gi resolve-path", name):
		return p.items(c, input)
	case shell.Listed("get-childitem gci dir ls", name):
		return p.children(c)
	case shell.Listed("set-location sl cd chdir push-location pushd", name):
		p.changeDir(p.withHome(append(c.paths, shell.Word{Value: "~"})[0]), nextNeedsSuccess)
	case shell.Listed("pop-location popd", name):
		p.Dir = ""
	case shell.Listed("new-item ni mkdir md", name):
		p.makeDirs(c.paths)
	case shell.Listed("invoke-expression iex", name):
		p.nested(func() { p.script(shell.Join(append(c.paths, c.target...)).Value) })
	default:
		var words []shell.Word
		for _, arg := range args {
			words = append(words, arg.words()...)
		}
		p.run(words)
	}
	return unknown
}

// items returns the files that a call names, or else its input.
func (p *powerShell) items(c call, input []shell.Word) []shell.Word {
	if c.paths == nil {
		c.paths = input
	}
	list := []shell.Word{}
	for _, operand := range c.paths {
		// Drives such as Env: and HKCU: hold no files.
		if drive, _, ok := strings.Cut(operand.Value, ":"); ok && len(drive) > 1 && !operand.Unknown && !strings.ContainsAny(drive, `/\`) {
			continue
		}
		switch operand = p.withHome(operand); {
		case operand.Value == "":
		case c.narrowed:
			list = append(list, p.some([]shell.Word{operand})...)
		case operand.All:
			list = append(list, operand)
		case c.literal:
			list = append(list, p.path(operand))
		default:
			list = append(list, p.files([]shell.Word{operand})...)
		}
	}
	return list
}

func (p *powerShell) children(c call) []shell.Word {
	// Get-ChildItem takes an empty path for the current folder.
	if shell.Join(c.paths).Value == "" {
		c.paths = shell.Words(".")
	}
	for i, operand := range c.paths {
		c.paths[i] = p.withHome(operand)
	}
	c.paths, c.literal, c.narrowed = p.contents(c.paths), false, c.narrowed || c.target != nil
	return p.items(c, nil)
}

func (p *powerShell) withHome(word shell.Word) shell.Word {
	if rest, ok := strings.CutPrefix(word.Value, "~"); ok && (rest == "" || rest[0] == '/' || rest[0] == '\\') {
		home := p.variable("home")
		return shell.Word{Value: home.Value + rest, Unknown: word.Unknown || home.Unknown}
	}
	return word
}

// variable returns the value of $name. One that nothing has set is empty.
func (p *powerShell) variable(name string) shell.Word {
	const automatic = "_ args input matches profile error this true false pid lastexitcode myinvocation pwd pshome psitem global:* script:* using:*"
	lower := strings.ToLower(name)
	if value, ok := p.variables[lower]; ok {
		return value
	}
	switch {
	case strings.HasPrefix(lower, "env:"):
		value, _ := p.Getenv(name[len("env:"):])
		return value
	case lower == "home":
		if value, set := p.Getenv("USERPROFILE"); set {
			return value
		}
		value, _ := p.Getenv("HOME")
		return value
	case lower == "pwd" && p.Dir != "":
		return shell.Word{Value: p.Dir}
	case p.vague, shell.Listed(automatic, lower):
		return shell.Word{Value: "$" + name, Unknown: true}
	}
	return shell.Word{}
}

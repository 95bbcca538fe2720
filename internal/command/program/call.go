package program

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// A call is an argument list that is being read by an entry.
type call struct {
	Use
	words    []shell.Word // with the program
	input    *shell.Word
	sub      string       // the subcommand, if there is one
	args     []shell.Word // after the program or subcommand
	options  []option
	operands []shell.Word
	depth    int // how many words name subcommands or tasks
	exact    bool
	// onlyLooks is set if a word of its task says that it writes code for a database, or shows its state.
	onlyLooks bool
	dashes    int // how many operands stand before "--"; -1 without one
}

type option struct {
	name  string
	value shell.Word
}

func (c *call) apply(e *entry, args []shell.Word) {
	c.parse(e, args)
	c.Builtin, c.Busy, c.Spills = c.Builtin || e.builtin, c.Busy || e.busy, c.Spills || e.spills
	c.Dir = append(c.Dir, c.valuesOf(e.chdir)...)
	c.add(Read, c.valuesOf(e.reads)...)
	c.add(writeAccess(e.class), c.valuesOf(e.writes)...)
	if c.has("--files0-from") {
		c.add(Read, item())
	}
	if c.has(e.runs) {
		c.steer()
	}
	if c.has(e.risky) {
		c.raise(cmp.Or(e.then, Risky), cmp.Or(e.because, "one of its options reaches beyond the project"))
	}
	if e.subs != nil && len(c.operands) > 0 {
		if sub := lookup(e.subs, c.operands[0].Value); sub != nil && !c.operands[0].Unknown {
			if e.read != nil {
				e.read(c)
			}
			c.sub, c.depth = c.operands[0].Value, c.depth+1
			c.apply(sub, c.operands[1:])
			return
		}
	}
	c.raise(e.class, e.why)
	c.Online, c.exact = c.Online || e.online, c.exact || e.exact
	if e.operands != None {
		c.addOperands(e)
	}
	if e.read != nil {
		e.read(c)
	}
}

// writeAccess makes the output of a build a part of the build.
func writeAccess(class Class) Access {
	if class == Routine {
		return Work
	}
	return Write
}

func (c *call) addOperands(e *entry) {
	files := c.operands
	if !c.has(e.unskip) {
		files = files[min(e.skip, len(files)):]
	}
	tree := e.tree == "*" || c.has(e.tree)
	if len(files) == 0 && (e.here || tree && e.operands == Read) {
		files = shell.Words(".")
	}
	start := len(c.Paths)
	c.add(e.operands, files...)
	for i := range c.Paths[start:] {
		c.Paths[start+i].Tree = tree
	}
}

// parse splits arguments as getopt_long does.
func (c *call) parse(e *entry, args []shell.Word) {
	c.args, c.options, c.operands, c.dashes = args, nil, nil, -1
	takesValue := func(name string) bool {
		return shell.Listed(e.values, name) || shell.Listed(e.reads, name) || shell.Listed(e.writes, name) || shell.Listed(e.chdir, name)
	}
	for i := 0; i < len(args); i++ {
		word := args[i]
		switch text := word.Value; {
		case text == "--":
			c.dashes, c.operands = len(c.operands), append(c.operands, args[i+1:]...)
			return
		case len(text) < 2 || text[0] != '-':
			if e.ordered || e.subs != nil {
				c.operands = args[i:]
				return
			}
			c.operands = append(c.operands, word)
		case text[1] == '-' || e.single:
			name, value, joined := strings.Cut(text, "=")
			found := option{name, word.With(value)}
			if !joined && i+1 < len(args) && takesValue(name) {
				i++
				found.value = args[i]
			}
			c.options = append(c.options, found)
		default:
			for j := 1; j < min(len(text), maxBundle); j++ {
				found := option{"-" + text[j:j+1], word.With(text[j+1:])}
				valued := takesValue(found.name)
				if valued && j+1 == len(text) && i+1 < len(args) {
					i++
					found.value = args[i]
				}
				if c.options = append(c.options, found); valued {
					break
				}
			}
		}
	}
}

// maxBundle is more letters than any program takes in one word.
const maxBundle = 64

// named reports whether an option is in the list, or is a long one cut short.
func (o option) named(list string) bool {
	return shell.Listed(list, o.name) || len(o.name) > 4 && o.name[1] == '-' && strings.Contains(list, o.name) &&
		!strings.Contains(list, o.name+"-")
}

func (c *call) has(list string) bool {
	return list != "" && slices.ContainsFunc(c.options, func(o option) bool { return o.named(list) })
}

func (c *call) valuesOf(list string) []shell.Word {
	var values []shell.Word
	for _, o := range c.options {
		if list != "" && o.named(list) {
			values = append(values, o.value)
		}
	}
	return values
}

// operand returns the value of one operand, or "".
func (c *call) operand(i int) string {
	if i < len(c.operands) {
		return c.operands[i].Value
	}
	return ""
}

// anyOperand reports whether an operand is in the list.
func (c *call) anyOperand(list string) bool {
	return slices.ContainsFunc(c.operands, func(w shell.Word) bool { return shell.Listed(list, w.Value) })
}

// from returns the operands from the i-th on.
func (c *call) from(i int) []shell.Word { return c.operands[min(i, len(c.operands)):] }

// add records paths. For a reader or writer of streams, "-" is no file.
func (c *call) add(access Access, words ...shell.Word) {
	for _, word := range words {
		if word.Value != "" && (word.Value != "-" || access > Write) {
			c.Paths = append(c.Paths, Path{Word: word, Access: access, Entry: access >= Delete})
		}
	}
}

func (c *call) addTrees(access Access, words ...shell.Word) {
	start := len(c.Paths)
	c.add(access, words...)
	for i := range c.Paths[start:] {
		c.Paths[start+i].Tree = true
	}
}

func (c *call) raise(class Class, why string) {
	c.Class = max(c.Class, class)
	if i := slices.IndexFunc(c.Notes, func(n Note) bool { return n.Class == class }); i < 0 {
		c.Notes = append(c.Notes, Note{class, why})
	} else if c.Notes[i].Why == "" {
		c.Notes[i].Why = why
	}
}

func (c *call) steer() {
	c.Steered = true
	c.raise(Unknown, "it is told to run another program")
}

// distrust is for operands that could turn out to be an option which runs a program.
func (c *call) distrust(operands []shell.Word) {
	c.Steered = c.Steered || slices.ContainsFunc(operands, shell.Word.Vague) ||
		slices.ContainsFunc(c.options, func(o option) bool { return strings.ContainsAny(o.name, "$`") })
}

func (c *call) deny(why, hint string) {
	c.Denial, c.Hint = why, hint
	c.raise(Risky, why)
}

// start records an inner command, if there are words for one.
func (c *call) start(inner Inner) {
	if len(inner.Words) > 0 {
		c.Inner = append(c.Inner, inner)
	}
}

// script records text for a shell.
func (c *call) script(name string, text shell.Word, args []shell.Word) {
	c.Busy = true
	if c.Scripts = append(c.Scripts, Script{name, text, args}); text.Unknown {
		c.raise(Unknown, "it runs text that is known only at run time")
	}
}

// maxPath is more than any system call takes.
const maxPath = 1 << 13

// under returns name as seen from dir.
func under(dir, name shell.Word) shell.Word {
	if filepath.IsAbs(name.Value) || strings.HasPrefix(name.Value, "/") {
		return name
	}
	if len(dir.Value) > maxPath/2 {
		return item()
	}
	return shell.Word{
		Value:   strings.TrimSuffix(dir.Value, "/") + "/" + name.Value,
		Unknown: dir.Unknown || name.Unknown, Sample: (dir.Unknown || name.Unknown) && !dir.Vague() && !name.Vague(),
		All: name.All,
	}
}

// everything stands for all that a folder holds.
func everything(dir shell.Word) shell.Word {
	return under(dir, shell.Word{Value: "*", Unknown: true, Sample: true, All: true})
}

package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// A Table is the built-in table, and the programs that the user describes.
type Table []vocab.Program

// Describe is the package's Describe with the user's programs, of which the
// last that fits counts. One that is built in too keeps its denials, its files
// and what it starts.
func (t Table) Describe(words []shell.Word, input *shell.Word) Use {
	use := Describe(words, input)
	if words[0].Unknown || use.Denial != "" || use.Builtin {
		return use
	}
	for _, own := range slices.Backward(t) {
		if Name(own.Name) != use.Name {
			continue
		}
		e := entryFor(own)
		c := call{Use: Use{Name: use.Name, Known: true}, input: input, words: words}
		c.parse(&e, words[1:])
		if len(own.Subcommands) > 0 && (len(c.operands) == 0 || c.operands[0].Unknown || !slices.Contains(own.Subcommands, c.operand(0))) {
			continue
		}
		c.apply(&e, words[1:])
		if use.Known {
			c.Dir, c.Paths, c.Inner, c.Scripts, c.Foreign = use.Dir, append(c.Paths, use.Paths...), use.Inner, use.Scripts, use.Foreign
			c.Plain, c.Steered, c.Reveals, c.Needs = use.Plain, c.Steered || use.Steered, use.Reveals, use.Needs
		}
		c.Busy = true
		return c.Use
	}
	return use
}

func entryFor(own vocab.Program) entry {
	join := func(options []string) string { return strings.Join(options, " ") }
	class, listed := map[string]Class{"neutral": Neutral, "read": Reader, "edit": ByPaths, "routine": Routine, "risky": Irreversible}[own.Class]
	if !listed {
		class = Unknown
	}
	operands, listed := map[string]Access{"none": None, "read": Read, "write": Write, "modify": Modify, "delete": Delete, "run": Run}[own.Operands]
	if !listed {
		operands = Mention
	}
	e := entry{
		class: class, why: "the settings describe it as " + own.Class, then: Irreversible, because: "the settings describe one of its options as risky",
		values: join(own.Values), reads: join(own.Reads), writes: join(own.Writes), chdir: join(own.Chdir), runs: join(own.Runs),
		risky: join(own.Risky), operands: operands, tree: join(own.Tree), skip: min(len(own.Subcommands), 1), online: own.Network,
	}
	if class == ByPaths {
		e.read = func(c *call) {
			if !slices.ContainsFunc(c.Paths, func(p Path) bool { return p.Access >= Write }) {
				c.add(Modify, shell.Word{Value: "."})
			}
		}
	}
	return e
}

// DescribeOwn says what a program of the project does, going by its words.
func DescribeOwn(words []shell.Word) Use {
	c := call{Use: Use{Name: Name(words[0].Value)}, words: words}
	c.apply(&entry{class: Routine}, words[1:])
	c.add(Mention, words[1:]...)
	c.judgeScript(words[0], words[1:])
	c.UsesStore = c.UsesStore && (!c.onlyLooks || c.Class > Routine)
	if c.Prefix = 1; len(c.operands) > 0 && len(tokens(c.operand(0))) > 0 && !strings.ContainsAny(c.operand(0), "/.") {
		c.Prefix = 2
	}
	return c.Use
}

package shellflag

import (
	"slices"
	"strconv"
	"strings"
)

// pieceSize is below Linux's limit for one argument or variable.
const pieceSize = 120_000

// WithScript turns a call of a script into one that runs text in its place, so
// that no later change to the file reaches the shell. It also returns variables
// that the shell must be given. $0, the arguments, line numbers and stdin are
// those of the script.
//
// The text travels in variables. As an argument, other users could read it, and
// a pkill -f in the script would match the script's own shell.
func (c Call) WithScript(shell, text string) (Call, []string) {
	var env []string
	var prologue string
	if shell == "bash" {
		// bash takes BASH_SOURCE from the environment, and keeps it up if it is an array.
		env = []string{"BASH_SOURCE=" + c.Text}
		prologue = `{ declare -a +x BASH_SOURCE; } 2>/dev/null; `
	}
	c.Input, c.Args = Line, slices.Concat([]string{c.Text}, c.Args)
	if c.debugs() && len(text) <= pieceSize {
		c.Text = prologue + text
		return c, env
	}
	var names, values string
	for i := 0; i == 0 || text != ""; i++ {
		name, size := "GUARDRUN_SCRIPT_"+strconv.Itoa(i), min(len(text), pieceSize)
		env = append(env, name+"="+text[:size])
		names, values, text = names+" "+name, values+"${"+name+"}", text[size:]
	}
	c.Text = prologue + `eval "unset` + names + "; " + values + `"`
	return c, env
}

// debugs reports whether the shell is to check or show what it reads, which
// would be the eval and not the script.
func (c Call) debugs() bool {
	return slices.ContainsFunc(slices.Concat(c.long, c.flags), func(word string) bool {
		return slices.Contains([]string{"n", "v", "x", "noexec", "verbose", "xtrace"}, strings.TrimLeft(word, "-"))
	})
}

package program

import (
	"regexp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/portquery"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// signalsPrinted reads a target of kill that a command prints. It knows lsof and fuser,
// and cat of a file and pgrep with words that need no expansion.
func signalsPrinted(c *call, target shell.Word) {
	if query, ok := target.PortOwners(); ok {
		c.Signals = append(c.Signals, Target{Ports: &query})
		return
	}
	const word = `[\w./:=+,@-]+|'[\w ./:=+,@-]+'|"[\w ./:=+,@-]+"`
	found := regexp.MustCompile(`^\$\( *(cat +|< *|pgrep +|pgrep +-f +)(` + word + `)(?: +2> */dev/null)? *\)$`).FindStringSubmatch(target.Value)
	if !target.Unknown || found == nil || strings.HasPrefix(strings.Trim(found[2], `'"`), "-") {
		c.raise(Risky, "it signals processes that are known only at run time")
		return
	}
	printer, operand := strings.Fields(found[1]), strings.Trim(found[2], `'"`)
	if printer[0] == "pgrep" {
		c.Signals = append(c.Signals, Target{Pattern: operand, Full: slices.Contains(printer, "-f")})
	} else {
		c.Signals = append(c.Signals, Target{File: operand})
	}
}

func readFuser(c *call) {
	query, ok := portquery.Parse(shell.Values(c.words))
	switch {
	case ok && query.Signal != "" && !shell.Join(c.words).Unknown:
		c.raise(Routine, "it signals at most a job of this project")
		c.Signals = append(c.Signals, Target{Ports: &query})
	case c.has("-k --kill"):
		c.raise(Risky, "it signals the processes that use a file or port")
	}
}

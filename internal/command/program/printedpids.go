package program

import (
	"regexp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// signalsPrinted reads a target of kill that a command prints. It knows cat of a
// file and pgrep, with words that need no expansion.
func signalsPrinted(c *call, target shell.Word) {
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

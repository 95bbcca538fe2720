package gate

import (
	"slices"

	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// An OwnCall is a call of guardrun on a line that needs guardrun's records, which no
// command can read. It is for guardrun's own use.
type OwnCall struct {
	// Args start with the subcommand. More is set if others may follow.
	Args []string
	More bool
	// AfterChanges is set if an earlier command of the line may have changed files.
	AfterChanges bool
}

// Fits reports whether real arguments can be those of the call.
func (c OwnCall) Fits(args []string) bool {
	return slices.Equal(args, c.Args) || c.More && len(args) > len(c.Args) && slices.Equal(args[:len(c.Args)], c.Args)
}

// ownFacts gathers the calls of guardrun on a line.
type ownFacts struct {
	ownCalls     []OwnCall
	ownReadings  int
	afterChanges bool
}

func (s step) noteOwnCall(use program.Use, cmd shell.Command) {
	const most = 200
	if use.Name != "guardrun" || len(cmd.Words) < 2 || cmd.Words[1].Unknown || !program.NeedsRecords(cmd.Words[1].Value) {
		return
	}
	call := OwnCall{AfterChanges: s.afterChanges}
	for _, word := range cmd.Words[1:] {
		if call.More = word.Unknown; call.More {
			break
		}
		call.Args = append(call.Args, word.Value)
	}
	if s.ownReadings++; len(s.ownCalls) < most {
		s.ownCalls = append(s.ownCalls, call)
	}
}

package program

import (
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/command/winshell"
)

const partlyRead = "guardrun reads only a part of this shell's language"

var windowsShells = []entry{
	{names: "cmd", class: Unknown, why: partlyRead, read: func(c *call) { c.foreign(winshell.Cmd) }},
	{names: "powershell pwsh", class: Unknown, why: partlyRead, read: func(c *call) { c.foreign(winshell.PowerShell) }},
}

func (c *call) foreign(read func(winshell.Start, []shell.Word) ([]winshell.Command, error)) {
	args := c.args
	c.Foreign = func(scope shell.Scope) []Inner {
		commands, err := read(winshell.Start{Dir: scope.Dir(), Getenv: scope.Getenv}, args)
		if err != nil {
			scope.Exceeds(err)
		}
		inner := make([]Inner, len(commands))
		for i, command := range commands {
			inner[i] = Inner{Words: command.Words, Dir: []shell.Word{{Value: command.Dir, Unknown: command.Dir == ""}}}
		}
		return inner
	}
}

package program

import (
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// sweeps notes which files a git command that discards work will pick. A Path
// that is empty stands for the whole work tree.
func (c *call) sweeps() {
	if c.Name != "git" || c.Class != Discards && c.sub != "checkout" {
		return
	}
	sweep, where := vocab.Sweep{Edited: true}, c.operands
	switch c.sub {
	case "reset":
		sweep.Staged, where = true, shell.Words("")
	case "restore":
		sweep.Staged = c.has("-s -S --source --staged")
	case "checkout":
		sweep.Staged, where = c.dashes > 0, c.from(max(c.dashes, 0))
	case "clean":
		sweep = vocab.Sweep{Untracked: !c.has("-X"), Ignored: c.has("-x -X"), Folders: c.has("-d") || len(where) > 0}
		if len(where) == 0 {
			where = shell.Words(".")
		}
	default:
		return
	}
	for _, word := range where[:min(len(where), maxItems)] {
		if sweep.Path = word.Value; !word.Unknown {
			c.Sweeps = append(c.Sweeps, sweep)
		}
	}
}

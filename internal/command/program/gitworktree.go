package program

import "github.com/guardrun/guardrun/internal/command/shell"

// A Worktree is what git worktree removes, adds, or with both words moves.
type Worktree struct {
	From, To shell.Word
}

func (c *call) noteWorktree(verb string) {
	switch {
	case verb == "add" && len(c.operands) > 1:
		c.Worktree.To = c.operands[1]
	case verb == "remove" && len(c.operands) > 1:
		c.Worktree.From = c.operands[1]
	case verb == "move" && len(c.operands) > 2:
		c.Worktree = Worktree{c.operands[1], c.operands[2]}
		c.add(Work, c.operands[2])
	}
}

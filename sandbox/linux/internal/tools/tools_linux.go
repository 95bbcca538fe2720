package tools

import (
	"slices"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/sandbox/internal/daemon"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
	"github.com/guardrun/guardrun/sandbox/policy"
)

type tools struct {
	files *filepolicy.Policy
	// isForeign reports whether a socket is that of another sandbox's daemon.
	isForeign func(path string) bool
	signs     bool // gpg may start its agent on a loan
}

// New returns the tools for one command, which has the variables in env.
func New(p policy.Policy, files *filepolicy.Policy, env []string) trap.Tools {
	return &tools{files: files, isForeign: daemon.Foreign(env), signs: slices.ContainsFunc(p.Lending.Loans, opensGPG)}
}

func (t *tools) CheckConnect(c trap.Connection) *vocab.Blocked {
	switch {
	case t.isUsersGPGAgent(c.Path) && !c.HasCredential():
		return &vocab.Blocked{
			Act: "connect to", Target: c.Path, Reason: "gpg-agent would hand out the private keys",
			Hint: `git and gpg can sign when the line itself starts them; for another tool the user can add a [[grant]] with match and write = ["~/.gnupg"]`,
		}
	case t.isForeign(c.Path):
		return &vocab.Blocked{
			Act: "connect to", Target: c.Path, Reason: "the daemon behind it belongs to another sandbox, which may allow more",
			Hint: "leave out the socket's path, and the tool starts one for this sandbox",
		}
	case !c.Closed && reachesUnconfinedTmux(c):
		return trap.ClosedSocket(c.Path)
	}
	return nil
}

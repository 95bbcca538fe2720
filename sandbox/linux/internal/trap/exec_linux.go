package trap

import (
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// execGuard returns the gate that judges the programs which a command starts.
type execGuard func() (*gate.Gate, error)

func newExecGuard(p policy.Policy) execGuard {
	return sync.OnceValues(func() (*gate.Gate, error) {
		settings := config.Settings{Mode: config.ModeBypass, Workspace: p.Roots.Workspace, Rules: p.Deny, AllowGitHooks: p.AllowGitHooks}
		return gate.New(gate.Policy{Settings: settings, Roots: p.Roots, Protected: p.Protected})
	})
}

// execute applies the gate's denials to the real argument list. Nobody can
// execve for another, so this checks and then passes: a guard, no boundary.
func (c *call) execute(dir int, pathAddress, argvAddress uint64) error {
	if !c.started.Swap(true) {
		c.forked()
		return errPass // the command itself, which the gate has judged
	}
	guard, err := c.exec()
	if err != nil {
		return err
	}
	program, err := c.text(pathAddress, unix.PathMax)
	if err != nil {
		return errPass
	}
	argv, err := c.texts(argvAddress)
	if err != nil || len(argv) == 0 {
		return errPass
	}
	folder := c.procLink("cwd")
	verdict, denied := guard.Exec(folder, argv)
	if !denied && program != "" && path.Base(program) != path.Base(argv[0]) {
		verdict, denied = guard.Exec(folder, slices.Concat([]string{program}, argv[1:]))
	}
	if !denied {
		return errPass
	}
	// A search along PATH tries many files that do not exist.
	if _, err := c.fileAt(at{dir, pathAddress}, unix.AT_EMPTY_PATH); err != nil {
		return never(err)
	}
	c.blocked(policy.Blocked{Act: "run", Target: strings.Join(argv[:min(len(argv), 4)], " "), Reason: verdict.Reason, Hint: verdict.Hint})
	return unix.EPERM
}

package trap

import (
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

func (c *call) execute(dir int, pathAddress, argvAddress, envAddress uint64) reply {
	if !c.started.Swap(true) {
		c.markJob()
		c.labelFirst()
		c.forked()
		return pass() // the command itself, which has been judged
	}
	if r := c.judgeStart(dir, pathAddress, argvAddress); r.verb != passed {
		return r
	}
	c.explainPrivateProgram(at{dir, pathAddress})
	return c.labelExec(at{dir, pathAddress}, argvAddress, envAddress)
}

// judgeStart has the real argument list judged. Nobody can execve for another, so
// this checks and then passes: a guard, no boundary.
func (c *call) judgeStart(dir int, pathAddress, argvAddress uint64) reply {
	program, err := c.text(pathAddress, unix.PathMax)
	if err != nil {
		return pass()
	}
	argv, err := c.texts(argvAddress)
	if err != nil || len(argv) == 0 {
		return pass()
	}
	folder := c.procLink("cwd")
	blocked := c.Exec(folder, argv)
	if blocked == nil && program != "" && path.Base(program) != path.Base(argv[0]) {
		blocked = c.Exec(folder, slices.Concat([]string{program}, argv[1:]))
	}
	if blocked == nil || blocked.Want.Kind == vocab.WantApproval && c.isClearedTool() {
		if c.Lender != nil {
			c.reportLacks(vocab.Start{Dir: folder, Path: program, Args: argv})
		}
		return pass()
	}
	// A search along PATH tries many files that do not exist.
	if _, err := c.fileAt(at{dir, pathAddress}, unix.AT_EMPTY_PATH); err != nil {
		return c.unguarded(err).settled
	}
	c.report(*blocked)
	return fail(unix.EPERM)
}

// isClearedTool reports whether the caller is a program that a scope has let through, or an
// installed helper of one. Its hooks are not.
func (c *call) isClearedTool() bool {
	badge := c.badge()
	return c.Lender != nil && c.Lender.Trusts(badge) && c.Lender.Launch(badge).Cleared
}

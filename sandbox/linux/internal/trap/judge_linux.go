package trap

import (
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// judge reports whether the supervisor is to commit an operation. If not, it
// returns the reply.
func (c *call) judge(op *operation) (r reply, ours bool) {
	if r, settled := c.judgeCache(op); settled {
		return r, false
	}
	switch op.kind {
	case creates, removes, writes, alters:
		return c.judgeChange(op)
	case renames:
		return c.judgeRename(op)
	case links:
		return c.judgeLink(op.moves[0])
	}
	return fail(unix.ENOSYS), false
}

func (c *call) judgeChange(op *operation) (r reply, ours bool) {
	c.watchJobsIf(op.opensPipe) // here, since the kernel may open it without the journal
	refusal, landlocked := c.Files.Check(op.change), op.refusal == 0
	switch {
	case refusal == nil:
		return pass(), !landlocked || !c.isDirect(op.change)
	case c.divertWrite(op, refusal):
		return reply{}, true
	case op.kind >= writes && op.file.nameless():
		return pass(), !landlocked // no path is changed
	case !landlocked:
		c.Blocked(refusal)
		return fail(op.refusal), false
	}
	if r, failsAnyway := op.failsAnyway(); failsAnyway {
		return r, false
	}
	return c.refuse(refusal), false
}

// failsAnyway returns the reply to an operation that would fail anyway, as the first
// steps of mkdir -p do. The caller gets the kernel's own error, and nothing is reported.
func (op *operation) failsAnyway() (reply, bool) {
	if op.kind != creates && op.kind != removes {
		return reply{}, false
	}
	stat, err := op.entry.stat()
	switch exists := err == nil && op.entry.name != "."; {
	case exists != (op.kind == removes):
		return pass(), true
	case op.kind == creates:
	case op.change.IsDir && !is(stat, unix.S_IFDIR):
		return fail(unix.ENOTDIR), true
	case !op.change.IsDir && is(stat, unix.S_IFDIR):
		return fail(unix.EISDIR), true
	case op.change.IsDir && op.entry.hasEntries():
		return fail(unix.ENOTEMPTY), true
	}
	return reply{}, false
}

func (e entry) hasEntries() bool {
	dir, err := os.OpenFile(e.pinnedPath(), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	defer dir.Close()
	names, err := dir.Readdirnames(1)
	return len(names) > 0 && !errors.Is(err, io.EOF)
}

// judgeRename takes on a rename even between roots that the command may write
// itself: its rights in the two may differ, for which Landlock answers EXDEV.
func (c *call) judgeRename(op *operation) (r reply, ours bool) {
	for _, m := range op.moves {
		if c.Files.DependsOnDisk(m) && !c.exclusive {
			return reply{verb: retryExclusive}, false
		}
		if c.canSwapSource(m) {
			return fail(unix.EXDEV), false // programs then copy
		}
		if refusal := c.Files.CheckRename(m); refusal != nil {
			return c.refuse(refusal), false
		}
	}
	return reply{}, true
}

func (c *call) judgeLink(m filepolicy.Move) (r reply, ours bool) {
	refusal := c.Files.CheckLink(m)
	switch {
	case c.canSwapSource(m), refusal != nil && refusal.Target == m.From:
		return fail(unix.EXDEV), false // programs then copy, which is harmless
	case refusal != nil:
		return c.refuse(refusal), false
	}
	return reply{}, true
}

// isDirect reports whether the command may make an allowed change itself.
func (s *Server) isDirect(change filepolicy.Change) bool {
	subject := change.Subject()
	return slices.ContainsFunc(s.Direct, func(root string) bool { return paths.Within(subject, root) })
}

// canSwapSource reports whether the command could put another file in the place
// of one on its way into a git directory, without the supervisor's knowledge.
func (s *Server) canSwapSource(m filepolicy.Move) bool {
	return s.Files.EntersGit(m) && s.isDirect(m.Departure())
}

// refuse reports a refusal and returns the reply. Outside the roots Landlock has
// the last word, since it also knows the files behind the standard streams.
func (c *call) refuse(refusal *filepolicy.Refusal) reply {
	c.Blocked(refusal)
	if refusal.Cause == filepolicy.Outside {
		return pass()
	}
	return fail(unix.EACCES)
}

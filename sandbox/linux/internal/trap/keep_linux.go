package trap

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// errNotMade tells the recorder that a commit has changed nothing.
var errNotMade = errors.New("the call was not made")

// keep commits an operation that has been judged. It is the last moment at which
// the files are as they were.
func (c *call) keep(op *operation) reply {
	if c.Journal == nil || op.kind == creates && op.entry.name == "." {
		return op.commit()
	}
	// The paths of all other calls must stay true until they are recorded.
	if op.kind == renames && !c.exclusive && slices.ContainsFunc(op.moves, func(m filepolicy.Move) bool { return m.Type == fs.ModeDir }) {
		return reply{verb: retryExclusive}
	}
	// The store is the supervisor's, but the call is made as its caller.
	caller := c.assumed
	if caller != nil {
		c.resume()
		defer c.become(caller)
	}
	var r reply
	err := c.record(op, caller != nil, func() error {
		if caller != nil {
			c.become(caller)
			defer c.resume()
		}
		if r = op.commit(); !r.made() {
			return errNotMade
		}
		return nil
	})
	if loss, ok := errors.AsType[*record.Loss](err); ok {
		c.report(vocab.Blocked{Act: "change", Target: loss.Path, Reason: "undo cannot keep it: " + loss.Reason, Want: vocab.Want{Kind: vocab.WantLoss}})
		return fail(unix.EACCES)
	}
	switch {
	case errors.Is(err, record.ErrMoved):
		return reply{verb: retryExclusive}
	case err == nil && !r.made():
		return reply{verb: succeeded} // the file has been moved into the store
	case err != nil && !errors.Is(err, errNotMade):
		return result(err)
	}
	return r
}

func (c *call) record(op *operation, asOther bool, commit func() error) error {
	file := record.File{Path: op.file.path, State: disk.StateOf(&op.file.stat), Steady: c.exclusive}
	switch op.kind {
	case creates:
		return c.Journal.Create(op.entry.kept(), op.change.IsDir, commit)
	case removes:
		how := record.Unlink
		if op.change.IsDir {
			how = record.RemoveFolder
		} else if asOther || strings.HasSuffix(op.entry.name, "/") {
			how = record.UnlinkAsOther
		}
		return c.Journal.Remove(op.entry.kept(), how, commit)
	case writes:
		file.Truncated, file.Mappable = op.flags&unix.O_TRUNC != 0, op.flags&unix.O_ACCMODE == unix.O_RDWR
		return c.Journal.Write(file, commit)
	case alters:
		if op.change.Op == filepolicy.Stamp {
			return c.Journal.SetTimes(file, commit)
		}
		return c.Journal.Alter(file, commit)
	case renames:
		return c.Journal.Rename(op.source.kept(), op.entry.kept(), len(op.moves) > 1, commit)
	case links:
		return c.Journal.Link(file, op.entry.kept(), commit)
	}
	return unix.ENOSYS
}

func (e entry) kept() disk.Name {
	return disk.Name{Dir: e.dir, Base: strings.TrimRight(e.name, "/"), Path: e.path}
}

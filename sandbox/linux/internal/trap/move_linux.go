package trap

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// pinnedPath returns a path that leads through the pinned folder to the entry.
func (e entry) pinnedPath() string {
	return file{fd: e.dir}.pinnedPath() + "/" + e.name
}

func (c *call) move(from, to entry, source unix.Stat_t, replaces bool) filepolicy.Move {
	kind := fs.ModeIrregular
	switch {
	case is(source, unix.S_IFREG):
		kind = 0
	case is(source, unix.S_IFDIR):
		kind = fs.ModeDir
	}
	return filepolicy.Move{
		From: from.path, To: to.path, Type: kind, Replaces: replaces,
		Program: c.program, Lent: c.lent(), Tree: func() fs.FS { return os.DirFS(from.pinnedPath()) },
	}
}

func (c *call) rename(fromArg, toArg at, flags uint) operation {
	if flags != 0 && flags != unix.RENAME_NOREPLACE && flags != unix.RENAME_EXCHANGE {
		return settle(pass()) // invalid, or a whiteout, which is a device node
	}
	from, err := c.entryAt(fromArg)
	if err != nil {
		return c.undecoded(err)
	}
	source, gone := from.stat()
	if errors.Is(gone, unix.EACCES) {
		return c.undecoded(gone)
	}
	to, err := c.entryAt(toArg)
	if err != nil {
		return c.undecoded(err)
	}
	target, missing := to.stat()
	if gone != nil || from.path == "" || to.path == "" || missing == nil && flags&unix.RENAME_NOREPLACE != 0 {
		return settle(pass()) // it fails
	}
	if flags == 0 && missing == nil && is(source, unix.S_IFREG) {
		if write := c.Tools.RenameAsWrite(from.exported(), to.exported()); write != nil {
			return c.overwrite(to, write)
		}
	}
	op := operation{kind: renames, source: from, entry: to, moves: []filepolicy.Move{c.move(from, to, source, missing == nil)}}
	if flags&unix.RENAME_EXCHANGE != 0 && missing == nil {
		op.moves = append(op.moves, c.move(to, from, target, true))
	}
	op.commit = func() reply {
		replace := c.Tools.RenameIfValid(from.exported(), to.exported())
		if replace == nil || !is(source, unix.S_IFREG) {
			return result(unix.Renameat2(from.dir, from.name, to.dir, to.name, flags))
		}
		refusal, err := replace(source.Mode & 0o777)
		if refusal != nil {
			return c.refuse(refusal)
		}
		return result(err)
	}
	return op
}

func (c *call) link(fromArg, toArg at, flags int) operation {
	if flags&^(unix.AT_SYMLINK_FOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return settle(fail(unix.EINVAL))
	}
	if flags&unix.AT_SYMLINK_FOLLOW == 0 {
		flags |= noFollow
	}
	from, err := c.fileAt(fromArg, flags)
	if err != nil {
		return c.undecoded(err)
	}
	to, err := c.entryAt(toArg)
	if err != nil {
		return c.undecoded(err)
	}
	if _, missing := to.stat(); missing == nil || to.path == "" {
		return settle(pass()) // it fails
	}
	return operation{
		kind: links, file: from, entry: to, moves: []filepolicy.Move{c.move(entry{path: from.path}, to, from.stat, false)},
		commit: func() reply {
			return result(unix.Linkat(cwd, from.pinnedPath(), to.dir, to.name, unix.AT_SYMLINK_FOLLOW))
		},
	}
}

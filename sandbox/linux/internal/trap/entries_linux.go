package trap

import (
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

func (c *call) change(op filepolicy.Op, path string, isDir bool) filepolicy.Change {
	return filepolicy.Change{Op: op, Path: path, IsDir: isDir, Program: c.program, Lent: c.lent()}
}

// onEntry decodes a call that creates or removes one entry.
func (c *call) onEntry(arg at, what filepolicy.Op, isDir bool, perform func(entry) error) operation {
	o, err := c.origin(arg, 0)
	if err != nil {
		return c.undecoded(err)
	}
	if what == filepolicy.MakeDir {
		// Installers make the folder of every file, so most exist already.
		if _, _, err := c.pin(o, false); err == nil {
			return settle(fail(unix.EEXIST))
		}
	}
	e, err := c.entry(o)
	switch {
	case err != nil:
		return c.undecoded(err)
	case e.path == "":
		return settle(pass()) // it fails
	}
	op := operation{kind: creates, change: c.change(what, e.path, isDir), entry: e, commit: func() reply { return result(perform(e)) }}
	if what == filepolicy.Delete {
		op.kind = removes
	}
	return op
}

func (c *call) mkdir(arg at, mode uint32) operation {
	return c.onEntry(arg, filepolicy.MakeDir, true, func(e entry) error { return c.makeFolder(e, mode) })
}

func (c *call) mknod(arg at, mode uint32, device int) operation {
	what := filepolicy.MakeSpecial
	switch mode & unix.S_IFMT {
	case 0, unix.S_IFREG:
		what = filepolicy.Create
	case unix.S_IFIFO, unix.S_IFSOCK:
	default:
		return settle(pass()) // Landlock lets nobody make device nodes
	}
	return c.onEntry(arg, what, false, func(e entry) error { return unix.Mknodat(e.dir, e.name, mode, device) })
}

func (c *call) symlink(address uint64, arg at) operation {
	target, err := c.text(address, unix.PathMax)
	switch {
	case err != nil:
		return c.undecoded(err)
	case target == "":
		return settle(fail(unix.ENOENT))
	}
	return c.onEntry(arg, filepolicy.MakeSpecial, false, func(e entry) error { return unix.Symlinkat(target, e.dir, e.name) })
}

func (c *call) unlink(arg at, flags int) operation {
	if flags&^unix.AT_REMOVEDIR != 0 {
		return settle(fail(unix.EINVAL))
	}
	return c.onEntry(arg, filepolicy.Delete, flags != 0, func(e entry) error { return unix.Unlinkat(e.dir, e.name, flags) })
}

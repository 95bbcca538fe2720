package trap

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

const (
	changing = unix.O_ACCMODE | unix.O_CREAT | unix.O_TRUNC
	// known holds the flags of open, which unlike openat2 ignores other bits.
	known = changing | unix.O_EXCL | unix.O_NOCTTY | unix.O_APPEND | unix.O_NONBLOCK | unix.O_SYNC | unix.O_ASYNC |
		unix.O_DIRECT | unix.O_NOFOLLOW | unix.O_NOATIME | unix.O_CLOEXEC | unix.O_TMPFILE | largeFile
	unnamed = unix.O_TMPFILE &^ unix.O_DIRECTORY
)

func (c *call) open(arg at, flags int, mode uint32) operation {
	const createFolder = unix.O_CREAT | unix.O_DIRECTORY
	if flags&unix.O_PATH != 0 || flags&createFolder == createFolder || flags&(unnamed|unix.O_ACCMODE) == unnamed {
		return settle(pass()) // it changes nothing, or the kernel will reject it
	}
	if flags&(changing|unix.O_TMPFILE) == unix.O_DIRECTORY {
		return settle(pass()) // any folder may be listed
	}
	o, err := c.origin(arg, 0)
	if err != nil {
		return c.undecoded(err)
	}
	return c.openFrom(o, flags&known, mode&0o7777)
}

// openHow decodes openat2, whose flags the filter cannot see.
func (c *call) openHow(arg at, address, size uint64) operation {
	var how [3]uint64 // flags, mode, resolve
	if size < unix.SizeofOpenHow {
		return settle(fail(unix.EINVAL))
	}
	if err := c.words(address, how[:]); err != nil {
		return c.undecoded(err)
	}
	flags, mode, resolve := int(how[0]), how[1], how[2]
	switch {
	case flags&changing == 0 && (flags&^known != 0 || resolve&unix.RESOLVE_IN_ROOT != 0) && !c.guardsReads(),
		flags&changing == 0 && !c.WatchesReads, flags&unix.O_PATH != 0:
		return settle(pass()) // it only reads, or not even that
	case flags&^known != 0, mode > 0o7777, mode != 0 && flags&(unix.O_CREAT|unnamed) == 0:
		return settle(fail(unix.EINVAL)) // a newer kernel may know more flags, and would open the file unjudged
	case resolve&unix.RESOLVE_IN_ROOT != 0:
		return settle(fail(unix.ENOSYS))
	}
	o, err := c.origin(arg, 0)
	if err != nil {
		return c.undecoded(err)
	}
	if resolve != 0 {
		// The other restrictions only ever turn a path into an error.
		probe := unix.OpenHow{Flags: pinFlags | uint64(flags&unix.O_NOFOLLOW), Resolve: resolve}
		if _, err := c.track(unix.Openat2(o.base, o.path, &probe)); err != nil && !errors.Is(err, unix.ENOENT) {
			return c.undecoded(err)
		}
	}
	return c.openFrom(o, flags, uint32(mode))
}

func (c *call) openFrom(o origin, flags int, mode uint32) operation {
	follow := flags&unix.O_NOFOLLOW == 0
	if flags&unnamed != 0 {
		dir, err := c.file(o, follow)
		if err != nil {
			return c.undecoded(err)
		}
		return c.create(entry{dir.fd, ".", strings.TrimSuffix(dir.path, "/") + "/#unnamed"}, flags, mode)
	}
	if flags&changing == 0 {
		return c.openToRead(o, flags)
	}
	for range paths.MaxLinks + 1 {
		e, err := c.entry(o)
		switch {
		case err != nil:
			return c.undecoded(err)
		case e.path == "" || strings.HasSuffix(e.name, "/"):
			return settle(pass()) // a folder cannot be written
		case flags&unix.O_CREAT != 0 && (flags&unix.O_EXCL != 0 || e.isMissing()):
			return c.create(e, flags, mode)
		}
		f, err := c.file(origin{e.dir, e.name}, follow)
		switch {
		case err == nil:
			return c.reopen(f, flags)
		case flags&unix.O_CREAT != 0 && (errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)):
			return settle(pass()) // it fails, and O_CREAT has a say in the error
		case flags&unix.O_CREAT == 0 || !errors.Is(err, unix.ENOENT):
			return c.undecoded(err)
		}
		target, err := c.readLink(e.dir, e.name)
		if err != nil || !follow {
			return c.create(e, flags, mode)
		}
		o = origin{e.dir, target} // the name is a dangling link
	}
	return settle(fail(unix.ELOOP))
}

// create makes a file that was missing when the call was decoded. It never opens one
// that has appeared since, which has not been judged.
func (c *call) create(e entry, flags int, mode uint32) operation {
	return operation{kind: creates, change: c.change(filepolicy.Create, e.path, false), entry: e, flags: flags, commit: func() reply {
		own := flags | unix.O_CLOEXEC
		if flags&unnamed == 0 {
			own |= unix.O_EXCL
		}
		fd, err := unix.Openat(e.dir, e.name, own, mode)
		switch {
		case errors.Is(err, unix.EEXIST) && flags&unix.O_EXCL == 0:
			return reply{verb: retryNow} // another process has just made it
		case err != nil:
			return result(err)
		}
		r := give(fd, flags&unix.O_CLOEXEC != 0)
		r.mustBeNew = flags&unix.O_EXCL != 0
		r.undoCreate = func() { _ = unix.Unlinkat(e.dir, e.name, 0) } // the kernel would have made nothing
		return r
	}}
}

// reopen opens a pinned file for the caller.
func (c *call) reopen(f file, flags int) operation {
	if r, settled := c.judgeRead(f, flags); settled {
		return settle(r)
	}
	if flags&(unix.O_ACCMODE|unix.O_TRUNC) == 0 || !strings.HasPrefix(f.path, "/") || is(f.stat, unix.S_IFDIR) || is(f.stat, unix.S_IFLNK) {
		return settle(pass()) // no right is needed, or the call fails
	}
	return c.openToWrite(f, flags)
}

func (c *call) openToWrite(f file, flags int) operation {
	change := c.change(filepolicy.Overwrite, f.path, false)
	if flags&(unix.O_APPEND|unix.O_TRUNC|unix.O_ACCMODE) == unix.O_APPEND|unix.O_WRONLY {
		change.Op = filepolicy.Append
	}
	return operation{kind: writes, change: change, file: f, flags: flags, commit: func() reply {
		own := flags&^(unix.O_CREAT|unix.O_EXCL|unix.O_NOFOLLOW) | unix.O_CLOEXEC | unix.O_NOCTTY
		waits := is(f.stat, unix.S_IFIFO) && flags&unix.O_NONBLOCK == 0
		if waits {
			own |= unix.O_NONBLOCK
		}
		fd, err := unix.Open(f.pinnedPath(), own, 0)
		if err == nil && c.Files.OnlyGrows(change) {
			fd, err = c.appends.add(fd)
		}
		switch {
		case waits && errors.Is(err, unix.ENXIO):
			return reply{verb: retryLater} // no reader yet
		case err != nil:
			return result(err)
		case waits:
			_ = unix.SetNonblock(fd, false)
		}
		return give(fd, flags&unix.O_CLOEXEC != 0)
	}}
}

// truncate never passes, because Landlock before ABI 3 would not see it.
func (c *call) truncate(arg at, length int64) operation {
	if length < 0 {
		return settle(fail(unix.EINVAL))
	}
	f, err := c.fileAt(arg, 0)
	switch {
	case err != nil:
		return c.unguarded(err)
	case is(f.stat, unix.S_IFDIR):
		return settle(fail(unix.EISDIR))
	}
	var flags int
	if length == 0 {
		flags = unix.O_TRUNC
	}
	return operation{
		kind: writes, change: c.change(filepolicy.Overwrite, f.path, false), file: f, flags: flags, refusal: unix.EACCES,
		commit: func() reply { return result(unix.Truncate(f.pinnedPath(), length)) },
	}
}

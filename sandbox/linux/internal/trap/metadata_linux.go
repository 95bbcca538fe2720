package trap

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// subject names the file whose metadata a call changes.
type subject struct {
	at
	flags int
	err   error // what the kernel says to these arguments
}

func byPath(dir int, address uint64, flags int) subject {
	s := subject{at: at{dir, address}, flags: flags}
	if flags&^(noFollow|unix.AT_EMPTY_PATH) != 0 {
		s.err = unix.EINVAL
	}
	return s
}

func byFD(fd int) subject {
	s := subject{at: at{dir: fd}, flags: unix.AT_EMPTY_PATH}
	if fd < 0 {
		s.err = unix.EBADF
	}
	return s
}

func byPathOrFD(dir int, address uint64, flags int) subject {
	if address == 0 && dir != cwd && flags == 0 {
		return byFD(dir)
	}
	return byPath(dir, address, flags)
}

func (c *call) find(s subject) (file, error) {
	if s.err != nil {
		return file{}, s.err
	}
	return c.fileAt(s.at, s.flags)
}

func (c *call) alter(f file, what filepolicy.Op, perform func() error) operation {
	return operation{
		kind: alters, change: c.change(what, f.path, is(f.stat, unix.S_IFDIR)), file: f, refusal: unix.EPERM,
		commit: func() reply { return result(perform()) },
	}
}

func (c *call) chmod(s subject, mode uint32) operation {
	f, err := c.find(s)
	switch {
	case err != nil:
		return c.unguarded(err)
	case is(f.stat, unix.S_IFLNK):
		return settle(fail(unix.EOPNOTSUPP))
	}
	return c.alter(f, modeChange(f, mode), func() error { return unix.Fchmodat(c.ownFDs, strconv.Itoa(f.fd), mode, 0) })
}

func modeChange(f file, mode uint32) filepolicy.Op {
	needed := uint32(unix.S_IRUSR)
	if is(f.stat, unix.S_IFDIR) {
		needed = unix.S_IRWXU
	}
	if f.stat.Mode&needed&^mode != 0 {
		return filepolicy.LockOut
	}
	if !is(f.stat, unix.S_IFDIR) && mode&0o111&^f.stat.Mode != 0 {
		return filepolicy.MakeRunnable
	}
	return filepolicy.Touch
}

func (c *call) chown(s subject, uid, gid int) operation {
	f, err := c.find(s)
	if err != nil {
		return c.unguarded(err)
	}
	return c.alter(f, filepolicy.Touch, func() error { return unix.Fchownat(f.fd, "", uid, gid, unix.AT_EMPTY_PATH) })
}

// A resolution is the number of nanoseconds in the fraction of a call's times.
type resolution int64

const (
	seconds      resolution = 0 // there is no fraction
	nanoseconds  resolution = 1
	microseconds resolution = 1000
)

func (c *call) setTimes(s subject, address uint64, unit resolution) operation {
	var times []unix.Timespec
	if address != 0 {
		raw := make([]uint64, 4)
		if unit == seconds {
			raw = raw[:2]
		}
		if err := c.words(address, raw); err != nil {
			return c.unguarded(err)
		}
		if unit == seconds {
			raw = []uint64{raw[0], 0, raw[1], 0}
		}
		if unit == microseconds && max(raw[1], raw[3]) >= 1e6 {
			return settle(fail(unix.EINVAL))
		}
		times = []unix.Timespec{
			{Sec: int64(raw[0]), Nsec: int64(raw[1]) * int64(unit)},
			{Sec: int64(raw[2]), Nsec: int64(raw[3]) * int64(unit)},
		}
	}
	f, err := c.find(s)
	if err != nil {
		return c.unguarded(err)
	}
	return c.alter(f, filepolicy.Stamp, func() error { return unix.UtimesNanoAt(f.fd, "", times, unix.AT_EMPTY_PATH) })
}

func (c *call) xattrName() (string, error) {
	const maxName = 255
	name, err := c.text(c.args[1], maxName+1)
	if errors.Is(err, unix.ENAMETOOLONG) {
		err = unix.ERANGE
	}
	return name, err
}

func (c *call) setXattr(s subject) operation {
	const maxValue = 64 << 10
	name, err := c.xattrName()
	if err != nil {
		return c.unguarded(err)
	}
	if c.args[3] > maxValue {
		return settle(fail(unix.E2BIG))
	}
	value := make([]byte, c.args[3])
	if err := c.read(c.args[2], value); err != nil {
		return c.unguarded(err)
	}
	f, err := c.find(s)
	if err != nil {
		return c.unguarded(err)
	}
	// An access ACL sets the mode too. The owner's entry comes first.
	const ownerBits = 6
	op := filepolicy.Touch
	if name == "system.posix_acl_access" && len(value) > ownerBits {
		op = modeChange(f, uint32(value[ownerBits])<<6)
	}
	return c.alter(f, op, func() error { return unix.Setxattr(f.pinnedPath(), name, value, c.int(4)) })
}

func (c *call) removeXattr(s subject) operation {
	name, err := c.xattrName()
	if err != nil {
		return c.unguarded(err)
	}
	f, err := c.find(s)
	if err != nil {
		return c.unguarded(err)
	}
	return c.alter(f, filepolicy.Touch, func() error { return unix.Removexattr(f.pinnedPath(), name) })
}

package trap

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// largeFile is the kernel's O_LARGEFILE, which x/sys gives as 0.
const largeFile = 0o100000

// decodeOlder is decode for the forms that newer architectures lack.
func (c *call) decodeOlder() operation {
	a := &c.args
	first, second := at{cwd, a[0]}, at{cwd, a[1]}
	switch c.nr {
	case unix.SYS_OPEN:
		return c.open(first, c.int(1), uint32(a[2]))
	case unix.SYS_CREAT:
		return c.open(first, unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, uint32(a[1]))
	case unix.SYS_MKDIR:
		return c.mkdir(first, uint32(a[1]))
	case unix.SYS_MKNOD:
		return c.mknod(first, uint32(a[1]), c.int(2))
	case unix.SYS_SYMLINK:
		return c.symlink(a[0], second)
	case unix.SYS_UNLINK:
		return c.unlink(first, 0)
	case unix.SYS_RMDIR:
		return c.unlink(first, unix.AT_REMOVEDIR)
	case unix.SYS_RENAME:
		return c.rename(first, second, 0)
	case unix.SYS_LINK:
		return c.link(first, second, 0)
	case unix.SYS_CHMOD:
		return c.chmod(byPath(cwd, a[0], 0), uint32(a[1]))
	case unix.SYS_CHOWN:
		return c.chown(byPath(cwd, a[0], 0), c.int(1), c.int(2))
	case unix.SYS_LCHOWN:
		return c.chown(byPath(cwd, a[0], noFollow), c.int(1), c.int(2))
	case unix.SYS_UTIME:
		return c.setTimes(byPath(cwd, a[0], 0), a[1], seconds)
	case unix.SYS_UTIMES:
		return c.setTimes(byPath(cwd, a[0], 0), a[1], microseconds)
	case unix.SYS_FUTIMESAT:
		return c.setTimes(byPathOrFD(c.int(0), a[1], 0), a[2], microseconds)
	}
	return settle(fail(unix.ENOSYS))
}

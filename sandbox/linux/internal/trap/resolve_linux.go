package trap

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/roots"
)

const pinFlags = unix.O_PATH | unix.O_CLOEXEC

// at is a path argument as the caller gave it.
type at struct {
	dir     int
	address uint64
}

// origin is a path argument once copied: base is a descriptor of this process.
type origin struct {
	base int
	path string
}

// An entry is a name in a pinned folder. It need not exist.
type entry struct {
	dir  int
	name string // with its trailing slashes, which the kernel heeds
	path string // "" for "/", "." and "..", which no call can create or remove
}

// A file is pinned itself.
type file struct {
	fd   int
	path string
	stat unix.Stat_t
}

// track notes a descriptor that release is to close.
func (c *call) track(fd int, err error) (int, error) {
	if err == nil {
		c.pinned = append(c.pinned, fd)
	}
	return fd, err
}

func (c *call) release() { c.releaseBut(0, -1) }

// releaseBut closes the descriptors after the first few, apart from one.
func (c *call) releaseBut(first, spared int) {
	later := c.pinned[first:]
	c.pinned = c.pinned[:first]
	for _, fd := range later {
		if fd == spared {
			c.pinned = append(c.pinned, fd)
		} else {
			_ = unix.Close(fd)
		}
	}
}

// origin copies a path argument. An empty path is an error unless flags has
// AT_EMPTY_PATH.
func (c *call) origin(arg at, flags int) (o origin, err error) {
	o.base = cwd
	if arg.address != 0 || flags&unix.AT_EMPTY_PATH == 0 {
		o.path, err = c.text(arg.address, unix.PathMax)
	}
	switch {
	case err != nil:
	case o.path == "" && flags&unix.AT_EMPTY_PATH == 0:
		err = unix.ENOENT
	case !path.IsAbs(o.path):
		o.base, err = c.descriptor(arg.dir)
	}
	return o, err
}

func (c *call) entryAt(arg at) (entry, error) {
	o, err := c.origin(arg, 0)
	if err != nil {
		return entry{}, err
	}
	return c.entry(o)
}

func (c *call) entry(o origin) (e entry, err error) {
	dir, last := path.Split(strings.TrimRight(o.path, "/"))
	if last == "" {
		return entry{dir: cwd, name: "/"}, nil
	}
	e = entry{dir: o.base, name: o.path[len(dir):]}
	named := false
	if dir != "" {
		if e.dir, named, err = c.pin(origin{o.base, dir}, true); err != nil {
			return e, err
		}
	}
	if last == "." || last == ".." {
		return e, nil
	}
	if named {
		e.path = o.path[:len(dir)+len(last)]
		return e, nil
	}
	if dir, err = c.nameOf(e.dir); err == nil && !path.IsAbs(dir) {
		err = unix.ENOTDIR // a pipe or a socket
	}
	e.path = strings.TrimSuffix(dir, "/") + "/" + last
	return e, err
}

func (e entry) stat() (stat unix.Stat_t, err error) {
	err = unix.Fstatat(e.dir, strings.TrimRight(e.name, "/"), &stat, noFollow)
	return stat, err
}

func (e entry) isMissing() bool {
	_, err := e.stat()
	return errors.Is(err, unix.ENOENT)
}

func (c *call) fileAt(arg at, flags int) (file, error) {
	o, err := c.origin(arg, flags)
	if err != nil {
		return file{}, err
	}
	return c.file(o, flags&noFollow == 0)
}

func (c *call) file(o origin, follow bool) (f file, err error) {
	f.fd = o.base
	named := false
	if o.path != "" {
		if f.fd, named, err = c.pin(o, follow); err != nil {
			return f, err
		}
	}
	if err := unix.Fstat(f.fd, &f.stat); err != nil {
		return f, err
	}
	if named && isPlain(o.path+"/") {
		f.path = o.path
		return f, nil
	}
	f.path, err = c.nameOf(f.fd)
	if err != nil && o.path != "" {
		// A file too deep to name goes by its folder.
		if e, failed := c.entry(o); failed == nil {
			if stat, _ := e.stat(); stat.Ino == f.stat.Ino && stat.Dev == f.stat.Dev {
				f.path, err = e.path, nil
			}
		}
	}
	return f, err
}

// nameless reports whether no folder holds the file.
func (f file) nameless() bool {
	return f.stat.Nlink == 0 || !path.IsAbs(f.path)
}

// pinnedPath returns a path that leads to the pinned file itself, even to a symlink.
func (f file) pinnedPath() string {
	return "/proc/self/fd/" + strconv.Itoa(f.fd)
}

func is(stat unix.Stat_t, kind uint32) bool {
	return stat.Mode&unix.S_IFMT == kind
}

// pin opens a path as the caller would find it. The kernel does the work
// unless there is a symlink on the way, which may lead through /proc/self.
// named is set if the path is already the name of what it leads to.
func (c *call) pin(o origin, follow bool) (fd int, named bool, err error) {
	how := unix.OpenHow{Flags: pinFlags, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	fd, err = c.track(unix.Openat2(o.base, o.path, &how))
	if !errors.Is(err, unix.ELOOP) {
		return fd, isPlain(o.path), err
	}
	// Every program loads its libraries through links such as /lib. On the root's own
	// mount none leads through /proc, and a system file may be read by its own name, so
	// the links on the way to it have no say.
	if isPlain(o.path) && c.isSystemPath(path.Clean(o.path)) {
		how.Resolve = unix.RESOLVE_NO_MAGICLINKS | unix.RESOLVE_NO_XDEV
		if fd, err = c.track(unix.Openat2(o.base, o.path, &how)); errors.Is(err, unix.ENOENT) {
			return fd, false, err
		} else if err == nil {
			if found, err := c.nameOf(fd); err == nil && c.isSystemPath(found) {
				return fd, false, nil
			}
		}
	}
	fd, err = c.walk(o, follow)
	return fd, false, err
}

// isSystemPath reports whether a path lies in no root and no home, and may be read.
func (s *Server) isSystemPath(name string) bool {
	return s.Files.Roots.Zone(name) == roots.Outside && s.Files.CheckRead(name) == nil &&
		!slices.ContainsFunc(s.Files.Roots.Homes, func(home string) bool { return paths.Within(name, home) })
}

// isPlain reports whether the path of a folder, with its final slash, is absolute
// and has no component that is empty, "." or "..".
func isPlain(dir string) bool {
	return path.IsAbs(dir) && !strings.Contains(dir, "//") && !strings.Contains(dir, "/./") && !strings.Contains(dir, "/../")
}

func (c *call) walk(o origin, follow bool) (int, error) {
	fd, rest, folder, held := o.base, o.path, false, len(c.pinned)
	for links := 0; rest != ""; {
		c.releaseBut(held, fd) // a long path must not use up the descriptors
		name, after, more := strings.Cut(rest, "/")
		if name == "" {
			name = "/"
		}
		if rest = strings.TrimLeft(after, "/"); more && rest == "" {
			folder, follow = true, true // a trailing slash
		}
		next, err := c.track(unix.Openat(fd, name, pinFlags|unix.O_NOFOLLOW, 0))
		if err != nil {
			return -1, err
		}
		target, err := c.readLink(next, "")
		if errors.Is(err, unix.ENOENT) || rest == "" && !follow {
			fd = next // no symlink, or none to follow
			continue
		}
		if links++; links > paths.MaxLinks {
			return -1, unix.ELOOP
		}
		if err := c.noteLink(fd, name, target); err != nil {
			return -1, err
		}
		if fd, target, err = c.follow(fd, name, target); err != nil {
			return -1, err
		}
		if target != "" && rest != "" {
			target += "/"
		}
		rest = target + rest
	}
	var stat unix.Stat_t
	if folder && (unix.Fstat(fd, &stat) != nil || !is(stat, unix.S_IFDIR)) {
		return -1, unix.ENOTDIR
	}
	return fd, nil
}

// follow returns where the walk goes on after the symlink name in dir.
func (c *call) follow(dir int, name, target string) (next int, rest string, err error) {
	const procRootInode = 1
	var filesystem unix.Statfs_t
	var stat unix.Stat_t
	if err := errors.Join(unix.Fstatfs(dir, &filesystem), unix.Fstat(dir, &stat)); err != nil {
		return -1, "", err
	}
	switch {
	case filesystem.Type != unix.PROC_SUPER_MAGIC:
		// In a sticky folder, fs.protected_symlinks may forbid it.
		if stat.Mode&unix.S_ISVTX != 0 && errors.Is(unix.Fstatat(dir, name, &stat, 0), unix.EACCES) {
			return -1, "", unix.EACCES
		}
	case stat.Ino != procRootInode:
		// A link such as fd/3 leads to a file, whatever its text says.
		next, err = c.track(unix.Openat(dir, name, pinFlags, 0))
		return next, "", err
	case name == "self" || name == "thread-self":
		target = c.ownEntry(name)
	}
	return dir, target, nil
}

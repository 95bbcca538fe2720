package confine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/roots"
)

// exceptions returns what the command may not read or connect to.
func (c *Plan) exceptions() []exception {
	var list []exception
	for _, path := range c.hidden() {
		// A new file in a root must be readable, so nothing in one can be hidden.
		if !slices.ContainsFunc(c.writable, func(root roots.Root) bool { return paths.Within(path, root.Path) }) {
			list = append(list, exception{path, read})
		}
	}
	if len(list) > 0 && os.Geteuid() == 0 {
		list = append(list, exception{"/dev", read}) // root could read them from the disk
	}
	if len(c.Lending.Loans) > 0 {
		list = append(list, exception{"/proc", read}) // the supervisor opens what is harmless there
	}
	for _, path := range c.Protected.Sockets {
		list = append(list, exception{path, connect})
	}
	return list
}

// commandRuleset lets the command read all but the exceptions and a private home, and write its roots.
func (c *Plan) commandRuleset() (ruleset, error) {
	exceptions, handled := c.exceptions(), write|makeDevices|ioctl
	outer := slices.Clone(exceptions)
	for _, dir := range c.privateHomes() {
		outer = append(outer, exception{dir, read})
	}
	for _, e := range outer {
		handled |= e.withheld
	}
	network, scoped := c.outward()
	r, err := c.kernel.newRuleset(handled, network, scoped)
	if err != nil {
		return r, err
	}
	return r, errors.Join(c.grantRoots(r), c.grantHome(r, exceptions), r.grantExcept("/", read|connect, outer))
}

func (c *Plan) grantRoots(r ruleset) error {
	errs := []error{r.grantStreams(), c.grantLentSockets(r), c.grantSpares(r, read|bind)}
	for _, root := range c.writable {
		switch {
		case !slices.Contains(c.direct, root.Path):
			errs = append(errs, r.grant(root.Path, read|bind)) // nobody can bind a socket for another
		case root.Path == "/":
			var kernel []exception
			for _, dir := range filepolicy.KernelDirs() {
				kernel = append(kernel, exception{dir, write})
			}
			errs = append(errs, r.grantExcept("/", write, kernel))
		case filepolicy.Kernel(root.Path):
			errs = append(errs, r.grant(root.Path, read|write|ioctl))
		default:
			errs = append(errs, r.grant(root.Path, read|write))
		}
	}
	// These stay readable below a folder that is closed or cannot be listed.
	for _, dir := range []string{c.Roots.Project.Dir, "/dev/shm"} {
		if !slices.ContainsFunc(c.Protected.Hidden, func(path string) bool { return paths.Within(path, dir) || paths.Within(dir, path) }) {
			errs = append(errs, r.grant(dir, read))
		}
	}
	for _, path := range c.Protected.Opened {
		errs = append(errs, r.grant(path, connect))
	}
	return errors.Join(errs...)
}

// supervisorRuleset limits the supervisor to the roots and its own records. The
// command's domain is nested in it, so it holds all that the command may do.
func (c *Plan) supervisorRuleset() (ruleset, error) {
	r, err := c.kernel.newRuleset(write|makeDevices, 0, 0)
	if err != nil {
		return r, err
	}
	errs := []error{r.grantStreams(), c.grantStore(r), c.grantWorktreeFolders(r), r.grantArea(state.Sockets), r.grantArea(state.Caches), c.grantLent(r)}
	for _, root := range c.writable {
		errs = append(errs, r.grant(root.Path, write))
		if c.files.IsLock(root.Path) {
			errs = append(errs, r.grant(filepath.Dir(root.Path), content|ll.AccessFSMakeReg|ll.AccessFSRemoveFile))
		}
	}
	if c.Audit.Session != "" {
		for _, file := range c.services.Records(c.Audit) {
			errs = append(errs, r.grant(new(paths.Resolver).Entry(file), content))
		}
	}
	return r, errors.Join(errs...)
}

// grantStreams lets the command open again what it has inherited
// under the numbers that a shell can name, as > /dev/stderr does.
func (r ruleset) grantStreams() error {
	var errs []error
	for fd := range 10 {
		if own, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || own&unix.FD_CLOEXEC != 0 {
			continue
		}
		var stat unix.Stat_t
		switch flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); {
		case err != nil:
		case flags&unix.O_ACCMODE != unix.O_RDONLY:
			errs = append(errs, r.grantFD(fd, content|ioctl))
		case flags&unix.O_PATH == 0 && unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG:
			errs = append(errs, r.grantFD(fd, read))
		}
	}
	return errors.Join(errs...)
}

package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// rights is a set of Landlock's filesystem rights.
type rights uint64

const (
	read    rights = ll.AccessFSReadFile
	connect rights = ll.AccessFSResolveUnix
	bind    rights = ll.AccessFSMakeSock
	ioctl   rights = ll.AccessFSIoctlDev
	content rights = ll.AccessFSWriteFile | ll.AccessFSTruncate
	write          = content | bind | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer
	makeDevices rights = ll.AccessFSMakeChar | ll.AccessFSMakeBlock // never granted
	onFiles            = read | connect | ioctl | content
)

// A ruleset withholds the rights that it handles, except where it grants them.
type ruleset struct {
	fd      int
	handled rights
}

// newRuleset leaves out what the kernel lacks.
func (f features) newRuleset(handled rights, network, scoped uint64) (ruleset, error) {
	handled, network, scoped = handled&rights(f.HandledAccessFS), network&f.HandledAccessNet, scoped&f.Scoped
	fd, err := ll.LandlockCreateRuleset(&ll.RulesetAttr{HandledAccessFS: uint64(handled), HandledAccessNet: network, Scoped: scoped}, 0)
	if err != nil {
		return ruleset{}, fmt.Errorf("create a Landlock ruleset: %w", err)
	}
	return ruleset{fd, handled}, nil
}

// grant gives rights below a resolved path. One that is missing, or has become
// a symlink since, gets none.
func (r ruleset) grant(path string, granted rights) error {
	return r.grantAt(unix.AT_FDCWD, path, granted)
}

func (r ruleset) grantAt(dir int, name string, granted rights) error {
	if granted&r.handled == 0 {
		return nil
	}
	fd, err := unix.Openat2(dir, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		// Older container profiles block openat2.
		fd, err = unix.Openat(dir, name, unix.O_PATH|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
	}
	if err != nil {
		return exhaustion(name, err)
	}
	defer func() { _ = unix.Close(fd) }()
	if err := r.grantFD(fd, granted); err != nil {
		return fmt.Errorf("grant access to %s: %w", name, err)
	}
	return nil
}

// exhaustion returns the error of an open if it is no fault of the path. The command
// would lack a right that it is meant to have.
func exhaustion(path string, err error) error {
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM) {
		return fmt.Errorf("grant access to %s: %w", path, err)
	}
	return nil
}

func (r ruleset) grantFD(fd int, granted rights) error {
	granted &= r.handled
	err := ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: uint64(granted), ParentFd: fd}, 0)
	switch {
	case errors.Is(err, unix.EINVAL) && granted&^onFiles != 0:
		return r.grantFD(fd, granted&onFiles) // it is no folder
	case errors.Is(err, unix.ENOMSG), errors.Is(err, unix.EBADFD):
		return nil // no rights are left, or it is a pipe or a socket, which need none
	}
	return err
}

// An exception withholds rights at and below a path.
type exception struct {
	path     string
	withheld rights
}

// grantExcept gives rights below dir apart from the exceptions. Landlock can
// only grant, so it names every other entry of each folder above an exception.
func (r ruleset) grantExcept(dir string, granted rights, exceptions []exception) error {
	var split rights
	for _, e := range exceptions {
		if e.path == dir {
			granted &^= e.withheld
		}
		split |= e.withheld
	}
	if err := r.grant(dir, granted&^split); err != nil {
		return err
	}
	if split &= granted & r.handled; split == 0 {
		return nil
	}
	below := map[string][]exception{}
	for _, e := range exceptions {
		if name, _, _ := strings.Cut(paths.Below(e.path, dir), "/"); name != "" {
			below[name] = append(below[name], e)
		}
	}
	for name, exceptions := range below {
		if err := r.grantExcept(strings.TrimSuffix(dir, "/")+"/"+name, split, exceptions); err != nil {
			return err
		}
	}
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return exhaustion(dir, err) // a folder that cannot be listed keeps its other entries closed
	}
	folder := os.NewFile(uintptr(fd), dir)
	defer func() { _ = folder.Close() }()
	entries, _ := folder.ReadDir(-1)
	for _, entry := range entries {
		if below[entry.Name()] == nil {
			if err := r.grantAt(fd, entry.Name(), split&useful(entry.Type())); err != nil {
				return err
			}
		}
	}
	return nil
}

// useful returns the rights that mean something for a type of file.
func useful(kind fs.FileMode) rights {
	switch kind {
	case fs.ModeDir:
		return ^rights(0)
	case fs.ModeSymlink:
		return 0
	case fs.ModeSocket:
		return connect
	}
	return onFiles &^ connect
}

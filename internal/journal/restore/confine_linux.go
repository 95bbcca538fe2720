package restore

import (
	"fmt"
	"runtime"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// confined calls work on a thread that can change files only at and below the
// paths. A kernel without Landlock has run no guarded command.
func confined(paths []string, work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread serves nothing else
		if err := restrict(paths); err != nil {
			done <- fmt.Errorf("confine the undo: %w", err)
			return
		}
		done <- work()
	}()
	return <-done
}

func restrict(paths []string) error {
	const abiTruncate = 3
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return err
	}
	var content uint64 = ll.AccessFSWriteFile
	if abi >= abiTruncate {
		content |= ll.AccessFSTruncate
	}
	all := content | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSMakeSock | ll.AccessFSRefer
	ruleset, err := ll.LandlockCreateRuleset(&ll.RulesetAttr{HandledAccessFS: all}, 0)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	var cursor disk.Cursor
	defer cursor.Close()
	for _, path := range paths {
		// What is missing, or has become a symlink, gets no rights.
		state, _ := cursor.Look(path)
		rights := map[uint32]uint64{disk.Folder: all, disk.Regular: content}[state.Type()]
		if rights == 0 {
			continue
		}
		name, _ := cursor.Name(path)
		fd, err := unix.Openat(name.Dir, name.Base, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err == nil {
			err = ll.LandlockAddPathBeneathRule(ruleset, &ll.PathBeneathAttr{AllowedAccess: rights, ParentFd: fd}, 0)
			_ = unix.Close(fd)
		}
		if err != nil {
			return err
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(ruleset), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

package journaltest

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// KillBefore makes this process kill itself just before its nth system call that
// changes a file, from 1. So a test can try every state that a kill can leave.
func KillBefore(n int) error {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for _, call := range []uint32{
		unix.SYS_OPENAT, unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_FTRUNCATE, unix.SYS_COPY_FILE_RANGE, unix.SYS_UTIMENSAT,
		unix.SYS_MKDIRAT, unix.SYS_MKNODAT, unix.SYS_SYMLINKAT, unix.SYS_LINKAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2,
		unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2,
	} {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}

	// The listener runs before the filter does, since starting it can take a trapped call.
	listener, started := make(chan uintptr, 1), make(chan struct{})
	go func() {
		close(started)
		for len(listener) == 0 {
			runtime.Gosched()
		}
		countDown(<-listener, n)
	}()
	<-started
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	fd, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	listener <- fd
	return nil
}

// A notification is the kernel's seccomp_notif.
type notification struct {
	id         uint64
	_, _       uint32
	call, _    uint32
	_          uint64
	parameters [6]uint64
}

// changesFile leaves out opens for reading, the log's heartbeat, and the runtime's wake-ups.
func (n *notification) changesFile() bool {
	switch n.call {
	case unix.SYS_OPENAT:
		return n.parameters[2]&(unix.O_CREAT|unix.O_TRUNC) != 0
	case unix.SYS_UTIMENSAT:
		return n.parameters[1] != 0
	case unix.SYS_WRITE:
		var stat unix.Stat_t
		return unix.Fstat(int(n.parameters[0]), &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG
	}
	return true
}

func countDown(listener uintptr, left int) {
	for {
		var n notification
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
			continue
		}
		if n.changesFile() {
			if left--; left == 0 {
				_ = unix.Kill(os.Getpid(), unix.SIGKILL)
			}
		}
		answer := struct {
			id, value    uint64
			errno, flags uint32
		}{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
	}
}

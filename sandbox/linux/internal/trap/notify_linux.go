package trap

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is struct seccomp_notif.
type notification struct {
	id    uint64
	tid   uint32
	flags uint32
	nr    int32
	arch  uint32
	ip    uint64
	args  [6]uint64
}

// int returns an argument of C type int.
func (n *notification) int(i int) int {
	return int(int32(n.args[i]))
}

func ioctl(listener int, request uintptr, argument unsafe.Pointer) (int64, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(argument))
		if errno == 0 {
			return int64(result), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// Usable returns an error if calls could be trapped on a listener, and never
// answered. A request that reaches the kernel fails with EFAULT, for it has no argument.
func Usable(listener int) error {
	for _, request := range [...]struct {
		name   string
		number uintptr
	}{
		{"RECV", unix.SECCOMP_IOCTL_NOTIF_RECV}, {"SEND", unix.SECCOMP_IOCTL_NOTIF_SEND},
		{"ID_VALID", unix.SECCOMP_IOCTL_NOTIF_ID_VALID}, {"ADDFD", unix.SECCOMP_IOCTL_NOTIF_ADDFD},
	} {
		if _, err := ioctl(listener, request.number, nil); !errors.Is(err, unix.EFAULT) {
			return fmt.Errorf("SECCOMP_IOCTL_NOTIF_%s is blocked: %w", request.name, err)
		}
	}
	return nil
}

// wakeOnOwnProcessor says whether a caller and a worker wake each other on the processor that
// the waker is about to leave. Before Linux 6.6 they never do.
func (s *Server) wakeOnOwnProcessor(on bool) {
	flags := 0
	if on {
		flags = unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP
	}
	_ = unix.IoctlSetInt(s.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, flags)
}

// receive waits for a call. It reports false once no more can come.
func (c *call) receive() bool {
	for {
		c.notification = notification{}
		_, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification))
		if err == nil {
			return true
		}
		// ENOENT means that one caller has died, or that all have.
		poll := []unix.PollFd{{Fd: int32(c.listener)}}
		if n, _ := unix.Poll(poll, 0); n > 0 && poll[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
			return false
		}
	}
}

// callerWaits reports whether the caller still waits, and so that what was read under its
// thread id came from it. It comes before every call made on its behalf.
func (c *call) callerWaits() bool {
	_, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
	return err == nil
}

// answer sends a reply. Whatever is not known to succeed or pass fails.
func (c *call) answer(r reply) {
	response := struct { // struct seccomp_notif_resp
		id    uint64
		value int64
		errno int32
		flags uint32
	}{id: c.id, errno: -int32(unix.ENOSYS)}
	switch r.verb {
	case callerGone:
		return
	case succeeded:
		response.value, response.errno = r.value, 0
	case passed:
		response.errno, response.flags = 0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case handOver:
		number, err := c.install(r)
		response.value, response.errno = number, -int32(result(err).errno)
	case failed:
		if r.errno != 0 {
			response.errno = -int32(r.errno)
		}
	}
	made := r.made() && response.errno == 0
	if made {
		c.letLeave()
	}
	// It fails if the caller has died or was interrupted.
	if _, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)); err != nil && made {
		c.noteMissed(response.value)
	}
}

// install gives the caller a descriptor, and returns its number. The caller goes
// on only when the copy here is closed: that would keep its locks alive after its
// own close, and make running a file that it has just written fail with ETXTBSY.
func (c *call) install(r reply) (int64, error) {
	request := struct { // struct seccomp_notif_addfd
		id                          uint64
		flags, fd, target, newFlags uint32
	}{id: c.id, fd: uint32(r.fd)}
	if r.closeOnExec {
		request.newFlags = unix.O_CLOEXEC
	}
	number, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
	_ = unix.Close(r.fd)
	// An interrupted caller starts again, and must not find the file there.
	if r.undoCreate != nil && (errors.Is(err, unix.EMFILE) || err != nil && r.mustBeNew && c.Interruptible) {
		r.undoCreate()
	}
	return number, err
}

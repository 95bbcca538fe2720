// Package filter installs the precompiled seccomp filters. What they refuse
// and trap is listed in generate/main.go.
package filter

//go:generate go run -tags generate ./generate

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/hint"
)

// Program is a classic BPF program.
type Program string

// A filter answers prctl(ProbeOption), which the kernel does not know, with
// the error number ProbeAnswer plus a mark. No command can remove a filter, so
// unlike a variable this tells a nested guardrun the truth.
const (
	ProbeOption = 0x47524430
	ProbeAnswer = 0xe00
)

// Probe returns the mark of the guardrun filter on this thread, if it has one.
func Probe() (mark byte, found bool) {
	_, _, errno := unix.RawSyscall(unix.SYS_PRCTL, ProbeOption, 0, 0)
	return byte(errno), errno&^0xff == ProbeAnswer
}

// Marked returns p with the mark that Probe will find.
func (p Program) Marked(mark byte) Program {
	answer := func(mark byte) string {
		return string(binary.LittleEndian.AppendUint32([]byte{unix.BPF_RET, 0, 0, 0}, unix.SECCOMP_RET_ERRNO|ProbeAnswer|uint32(mark)))
	}
	return Program(strings.Replace(string(p), answer(0), answer(mark), 1))
}

// Install puts p on the calling thread, which has no_new_privs set.
func (p Program) Install() error {
	_, err := p.install(0)
	return err
}

// A Listener is where the traps of a filter arrive.
type Listener struct {
	FD int
	// Interruptible is set if a signal can end a call that has been received.
	Interruptible bool
}

// Listen installs p, and returns its listener.
func (p Program) Listen() (l Listener, err error) {
	l.FD, err = p.install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if l.Interruptible = errors.Is(err, unix.EINVAL); l.Interruptible { // as on RHEL 9
		l.FD, err = p.install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	return l, err
}

func (p Program) install(flags uintptr) (int, error) {
	code := make([]unix.SockFilter, len(p)/unix.SizeofSockFilter)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&code[0])), len(p)), p)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, hint.Wrap(fmt.Errorf("install a seccomp filter: %w", errno),
			"use a kernel built with CONFIG_SECCOMP_FILTER; in a container, allow the seccomp call in its profile")
	}
	return int(fd), nil
}

package trap

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/jobs"
)

// An address is a copy of the caller's struct sockaddr.
type address struct {
	data [unix.SizeofSockaddrAny + 16]byte // sockaddr_storage
	size int
}

func (c *call) address(pointer uint64, size int) (a address, err error) {
	if size < 2 || size > len(a.data) {
		return a, unix.EINVAL
	}
	a.size, err = size, c.read(pointer, a.data[:size])
	return a, err
}

func (a *address) family() uint16 { return binary.NativeEndian.Uint16(a.data[:]) }

// isIP includes AF_UNSPEC, which bind and sendto read as AF_INET.
func (a *address) isIP() bool {
	return a.family() == unix.AF_INET || a.family() == unix.AF_INET6 || a.family() == unix.AF_UNSPEC
}

func (a *address) ip() netip.AddrPort {
	host := netip.AddrFrom4([4]byte(a.data[4:]))
	if a.family() == unix.AF_INET6 {
		host = netip.AddrFrom16([16]byte(a.data[8:])).Unmap()
	}
	return netip.AddrPortFrom(host, binary.BigEndian.Uint16(a.data[2:]))
}

// name returns the path of a Unix socket, or an abstract name with its zero byte.
func (a *address) name() string {
	name := a.data[2:a.size]
	if len(name) > 0 && name[0] != 0 {
		name, _, _ = bytes.Cut(name, []byte{0})
	}
	return string(name)
}

// use makes bind or connect.
func (a *address) use(number uintptr, fd int) error {
	if _, _, errno := unix.Syscall(number, uintptr(fd), uintptr(unsafe.Pointer(&a.data)), uintptr(a.size)); errno != 0 {
		return errno
	}
	return nil
}

// A socket is one of the caller's. If the supervisor is to use it, fd is a copy
// of the descriptor, and else a pin.
type socket struct {
	fd       int
	protocol jobs.Protocol // Unix stands for all but TCP and UDP
}

func (c *call) socketAt(number int) (s socket, err error) {
	if c.BindsSockets {
		s.fd, err = c.duplicate(number)
	} else {
		s.fd, err = c.descriptor(number)
	}
	if err != nil {
		return s, err
	}
	// Only a TCP socket has options at this level.
	if _, err := unix.GetsockoptInt(s.fd, unix.IPPROTO_TCP, unix.TCP_NODELAY); err == nil {
		s.protocol = jobs.TCP
		return s, nil
	}
	// Unlike getsockopt, this works on a pin too.
	var name [32]byte
	size, err := unix.Getxattr(file{fd: s.fd}.pinnedPath(), "system.sockprotoname", name[:])
	if err != nil {
		return s, unix.ENOTSOCK
	}
	switch string(bytes.TrimRight(name[:size], "\x00")) {
	case "TCP", "TCPv6":
		s.protocol = jobs.TCP
	case "UDP", "UDPv6":
		s.protocol = jobs.UDP
	}
	return s, nil
}

func isLocal(host netip.Addr) bool { return host.IsLoopback() || host.IsUnspecified() }

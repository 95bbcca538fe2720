package jobs

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// An Owner says whose server is at an address.
type Owner int

// The owners.
const (
	Foreign Owner = iota // at least one socket there is no job's
	Nobody
	Project
)

// Servers tells a project's servers from the others. The zero value is ready, and it is
// safe for concurrent use.
type Servers struct {
	mu    sync.Mutex
	diag  int             // a sock_diag socket, or 0
	known map[uint32]bool // the TCP listeners that were found to be the project's, by inode
}

// maxKnown bounds the memory for listeners, most of which have long been closed by then.
const maxKnown = 4096

// At returns whose server gets what is sent to an address of this machine. Listing all
// sockets is slow, so that is done once for each listener.
func (s *Servers) At(project string, protocol Protocol, to netip.AddrPort) (Owner, error) {
	if protocol == TCP {
		if isKnown, _ := s.lookUp(to); isKnown {
			return Project, nil
		}
	}
	found, err := Listeners(protocol)
	found = slices.DeleteFunc(found, func(socket Socket) bool { return !socket.Receives(to) })
	switch {
	case err != nil:
		return Foreign, err
	case len(found) == 0:
		return Nobody, nil
	case !LedgerOf(project).HasAll(found):
		return Foreign, nil
	case protocol == TCP:
		s.remember(found)
	}
	return Project, nil
}

func (s *Servers) remember(sockets []Socket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil || len(s.known) > maxKnown {
		s.known = map[uint32]bool{}
	}
	for _, socket := range sockets {
		s.known[socket.Inode] = true
	}
}

// Accepts reports whether At has found the TCP listener at an address to be the project's, and
// its queue is at most half full. A connection to it then ends without waiting.
func (s *Servers) Accepts(to netip.AddrPort) bool {
	isKnown, hasRoom := s.lookUp(to)
	return isKnown && hasRoom
}

// lookUp has the kernel find the listener as it would for a connection.
func (s *Servers) lookUp(to netip.AddrPort) (isKnown, hasRoom bool) {
	// struct inet_diag_req_v2 and struct inet_diag_msg, each behind a netlink header.
	const header, requestSize, atPort, atHost, atDevice, atCookie, loopbackIndex = unix.SizeofNlMsghdr, 56, 8, 12, 44, 48, 1
	const atQueued, atBacklog, atInode = 56, 60, 68
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.known) == 0 || !to.Addr().IsLoopback() {
		return false, false
	}
	if s.diag == 0 {
		fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
		if err != nil {
			return false, false
		}
		s.diag = fd
	}
	var message [header + requestSize]byte
	binary.NativeEndian.PutUint32(message[:], uint32(len(message)))
	binary.NativeEndian.PutUint16(message[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(message[6:], unix.NLM_F_REQUEST)
	request := message[header:]
	if request[0], request[1] = unix.AF_INET6, byte(TCP); to.Addr().Is4() {
		request[0] = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request[atPort:], to.Port())
	copy(request[atHost:], to.Addr().AsSlice())
	binary.NativeEndian.PutUint32(request[atDevice:], loopbackIndex)
	binary.NativeEndian.PutUint64(request[atCookie:], ^uint64(0))
	if _, err := unix.Write(s.diag, message[:]); err != nil {
		return false, false
	}
	var reply [512]byte
	size, err := unix.Read(s.diag, reply[:])
	if err != nil || size < header+atInode+4 || binary.NativeEndian.Uint16(reply[4:]) != unix.SOCK_DIAG_BY_FAMILY {
		return false, false
	}
	field := func(at int) uint32 { return binary.NativeEndian.Uint32(reply[header+at:]) }
	return s.known[field(atInode)], field(atQueued) < field(atBacklog)/2
}

// IsOwnAddress reports whether an address is one of this machine's.
func IsOwnAddress(host netip.Addr) bool {
	if host.IsLoopback() || host.IsUnspecified() {
		return true
	}
	// The kernel sends from the address itself if that is local. Connecting sends nothing.
	family, to := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Port: 9, Addr: host.As16()})
	if host.Is4() {
		family, to = unix.AF_INET, &unix.SockaddrInet4{Port: 9, Addr: host.As4()}
	}
	fd, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer func() { _ = unix.Close(fd) }()
	if unix.Connect(fd, to) != nil {
		return false
	}
	switch from, _ := unix.Getsockname(fd); from := from.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrFrom4(from.Addr) == host
	case *unix.SockaddrInet6:
		return netip.AddrFrom16(from.Addr) == host
	}
	return true
}

package jobs

import (
	"encoding/binary"
	"net/netip"
	"path"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Protocol is a kind of socket.
type Protocol byte

// The protocols.
const (
	TCP  Protocol = unix.IPPROTO_TCP
	UDP  Protocol = unix.IPPROTO_UDP
	Unix Protocol = 0
)

// A Socket is one that waits for connections or datagrams.
type Socket struct {
	Inode uint32
	user  uint32 // who made it; 0 if that is not known

	Local    netip.AddrPort // of an IP socket, never with IPv4 in IPv6 form
	onlyIPv6 bool

	Name string // as a Unix socket was bound; an abstract one starts with a zero byte
	file uint32 // the inode at its path, or the lower half of that
}

// Receives reports whether what is sent to a local address may come to the socket.
func (s Socket) Receives(to netip.AddrPort) bool {
	switch own := s.Local.Addr(); {
	case s.Local.Port() != to.Port():
		return false
	case to.Addr().IsUnspecified(), own == to.Addr():
		return true
	default:
		return own.IsUnspecified() && (own.Is4() == to.Addr().Is4() || own.Is6() && !s.onlyIPv6)
	}
}

// IsAt reports whether a Unix socket may be the one behind a file. The device is
// left aside, as btrfs and overlays give stat another than they have.
// /proc tells only the name, which may be relative.
func (s Socket) IsAt(file string, stat *unix.Stat_t) bool {
	if s.file == 0 {
		return s.Name[0] != 0 && path.Base(s.Name) == path.Base(file)
	}
	return s.file == uint32(stat.Ino)
}

// The states of a socket, as bits. A bound one for datagrams counts as closed, or
// as established once it has a peer.
const established, closed, listening = 1 << 1, 1 << 7, 1 << 10

// Listeners returns all such sockets in this network namespace, whoever has them.
func Listeners(protocol Protocol) ([]Socket, error) {
	if list, err := diagListeners(protocol); err == nil {
		return list, nil
	}
	return procListeners(protocol)
}

func diagListeners(protocol Protocol) (list []Socket, err error) {
	if protocol == Unix {
		return unixListeners()
	}
	// struct inet_diag_req_v2, and the offsets in struct inet_diag_msg.
	const requestSize, atPort, atHost, atUser, atInode, replySize, onlyIPv6 = 56, 4, 8, 64, 68, 72, 11
	request := make([]byte, requestSize)
	request[1] = byte(protocol)
	binary.NativeEndian.PutUint32(request[4:], listening)
	if protocol == UDP {
		binary.NativeEndian.PutUint32(request[4:], established|closed)
	}
	for _, family := range [...]struct{ number, size byte }{{unix.AF_INET, 4}, {unix.AF_INET6, 16}} {
		request[0] = family.number
		err := dump(request, replySize, func(reply []byte, attributes map[uint16]string) {
			host, _ := netip.AddrFromSlice(reply[atHost:][:family.size])
			list = append(list, Socket{
				Inode:    binary.NativeEndian.Uint32(reply[atInode:]),
				user:     binary.NativeEndian.Uint32(reply[atUser:]),
				Local:    netip.AddrPortFrom(host.Unmap(), binary.BigEndian.Uint16(reply[atPort:])),
				onlyIPv6: attributes[onlyIPv6] == "\x01",
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func unixListeners() (list []Socket, err error) {
	// struct unix_diag_req, the offsets in struct unix_diag_msg, and its attributes.
	const requestSize, atShow, atKind, atState, atInode, replySize, name, file = 24, 12, 1, 2, 4, 16, 0, 1
	request := make([]byte, requestSize)
	request[0] = unix.AF_UNIX
	binary.NativeEndian.PutUint32(request[4:], listening|established|closed)
	binary.NativeEndian.PutUint32(request[atShow:], 1<<name|1<<file)
	err = dump(request, replySize, func(reply []byte, attributes map[uint16]string) {
		// A server that has bound its name and does not listen yet counts too.
		if attributes[name] == "" || reply[atKind] != unix.SOCK_DGRAM && 1<<reply[atState] == established {
			return
		}
		socket := Socket{Inode: binary.NativeEndian.Uint32(reply[atInode:]), Name: attributes[name]}
		if id := []byte(attributes[file]); len(id) == 8 {
			socket.file = binary.NativeEndian.Uint32(id)
		}
		list = append(list, socket)
	})
	return list, err
}

// dump asks sock_diag.
func dump(request []byte, replySize int, each func(reply []byte, attributes map[uint16]string)) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	message := make([]byte, unix.SizeofNlMsghdr)
	binary.NativeEndian.PutUint32(message, uint32(len(message)+len(request)))
	binary.NativeEndian.PutUint16(message[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(message[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	if _, err := unix.Write(fd, append(message, request...)); err != nil {
		return err
	}
	for buffer := make([]byte, 8<<10); ; {
		size, err := unix.Read(fd, buffer)
		if err != nil {
			return err
		}
		replies, err := syscall.ParseNetlinkMessage(buffer[:size])
		if err != nil {
			return err
		}
		for _, reply := range replies {
			if kind := reply.Header.Type; kind != unix.NLMSG_DONE && kind != unix.NLMSG_ERROR {
				each(reply.Data[:replySize], attributesOf(reply.Data[replySize:]))
			} else if code := int32(binary.NativeEndian.Uint32(reply.Data)); code != 0 {
				return unix.Errno(-code)
			} else {
				return nil
			}
		}
	}
}

func attributesOf(data []byte) map[uint16]string {
	attributes := map[uint16]string{}
	for len(data) >= unix.SizeofNlAttr {
		size := int(binary.NativeEndian.Uint16(data))
		attributes[binary.NativeEndian.Uint16(data[2:])] = string(data[unix.SizeofNlAttr:size])
		data = data[min((size+3)&^3, len(data)):]
	}
	return attributes
}

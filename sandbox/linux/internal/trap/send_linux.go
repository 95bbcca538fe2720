package trap

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/jobs"
)

// A header is struct mmsghdr, whose last word the one of sendmsg lacks.
type header struct{ name, nameSize, pieces, count, control, controlSize, flags, sent uint64 }

const (
	maxDatagram = 1 << 16
	maxPieces   = 1024 // and messages
)

// A datagram is a message as far as it has been copied.
type datagram struct {
	header
	buffer  unix.RemoteIovec // of sendto, in place of the pieces
	to      address
	options []byte
}

func (c *call) sendTo() reply {
	a := &c.args
	d := datagram{header: header{name: a[4], nameSize: a[5]}, buffer: unix.RemoteIovec{Base: uintptr(a[1]), Len: int(a[2])}}
	return c.send(&d, c.int(3))
}

func (c *call) header(pointer uint64) (h header, err error) {
	err = c.read(pointer, unsafe.Slice((*byte)(unsafe.Pointer(&h)), unsafe.Offsetof(h.sent)))
	return h, err
}

func (c *call) sendMessage() reply {
	h, err := c.header(c.args[1])
	if err != nil {
		return c.unjudged("send to", err)
	}
	return c.send(&datagram{header: h}, c.int(2))
}

// sendMessages passes if each message would. Else it ends at the first that is
// not sent, as the kernel does.
func (c *call) sendMessages() reply {
	var sent int64
	for i := range min(uint64(uint32(c.args[2])), maxPieces) {
		pointer := c.args[1] + i*uint64(unsafe.Sizeof(header{}))
		h, err := c.header(pointer)
		var r reply
		if err != nil {
			r = c.unjudged("send to", err)
		} else {
			r = c.send(&datagram{header: h}, c.int(3))
			c.release()
		}
		switch {
		case r.verb == succeeded:
			c.store(pointer+uint64(unsafe.Offsetof(h.sent)), uint32(r.value))
			sent++
		case sent > 0:
			return reply{verb: succeeded, value: sent}
		case r.verb != passed:
			return r
		}
	}
	if sent == 0 {
		return pass()
	}
	return reply{verb: succeeded, value: sent}
}

func (c *call) store(pointer uint64, value uint32) {
	local := []unix.Iovec{{Base: (*byte)(unsafe.Pointer(&value)), Len: 4}}
	_, _ = unix.ProcessVMWritev(int(c.tid), local, []unix.RemoteIovec{{Base: uintptr(pointer), Len: 4}}, 0)
}

// send judges where a message goes. A UDP socket's device decides nothing, for a
// message can name another. So the supervisor sends the datagram itself, and from
// ABI 10 Landlock lets the command address none.
func (c *call) send(d *datagram, flags int) reply {
	named := d.name != 0 && uint32(d.nameSize) != 0
	if named {
		var err error
		switch d.to, err = c.address(d.name, min(int(int32(d.nameSize)), len(d.to.data))); {
		case err != nil:
			return c.unjudged("send to", err)
		case d.to.family() == unix.AF_UNIX && c.Held.On:
			return c.reachUnix(d.to.name())
		case !d.to.isIP():
			return pass()
		}
	} else if d.controlSize == 0 && c.nr != unix.SYS_SENDMMSG {
		return pass()
	}
	s, err := c.socketAt(c.int(0))
	if err != nil {
		return c.unjudged("send to", err)
	}
	if s.protocol != jobs.UDP {
		return pass()
	}
	if named {
		if r, allowed := c.reachIP(s, d.to.ip()); !allowed {
			return r
		}
	}
	d.options = make([]byte, min(d.controlSize, page))
	if err := c.read(d.control, d.options); err != nil {
		return result(err)
	}
	if namesDevice(d.options) {
		return c.refuseNetwork("send through", "a network device")
	}
	if !c.BindsSockets {
		return pass()
	}
	data, err := c.payload(d)
	switch {
	case err != nil:
		return result(err)
	case !c.callerWaits():
		return reply{verb: callerGone}
	}
	return d.transmit(s.fd, data, flags)
}

// namesDevice reports whether control messages pick another device than loopback.
func namesDevice(options []byte) bool {
	const loopbackIndex = 1
	messages, _ := unix.ParseSocketControlMessage(options)
	for _, m := range messages {
		if m.Header.Level == unix.IPPROTO_IP && m.Header.Type == unix.IP_PKTINFO && len(m.Data) >= 4 && binary.NativeEndian.Uint32(m.Data) > loopbackIndex {
			return true
		}
		if m.Header.Level == unix.IPPROTO_IPV6 && m.Header.Type == unix.IPV6_PKTINFO && len(m.Data) >= 20 && binary.NativeEndian.Uint32(m.Data[16:]) > loopbackIndex {
			return true
		}
	}
	return false
}

func (c *call) payload(d *datagram) (data []byte, err error) {
	if d.count > maxPieces {
		return nil, unix.EMSGSIZE
	}
	pieces := []uint64{uint64(d.buffer.Base), uint64(d.buffer.Len)}
	if d.count > 0 {
		pieces = make([]uint64, 2*d.count)
		err = c.words(d.pieces, pieces)
	}
	for ; err == nil && len(pieces) > 0; pieces = pieces[2:] {
		if pieces[1] > uint64(maxDatagram-len(data)) {
			return nil, unix.EMSGSIZE
		}
		start := len(data)
		data = append(data, make([]byte, pieces[1])...)
		err = c.read(pieces[0], data[start:])
	}
	return data, err
}

func (d *datagram) transmit(fd int, data []byte, flags int) reply {
	piece := unix.Iovec{Base: unsafe.SliceData(data), Len: uint64(len(data))}
	message := unix.Msghdr{Iov: &piece, Iovlen: 1, Control: unsafe.SliceData(d.options), Controllen: uint64(len(d.options))}
	if d.to.size > 0 {
		message.Name, message.Namelen = &d.to.data[0], uint32(d.to.size)
	}
	// Loopback has no queue that could fill.
	size, _, errno := unix.Syscall(unix.SYS_SENDMSG, uintptr(fd), uintptr(unsafe.Pointer(&message)), uintptr(flags|unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL))
	if errno != 0 {
		return fail(errno)
	}
	return reply{verb: succeeded, value: int64(size)}
}

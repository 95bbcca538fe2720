package trap

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/jobs"
)

const (
	loopback = "lo"
	namePort = 53
)

// refuseNetwork refuses what the network setting does not allow, or else what
// only the caller's kind forbids.
func (c *call) refuseNetwork(act, target string) reply {
	b := vocab.Blocked{
		Act: act, Target: target,
		Reason: `network = "local" allows only loopback, and listed hosts through the proxy`,
		Hint:   `the user can list the host in allow_hosts or with --allow-host, or set network = "open"`,
	}
	switch {
	case c.Files.Mode == vocab.ModePlan:
		b.Reason, b.Hint = "plan mode has no network", "ask the user to change the mode"
	case !c.hasLoopback():
		b.Reason, b.Hint = `network = "off"`, `the user can set network = "local" or "open" under [sandbox]`
	case c.Network == vocab.NetworkOpen:
		return c.stop(act, target, c.reach().reason(), unix.EACCES)
	}
	c.report(b)
	return fail(unix.EACCES)
}

// unjudged is the reply to a call whose destination could not be found out. Only a
// caller that may reach anything goes on, under Landlock.
func (c *call) unjudged(act string, err error) reply {
	switch {
	case c.reach().Unlimited:
		return pass()
	case !errors.Is(err, errUnreadable):
		return result(err)
	case !c.callerWaits():
		return reply{verb: callerGone} // it was killed, and tried nothing
	}
	return c.stop(act, "an unknown address", "a program that is not dumpable cannot be held", unix.EACCES)
}

// socket hands a caller that has no network sockets that are
// bound to the loopback device. For TCP that takes CAP_NET_RAW to undo. For UDP it
// keeps datagrams from coming in, but not from going out: see send.
func (c *call) socket(family, kind, protocol int) reply {
	const flags = unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK
	ip := family == unix.AF_INET || family == unix.AF_INET6
	tcp := ip && kind&^flags == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP)
	udp := ip && kind&^flags == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP)
	ping := ip && kind&^flags == unix.SOCK_DGRAM && (protocol == unix.IPPROTO_ICMP || protocol == unix.IPPROTO_ICMPV6)
	reach := c.reach()
	switch {
	case ip && protocol == unix.IPPROTO_MPTCP:
		return fail(unix.EPROTONOSUPPORT) // programs then take TCP
	case reach.online && !udp && (tcp || ping || reach.Unlimited):
		return pass()
	case !tcp && !udp:
		return c.refuseNetwork("open", "a network socket")
	case !c.hasLoopback() && udp:
		return c.refuseNetwork("open", "a UDP socket, as for a name look-up")
	case !c.hasLoopback():
		return c.refuseNetwork("open", "a TCP socket")
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return result(err)
	}
	if !reach.online {
		if err := unix.BindToDevice(fd, loopback); err != nil {
			_ = unix.Close(fd)
			return result(err)
		}
	}
	if udp {
		c.registerSocket(fd) // its first datagram binds it, and a held server may answer
	}
	return give(fd, kind&unix.SOCK_CLOEXEC != 0)
}

// bind lists the socket as a job's. If the network is not open, a link-local IPv6
// address would move it off the loopback device, to its own. So the supervisor binds
// IP sockets itself, and Landlock lets the command bind none. Where that cannot be
// arranged this checks and then passes, as a guard.
func (c *call) bind(number int, pointer uint64, size int) reply {
	at, err := c.address(pointer, size)
	if err != nil || !at.isIP() && at.family() != unix.AF_UNIX {
		return pass()
	}
	if at.isIP() && c.Lender != nil && !c.Lender.MayBind(c.badge(), at.ip().Port()) {
		c.report(vocab.Blocked{Act: "bind", Target: at.ip().String(), Reason: "a debugger there would give other code what this tool has"})
		return fail(unix.EACCES)
	}
	reach := c.reach()
	if host := at.ip().Addr(); !reach.online && host.Is6() && (host.IsLinkLocalUnicast() || host.IsMulticast()) {
		return c.refuseNetwork("bind", at.ip().String())
	}
	s, err := c.socketAt(number)
	if err != nil && c.BindsSockets {
		return c.undecoded(err).settled
	} else if err != nil {
		return pass()
	}
	c.registerSocket(s.fd)
	if !c.BindsSockets || s.protocol == jobs.Unix {
		return pass()
	}
	if !c.callerWaits() {
		return reply{verb: callerGone}
	}
	if err := reach.confine(s.fd); err != nil {
		return result(err)
	}
	return result(at.use(unix.SYS_BIND, s.fd))
}

// listen is trapped for the socket that it binds by itself.
func (c *call) listen(number int) reply {
	s, err := c.socketAt(number)
	if err != nil || s.protocol != jobs.TCP {
		return pass()
	}
	c.registerSocket(s.fd)
	if c.BindsSockets {
		if err := c.reach().confine(s.fd); err != nil {
			return result(err)
		}
	}
	return pass()
}

func (s *Server) hasLoopback() bool {
	return s.Network == vocab.NetworkLocal || s.Network == vocab.NetworkOpen
}

// confine keeps the socket of a caller that has no network on the loopback device.
func (r reach) confine(fd int) error {
	if r.online {
		return nil
	}
	err := unix.BindToDevice(fd, loopback)
	if err != nil { // a socket can be given a device only once
		if device, _ := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device == loopback {
			return nil
		}
	}
	return err
}

// registerSocket writes a socket into the project's ledger. If that fails, held commands
// are refused the server and ask.
func (c *call) registerSocket(fd int) {
	var stat unix.Stat_t
	if text, err := c.readStatus(); err == nil && unix.Fstat(fd, &stat) == nil {
		_ = jobs.LedgerOf(c.project()).Add(uint32(stat.Ino), int(text.number("Tgid", 10)))
	}
}

// connect is made by the supervisor for UDP, and for TCP where reach goes by kind, as
// Landlock then denies the command its own. For other TCP it only turns a time-out
// into an explanation.
func (c *call) connect(number int, pointer uint64, size int) reply {
	to, err := c.address(pointer, size)
	switch {
	case err != nil:
		return c.unjudged("connect to", err)
	case to.family() == unix.AF_UNIX:
		return c.reachUnix(to.name())
	case !to.isIP() || c.Network == vocab.NetworkOpen && !c.Held.On:
		return pass()
	}
	s, err := c.socketAt(number)
	if err != nil {
		return c.unjudged("connect to", err)
	}
	reach, disconnects := c.reach(), to.family() == unix.AF_UNSPEC
	isPrompt := s.protocol == jobs.TCP && !disconnects && c.servers.Accepts(to.ip()) // every kind reaches a job
	if s.protocol != jobs.Unix && !disconnects && !isPrompt {
		if r, allowed := c.reachIP(reach, s, to.ip()); !allowed {
			return r
		}
	}
	switch {
	case !c.BindsSockets, s.protocol == jobs.Unix, s.protocol == jobs.TCP && (!c.Held.On || disconnects):
		return pass()
	case !c.callerWaits():
		return reply{verb: callerGone}
	case s.protocol == jobs.TCP:
		// A source route could lead to this machine by way of another.
		if isLocal(to.ip().Addr()) {
			if err := reach.confine(s.fd); err != nil {
				return result(err)
			}
		}
		if isPrompt {
			return result(to.use(unix.SYS_CONNECT, s.fd))
		}
		return connectStream(s.fd, &to)
	}
	// Disconnecting also takes a UDP socket off its device.
	return result(errors.Join(to.use(unix.SYS_CONNECT, s.fd), reach.confine(s.fd)))
}

// connectStream holds no worker while a server is slow to accept.
func connectStream(fd int, to *address) reply {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil {
		return result(err)
	}
	if flags&unix.O_NONBLOCK != 0 {
		return result(to.use(unix.SYS_CONNECT, fd))
	}
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags|unix.O_NONBLOCK); err != nil {
		return result(err)
	}
	defer func() { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags) }()
	// The second call tells how the first has ended, as on loopback it mostly has.
	if err = to.use(unix.SYS_CONNECT, fd); errors.Is(err, unix.EINPROGRESS) {
		err = to.use(unix.SYS_CONNECT, fd)
	}
	if errors.Is(err, unix.EALREADY) {
		return reply{verb: retryLater}
	}
	return result(err)
}

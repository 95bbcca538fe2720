package trap

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/paths"
	"github.com/guardrun/guardrun/sandbox/policy"
)

func (c *call) refuseNetwork(act, target string) error {
	b := policy.Blocked{
		Act: act, Target: target,
		Reason: `network = "local" allows only TCP on loopback, and listed hosts through the proxy`,
		Hint:   `the user can list the host in allow_hosts or with --allow-host, or set network = "open"`,
	}
	switch {
	case c.policy.Mode == config.ModePlan:
		b.Reason, b.Hint = "plan mode has no network", "ask the user to change the mode"
	case c.policy.Network == config.NetworkOff:
		b.Reason, b.Hint = `network = "off"`, `the user can set network = "local" or "open" under [sandbox]`
	}
	c.blocked(b)
	return unix.EACCES
}

// socket traps only when the network is not open. It hands out TCP sockets that
// are bound to the loopback device, which takes CAP_NET_RAW to undo.
func (c *call) socket(family, kind, protocol int) error {
	const flags = unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK
	ip := family == unix.AF_INET || family == unix.AF_INET6
	switch {
	case ip && kind&^flags == unix.SOCK_DGRAM:
		return c.refuseNetwork("open", "a UDP socket, as for a name look-up")
	case ip && protocol == unix.IPPROTO_MPTCP:
		return unix.EPROTONOSUPPORT // programs then take TCP
	case !ip || kind&^flags != unix.SOCK_STREAM || protocol != 0 && protocol != unix.IPPROTO_TCP:
		return c.refuseNetwork("open", "a network socket")
	case c.policy.Network != config.NetworkLocal:
		return c.refuseNetwork("open", "a TCP socket")
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return err
	}
	if err := unix.BindToDevice(fd, "lo"); err != nil {
		_ = unix.Close(fd)
		return err
	}
	return c.give(fd, kind&unix.SOCK_CLOEXEC != 0)
}

// connect checks and then passes. For IP it only turns a time-out into an
// explanation, and so it does for a closed socket where Landlock covers those.
func (c *call) connect(address uint64, size int) error {
	var buffer [unix.SizeofSockaddrUnix]byte
	if size < 2 || c.read(address, buffer[:min(size, len(buffer))]) != nil {
		return errPass
	}
	var host netip.Addr
	switch binary.NativeEndian.Uint16(buffer[:]) {
	case unix.AF_UNIX:
		name, _, _ := bytes.Cut(buffer[2:], []byte{0})
		return c.connectUnix(string(name))
	case unix.AF_INET:
		host = netip.AddrFrom4([4]byte(buffer[4:]))
	case unix.AF_INET6:
		host = netip.AddrFrom16([16]byte(buffer[8:])).Unmap()
	}
	if c.policy.Network == config.NetworkOpen || !host.IsValid() || host.IsLoopback() || host.IsUnspecified() {
		return errPass
	}
	return c.refuseNetwork("connect to", netip.AddrPortFrom(host, binary.BigEndian.Uint16(buffer[2:])).String())
}

func (c *call) connectUnix(name string) error {
	base, err := c.descriptor(cwd)
	if err != nil || name == "" {
		return errPass
	}
	f, err := c.file(origin{base, name}, true)
	if err != nil || !is(f.stat, unix.S_IFSOCK) {
		return errPass
	}
	within := func(list []string) bool {
		return slices.ContainsFunc(list, func(socket string) bool { return paths.Within(f.path, socket) })
	}
	if !within(c.policy.Protected.Sockets) && (within(c.policy.Protected.Opened) || !c.reachesFreeTmux(f)) {
		return errPass
	}
	c.blocked(policy.Blocked{
		Act: "connect to", Target: f.path, Reason: "the daemon behind it would run things outside the sandbox",
		Hint: fmt.Sprintf("the user can open it to one tool: a [[grant]] with match and sockets = [%q]", f.path),
	})
	return unix.EACCES
}

// reachesFreeTmux reports whether the caller is a tmux client and the socket
// belongs to a server outside any sandbox. No list can name those, since tmux
// -S takes any path.
func (c *call) reachesFreeTmux(socket file) bool {
	if !strings.HasSuffix(c.program(), "/tmux") {
		return false
	}
	probe, err := c.keep(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0))
	if err != nil || unix.Connect(probe, &unix.SockaddrUnix{Name: socket.magic()}) != nil {
		return false
	}
	peer, err := unix.GetsockoptUcred(probe, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return true
	}
	server, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", peer.Pid))
	self, _ := os.ReadFile("/proc/thread-self/status")
	return strings.HasPrefix(string(server), "Name:\ttmux") && status(server).number("Seccomp_filters", 10) <= status(self).number("Seccomp_filters", 10)
}

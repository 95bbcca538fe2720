package trap

import (
	"errors"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
)

// Held says how a command is held. The zero value is for one that is not.
type Held struct {
	On bool
	// Online is set if the network would otherwise be open.
	Online bool
	// Scoped is set if Landlock limits signals and abstract sockets to the command's own.
	Scoped bool
	Open   []hostpattern.Pattern // the hosts and ports that it may reach all the same
	Proxy  uint16                // the port of its proxy, if it has one
}

// nameServices are the sockets behind the C library's look-ups of hosts and users.
func nameServices() []string {
	return []string{
		"/run/nscd", "/var/run/nscd", "/run/nslcd", "/run/systemd/resolve/io.systemd.Resolve", "/run/systemd/userdb",
		"/run/avahi-daemon/socket", "/var/lib/sss/pipes/nss", "/run/samba/winbindd/pipe",
	}
}

const foreignServer = "a held command reaches only the servers that this project's commands started"

// stop refuses an act that a held command may do only after a person has approved it.
func (c *call) stop(act, target, reason string, errno unix.Errno) reply {
	c.report(vocab.Blocked{Act: act, Target: target, Reason: reason, Want: vocab.Want{Kind: vocab.WantApproval}})
	return fail(errno)
}

// stopAt refuses a host that the settings can open.
func (c *call) stopAt(act string, host hostpattern.Host, reason string) reply {
	c.report(vocab.Blocked{Act: act, Target: host.String(), Reason: reason, Want: vocab.Want{Kind: vocab.WantHeldHost, Target: host.String()}})
	return fail(unix.EACCES)
}

func (h *Held) opens(host hostpattern.Host) bool {
	return slices.ContainsFunc(h.Open, func(p hostpattern.Pattern) bool { return p.Match(host) })
}

// dialsOut reports whether the supervisor may connect a TCP socket to another host.
// Such a socket stays off the loopback device until it is bound.
func (s *Server) dialsOut() bool { return s.Held.Online && s.BindsSockets && len(s.Held.Open) > 0 }

func (c *call) checkHeldRemote(to netip.AddrPort) (r reply, allowed bool) {
	host := hostpattern.Host{Addr: to.Addr(), Port: to.Port()}
	if c.Held.opens(host) {
		return r, true
	}
	return c.stopAt("connect to", host, vocab.HeldOffline), false
}

func (c *call) checkHeldLoopback(s socket, to netip.AddrPort) (r reply, allowed bool) {
	first := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	exact := hostpattern.Host{Addr: to.Addr(), Port: to.Port()}
	host := exact
	if to.Addr() == first || to.Addr() == netip.IPv6Loopback() {
		host = hostpattern.Host{Name: "localhost", Port: to.Port()}
	}
	isProxy := s.protocol == jobs.TCP && c.Held.Proxy != 0 && to == netip.AddrPortFrom(first, c.Held.Proxy)
	if !c.Held.On || isProxy || to.Port() == namePort || c.Held.opens(host) || c.Held.opens(exact) {
		return r, true
	}
	act := "connect to"
	if s.protocol == jobs.UDP {
		act = "send to"
	}
	servers, err := jobs.Listeners(s.protocol)
	servers = slices.DeleteFunc(servers, func(server jobs.Socket) bool { return !server.Receives(to) })
	switch {
	case err != nil:
		return c.stopAt(act, host, err.Error()), false
	case len(servers) == 0 && s.protocol == jobs.TCP:
		// The kernel is not asked: a firewall rule may forward the port with no listener.
		return fail(unix.ECONNREFUSED), false
	case !jobs.LedgerOf(c.project()).HasAll(servers):
		return c.stopAt(act, host, foreignServer), false
	}
	return r, true
}

func (c *call) checkHeldUnix(f file) reply {
	if !c.Held.On || slices.ContainsFunc(nameServices(), func(service string) bool { return paths.Within(f.path, service) }) {
		return pass()
	}
	if c.hasCredential() {
		return pass() // a signer needs the user's key agent
	}
	return c.checkHeldServer(f.path, func(server jobs.Socket) bool { return server.IsAt(f.path, &f.stat) }, func() bool { return c.isStale(f) })
}

// isStale reports whether nothing is behind a socket's file. The probe is of a
// type that hardly any server has, so the kernel refuses it and none notices.
func (c *call) isStale(f file) bool {
	probe, err := c.track(unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0))
	return err == nil && errors.Is(unix.Connect(probe, &unix.SockaddrUnix{Name: f.pinnedPath()}), unix.ECONNREFUSED)
}

func (c *call) checkHeldAbstract(name string) reply {
	if !c.Held.On || c.Held.Scoped {
		return pass()
	}
	return c.checkHeldServer("@"+name[1:], func(server jobs.Socket) bool { return server.Name == name }, func() bool { return true })
}

// checkHeldServer judges a Unix socket. isAbsent is asked if no server is listed for it,
// since one may be in another network namespace.
func (c *call) checkHeldServer(name string, matches func(jobs.Socket) bool, isAbsent func() bool) reply {
	servers, err := jobs.Listeners(jobs.Unix)
	servers = slices.DeleteFunc(servers, func(server jobs.Socket) bool { return !matches(server) })
	switch {
	case err != nil:
		return c.stop("connect to", name, err.Error(), unix.EACCES)
	case len(servers) == 0 && isAbsent():
		return fail(unix.ECONNREFUSED)
	case len(servers) == 0, !jobs.LedgerOf(c.project()).HasAll(servers):
		return c.stop("connect to", name, foreignServer, unix.EACCES)
	}
	return pass()
}

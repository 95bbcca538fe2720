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

// Held says how far the processes of a command reach, by their kind. With the zero value
// all reach whatever the network setting allows.
type Held struct {
	On bool
	// Scoped is set if Landlock limits signals and abstract sockets to the command's own.
	Scoped bool
	Open   []hostpattern.Pattern     // the hosts and ports that every kind reaches
	Web    func() []hostpattern.Host // the user's proxies and registries
	// Proxy is the port of the proxy for new code, and ProjectProxy that for allow_hosts.
	Proxy, ProjectProxy uint16
	replaced            []string // the variables that new code gets in another form, or not at all
}

// A reach is what the caller may connect to and signal. Unless it is Unlimited, that is
// the project's jobs, what the settings open, and for the project's code the web.
type reach struct {
	vocab.Launch
	online bool // its sockets may leave the loopback device
}

func (c *call) reach() reach {
	if !c.Held.On {
		return reach{vocab.Launch{Unlimited: true}, c.Network == vocab.NetworkOpen}
	}
	return c.reachOf(c.badge())
}

func (s *Server) reachOf(b vocab.Badge) (r reach) {
	if s.Lender != nil {
		r.Launch = s.Lender.Launch(b)
	}
	r.online = s.Network == vocab.NetworkOpen && !r.isHeld()
	return r
}

func (r reach) isHeld() bool { return r.Kind == vocab.KindNew && !r.Unlimited }

func (r reach) reason() string {
	if r.isHeld() {
		return "new code is held: it reaches only the servers that this project's commands started"
	}
	if r.Kind == vocab.KindTool {
		return "a request that may change data goes unasked only to the servers that this project's commands started"
	}
	return "the project's code reaches only the web and the servers that this project's commands started"
}

// stop refuses an act that the caller may do only after a person has approved it.
func (c *call) stop(act, target, reason string, errno unix.Errno) reply {
	c.report(vocab.Blocked{Act: act, Target: target, Reason: reason, Want: vocab.Want{Kind: vocab.WantApproval}})
	return fail(errno)
}

// stopAt refuses a service that a grant can open.
func (c *call) stopAt(r reach, act, service, reason string) reply {
	c.report(vocab.Blocked{Act: act, Target: service, Reason: reason, Want: vocab.Want{Kind: vocab.WantService, Target: service, For: r.Rule}})
	return fail(unix.EACCES)
}

// reachIP judges an address.
func (c *call) reachIP(r reach, s socket, to netip.AddrPort) (_ reply, allowed bool) {
	act := "connect to"
	if s.protocol == jobs.UDP {
		act = "send to"
	}
	switch {
	case r.Unlimited && (r.online || isLocal(to.Addr())):
		return reply{}, true
	case isLocal(to.Addr()) || r.online && jobs.IsOwnAddress(to.Addr()):
		return c.reachLocal(r, act, s, to)
	case r.online:
		return c.reachRemote(r, act, s, to)
	case s.protocol == jobs.UDP && to.Port() == namePort:
		return c.refuseNetwork("look up a name at", to.String()), false
	case s.protocol == jobs.UDP || c.Network != vocab.NetworkOpen || !c.BindsSockets:
		return c.refuseNetwork(act, to.String()), false
	case c.isOpened(r, to):
		return reply{}, true
	}
	return c.stopAt(r, act, to.String(), vocab.HeldOffline), false
}

// reachRemote judges another host for the project's code.
func (c *call) reachRemote(r reach, act string, s socket, to netip.AddrPort) (_ reply, allowed bool) {
	const discardPort = 9
	port := to.Port()
	isWeb := port == 80 || port == 443
	switch {
	// Resolvers and programs connect to a low port to learn their own address, and send nothing.
	case port == namePort, s.protocol == jobs.UDP && port <= discardPort, isWeb && !isMetadata(to.Addr()), c.isOpened(r, to):
		return reply{}, true
	case isWeb:
		// Libraries try this wherever they find no login, so it leads to no question.
		c.report(vocab.Blocked{
			Act: act, Target: to.String(), Reason: "a cloud's metadata service hands out the machine's credentials",
			Hint: "the user can open it to one command: a [[grant]] with match and hosts",
		})
		return fail(unix.EACCES), false
	}
	return c.stopAt(r, act, to.String(), r.reason()), false
}

// isMetadata reports whether an address is that of a cloud's metadata service. Most are link-local.
// The others are those of AWS and Google Cloud for IPv6, of Alibaba Cloud, and Azure's host agent.
func isMetadata(host netip.Addr) bool {
	return host.IsLinkLocalUnicast() || slices.Contains([]string{"fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "168.63.129.16"}, host.String())
}

// reachLocal judges an address of this machine.
func (c *call) reachLocal(r reach, act string, s socket, to netip.AddrPort) (_ reply, allowed bool) {
	isProxy := s.protocol == jobs.TCP && to.Addr() == firstLoopback() && to.Port() != 0 &&
		(to.Port() == c.Held.Proxy || to.Port() == c.Held.ProjectProxy && !r.isHeld())
	if isProxy || to.Port() == namePort || c.isListed(r, to) {
		return reply{}, true
	}
	switch owner, err := c.servers.At(c.project(), s.protocol, to); {
	case owner == jobs.Project, owner == jobs.Nobody && s.protocol == jobs.UDP, c.isOpened(r, to):
		return reply{}, true
	case err != nil:
		return c.stopAt(r, act, hostOf(to).String(), err.Error()), false
	case owner == jobs.Nobody:
		// The kernel is not asked: a firewall rule may forward the port with no listener.
		return fail(unix.ECONNREFUSED), false
	}
	return c.stopAt(r, act, hostOf(to).String(), r.reason()), false
}

// nameServices are the sockets behind the C library's look-ups of hosts and users.
func nameServices() []string {
	return []string{
		"/run/nscd", "/var/run/nscd", "/run/nslcd", "/run/systemd/resolve/io.systemd.Resolve", "/run/systemd/userdb",
		"/run/avahi-daemon/socket", "/var/lib/sss/pipes/nss", "/run/samba/winbindd/pipe",
	}
}

// logServices are the sockets behind syslog.
func logServices() []string { return []string{"/dev/log", "/run/systemd/journal"} }

func (c *call) judgeUnix(f file) reply {
	r := c.reach()
	among := func(list []string) bool {
		return slices.ContainsFunc(list, func(service string) bool { return paths.Within(f.path, service) })
	}
	if r.Unlimited || among(nameServices()) || !r.isHeld() && among(logServices()) ||
		slices.ContainsFunc(r.Sockets, func(socket string) bool { return paths.Within(f.path, paths.Real(socket)) }) {
		return pass()
	}
	return c.judgeServer(r, f.path, func(server jobs.Socket) bool { return server.IsAt(f.path, &f.stat) }, func() bool { return c.isStale(f) })
}

// isStale reports whether nothing is behind a socket's file. The probe is of a
// type that hardly any server has, so the kernel refuses it and none notices.
func (c *call) isStale(f file) bool {
	probe, err := c.track(unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0))
	return err == nil && errors.Is(unix.Connect(probe, &unix.SockaddrUnix{Name: f.pinnedPath()}), unix.ECONNREFUSED)
}

func (c *call) judgeAbstract(name string) reply {
	r := c.reach()
	if r.Unlimited || c.Held.Scoped {
		return pass()
	}
	r.Rule = "" // no grant names an abstract socket
	return c.judgeServer(r, "@"+name[1:], func(server jobs.Socket) bool { return server.Name == name }, func() bool { return true })
}

// judgeServer judges a Unix socket. isAbsent is asked if no server is listed for it,
// since one may be in another network namespace.
func (c *call) judgeServer(r reach, name string, matches func(jobs.Socket) bool, isAbsent func() bool) reply {
	servers, err := jobs.Listeners(jobs.Unix)
	servers = slices.DeleteFunc(servers, func(server jobs.Socket) bool { return !matches(server) })
	switch {
	case err != nil:
		return c.stopAt(r, "connect to", name, err.Error())
	case len(servers) == 0 && isAbsent():
		return fail(unix.ECONNREFUSED)
	case len(servers) == 0, !jobs.LedgerOf(c.project()).HasAll(servers):
		return c.stopAt(r, "connect to", name, r.reason())
	}
	return pass()
}

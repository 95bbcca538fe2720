package trap

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/guardrun/guardrun/internal/policy/hostpattern"
)

func firstLoopback() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

// hostOf returns an address as the settings would name it.
func hostOf(to netip.AddrPort) hostpattern.Host {
	if to.Addr() == firstLoopback() || to.Addr() == netip.IPv6Loopback() {
		return hostpattern.Host{Name: "localhost", Port: to.Port()}
	}
	return hostpattern.Host{Addr: to.Addr(), Port: to.Port()}
}

// isListed reports whether held_hosts or one of the caller's grants has an address itself.
func (c *call) isListed(r reach, to netip.AddrPort) bool {
	matches := func(p hostpattern.Pattern) bool {
		return p.Match(hostOf(to)) || p.Match(hostpattern.Host{Addr: to.Addr(), Port: to.Port()})
	}
	return slices.ContainsFunc(c.Held.Open, matches) || slices.ContainsFunc(r.Hosts, func(text string) bool {
		pattern, err := hostpattern.Parse(text)
		return err == nil && matches(pattern)
	})
}

// isOpened is isListed with the names that lead to the address, and for the project's
// code with the user's proxies and registries.
func (c *call) isOpened(r reach, to netip.AddrPort) bool {
	if c.isListed(r, to) {
		return true
	}
	var hosts []hostpattern.Host
	if !r.isHeld() {
		hosts = slices.Clone(c.Held.Web())
	}
	for _, text := range r.Hosts {
		if host, err := hostpattern.ParseHost(text); err == nil {
			hosts = append(hosts, host)
		}
	}
	return slices.ContainsFunc(hosts, func(host hostpattern.Host) bool {
		return (host.Port == 0 || host.Port == to.Port()) &&
			(host.Addr == to.Addr() || host.Name != "" && (host.Name == hostOf(to).Name || c.names.leadsTo(host.Name, to.Addr())))
	})
}

// hostNames remembers the addresses that names in the settings have had.
type hostNames struct {
	mu    sync.Mutex
	known map[string][]netip.Addr
}

func (n *hostNames) leadsTo(name string, address netip.Addr) bool {
	const patience = 2 * time.Second
	n.mu.Lock()
	isKnown := slices.Contains(n.known[name], address)
	n.mu.Unlock()
	if isKnown {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	if !slices.ContainsFunc(found, func(a netip.Addr) bool { return a.Unmap() == address }) {
		return false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.known == nil {
		n.known = map[string][]netip.Addr{}
	}
	n.known[name] = append(n.known[name], address)
	return true
}

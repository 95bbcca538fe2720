package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
	"github.com/guardrun/guardrun/sandbox/policy"
)

const (
	connectTimeout = 30 * time.Second
	// chainedLookupTimeout is short because a network with a proxy of its own
	// often resolves no outside names.
	chainedLookupTimeout = 2 * time.Second
	// stagger is the head start that each address of a host has on the next.
	stagger = 250 * time.Millisecond
)

// refusal is the error for a host that the settings do not allow.
type refusal struct{ policy.Blocked }

func (r refusal) Error() string { return "refused: connect to " + r.Target + ": " + r.Reason }

func refuse(host hostpattern.Host, reason string, missing hostpattern.Host) refusal {
	return refusal{policy.Blocked{
		Act: "connect", Target: host.String(), Reason: reason,
		Hint: fmt.Sprintf("to allow it, add %q to allow_hosts under [sandbox]", missing),
		Want: vocab.Want{Kind: vocab.WantHost, Target: missing.String()},
	}}
}

func (s *Server) lists(host hostpattern.Host) bool {
	return slices.ContainsFunc(s.allow, func(p hostpattern.Pattern) bool { return p.Match(host) })
}

// open connects to an allowed host, or to via on its behalf. The name of an
// unlisted host is never looked up: the query itself could carry data out.
func (s *Server) open(ctx context.Context, host hostpattern.Host, via *upstream) (net.Conn, error) {
	if !s.lists(host) {
		return nil, refuse(host, "it is not in allow_hosts", host)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if via == nil {
		addrs, err := s.resolve(ctx, host)
		if err != nil {
			return nil, err
		}
		return s.dialFirst(ctx, addrs, host.Port)
	}
	brief, cancelLookup := context.WithTimeout(ctx, chainedLookupTimeout)
	defer cancelLookup()
	if _, err := s.resolve(brief, host); errors.As(err, new(refusal)) {
		return nil, err
	}
	conn, err := s.network.dial(ctx, "tcp", via.address)
	if err != nil {
		return nil, fmt.Errorf("your own proxy: %w", err)
	}
	return conn, nil
}

// resolve returns the addresses of a listed host that may be dialled: public
// ones, and those that are listed themselves.
func (s *Server) resolve(ctx context.Context, host hostpattern.Host) ([]netip.Addr, error) {
	if host.Name == "" {
		return []netip.Addr{host.Addr}, nil
	}
	found, err := s.network.lookup(ctx, "ip", host.Name)
	if err != nil {
		return nil, err
	}
	var usable []netip.Addr
	err = errors.New("it has no address")
	for _, addr := range slices.Backward(found) {
		at := hostpattern.Host{Addr: addr.Unmap(), Port: host.Port}
		if kind := kindOf(addr); kind == "" || s.lists(at) || addr.IsLoopback() && isLocalhost(host.Name) {
			usable = slices.Insert(usable, 0, at.Addr)
		} else {
			err = refuse(host, fmt.Sprintf("it resolves to the %s address %s, which is not in allow_hosts", kind, at.Addr), at)
		}
	}
	if len(usable) == 0 {
		return nil, err
	}
	return usable, nil
}

// dialFirst returns the first connection to succeed, so that an address which
// never answers does not hide one that does. ctx must end after the call.
func (s *Server) dialFirst(ctx context.Context, addrs []netip.Addr, port uint16) (net.Conn, error) {
	won, failed := make(chan net.Conn), make(chan error, len(addrs))
	var err error
	for next, failures := 0, 0; failures < len(addrs); {
		var headStart <-chan time.Time
		if next < len(addrs) {
			go s.attempt(ctx, netip.AddrPortFrom(addrs[next], port), won, failed)
			next, headStart = next+1, time.After(stagger)
		}
		select {
		case conn := <-won:
			return conn, nil
		case err = <-failed:
			failures++
		case <-headStart:
		}
	}
	return nil, err
}

func (s *Server) attempt(ctx context.Context, to netip.AddrPort, won chan<- net.Conn, failed chan<- error) {
	conn, err := s.network.dial(ctx, "tcp", to.String())
	if err != nil {
		failed <- err
		return
	}
	select {
	case won <- conn:
	case <-ctx.Done():
		_ = conn.Close()
		failed <- ctx.Err()
	}
}

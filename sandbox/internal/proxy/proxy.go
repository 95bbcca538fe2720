// Package proxy is the HTTP proxy through which a command without a network of
// its own reaches the hosts in allow_hosts.
//
// A connection carries one request or one tunnel, so what is checked at its
// start holds for all of it. The package does without net/http, which every
// launch of guardrun would pay for.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/guardrun/guardrun/internal/policy/hostpattern"
	"github.com/guardrun/guardrun/sandbox/policy"
)

const (
	// maxClients keeps a command from using up the descriptors of the process
	// that holds the proxy. Further clients wait.
	maxClients  = 512
	acceptPause = 50 * time.Millisecond
)

// Server is a running proxy.
type Server struct {
	allow    []hostpattern.Pattern
	chain    chain
	network  network
	listener net.Listener
	stop     context.CancelFunc
	running  sync.WaitGroup

	reporting sync.Mutex
	blocked   func(policy.Blocked)
}

// network is the proxy's way out.
type network struct {
	lookup func(ctx context.Context, network, name string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// Start serves on a free loopback port. allow holds host patterns, and env the
// user's own proxy variables. blocked hears of each refusal before the client
// does, one call at a time.
func Start(allow, env []string, blocked func(policy.Blocked)) (*Server, error) {
	return start(allow, env, blocked, network{net.DefaultResolver.LookupNetIP, new(net.Dialer).DialContext})
}

func start(allow, env []string, blocked func(policy.Blocked), out network) (*Server, error) {
	s := &Server{network: out, blocked: blocked}
	for _, text := range allow {
		pattern, err := hostpattern.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("allow_hosts: %w", err)
		}
		s.allow = append(s.allow, pattern)
	}
	var err error
	if s.chain, err = readChain(env); err != nil {
		return nil, err
	}
	if s.listener, err = net.Listen("tcp4", "127.0.0.1:0"); err != nil {
		return nil, fmt.Errorf("cannot start the proxy for allow_hosts: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.running.Go(func() { s.accept(ctx) })
	return s, nil
}

// Port returns the loopback port on which the proxy serves.
func (s *Server) Port() uint16 { return netip.MustParseAddrPort(s.listener.Addr().String()).Port() }

// Close ends the proxy and all its connections.
func (s *Server) Close() {
	s.stop()
	_ = s.listener.Close()
	s.running.Wait()
}

func (s *Server) accept(ctx context.Context) {
	slots := make(chan struct{}, maxClients)
	for {
		client, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(acceptPause)
			continue
		}
		slots <- struct{}{}
		s.running.Go(func() {
			s.serve(ctx, client)
			<-slots
		})
	}
}

func (s *Server) report(refused policy.Blocked) {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	if s.blocked != nil {
		s.blocked(refused)
	}
}

package confine

import (
	"errors"
	"fmt"
	"sync"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
	"github.com/guardrun/guardrun/internal/policy/registry"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/sandbox/linux/internal/filter"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// HoldObstacle returns what keeps a command from being held at a level, if anything.
func HoldObstacle(level vocab.Level) error {
	if outer, nested := enclosing(); nested {
		if outer&markHeld == 0 {
			return errors.New("the enclosing sandbox is not held")
		}
		return nil
	}
	if level == vocab.LevelLandlock {
		return errors.New("the level is landlock")
	}
	if !jobs.CanMark() {
		return errors.New("the hard limit on file locks (ulimit -Hx), in which jobs are marked, is not unlimited")
	}
	if !trap.CanLabel() {
		return errors.New("the hard limit on resident memory (ulimit -Hm), in which each process has its kind, is not unlimited")
	}
	return supervisorObstacle()
}

// chooseHeldLevel is chooseLevel for a held command.
func (c *Plan) chooseHeldLevel() error {
	if obstacle := HoldObstacle(c.Level); obstacle != nil {
		return fmt.Errorf("cannot hold the command: %w", obstacle)
	}
	c.level = vocab.LevelSupervised
	return nil
}

// outward returns what Landlock leaves to the supervisor of the network, and what
// it limits to the command's own processes. Signals are limited only where the
// supervisor sends the others: an agent must be able to kill the server that its last command started.
func (c *Plan) outward() (network, scoped uint64) {
	scoped = ll.ScopeAbstractUnixSocket
	if c.Held {
		scoped |= ll.ScopeSignal
	}
	if !c.bindsSockets {
		return 0, scoped
	}
	network = ll.AccessNetBindTCP | udpRights
	if c.Held {
		network |= ll.AccessNetConnectTCP
	}
	return network, scoped
}

// outwardTraps returns the prefixes for the supervised filter.
func (c *Plan) outwardTraps() filter.Program {
	switch {
	case c.Held && c.bindsSockets && c.Network == vocab.NetworkOpen:
		// Only the supervisor can bind or connect a TCP socket, and it confines the socket then.
		return filter.Held + filter.Datagrams + filter.OtherSockets
	case c.Held:
		return filter.Held + filter.Datagrams + filter.Sockets
	case c.Network == vocab.NetworkOpen:
		return ""
	case c.Network == vocab.NetworkLocal:
		return filter.Datagrams + filter.Sockets
	}
	return filter.Sockets
}

// grantArea lets the supervisor keep records, such as of its command's servers. Without
// those, later commands only get less.
func (r ruleset) grantArea(area state.Area) error {
	const flags = unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC
	fd, err := unix.Open(area.Path(), flags, 0)
	if err != nil && area.Create() == nil {
		fd, err = unix.Open(area.Path(), flags, 0)
	}
	if err != nil {
		return nil
	}
	defer func() { _ = unix.Close(fd) }()
	return r.grantFD(fd, ll.AccessFSWriteFile|ll.AccessFSMakeReg|ll.AccessFSRemoveFile)
}

// heldTerms returns how the supervisor is to hold a command.
func heldTerms(p policy.Policy, env []string, scoped bool) (held trap.Held, err error) {
	if !p.Held {
		return held, nil
	}
	held = trap.Held{On: true, Scoped: scoped, Web: sync.OnceValue(func() []hostpattern.Host { return registry.Hosts(env) })}
	for _, text := range p.HeldHosts {
		pattern, bad := hostpattern.Parse(text)
		held.Open, err = append(held.Open, pattern), errors.Join(err, bad)
	}
	return held, err
}

// connectOut gives the server its terms, and returns the command's variables with the
// addresses of its proxies. New code has one of its own, even if it may reach no host,
// because only a proxy learns the name that a program asks for.
func (s *supervisor) connectOut(work job) (env []string, err error) {
	p, held := work.Policy, &s.server.Held
	if *held, err = heldTerms(p, work.Command.Env, work.ScopesSignals); err != nil {
		return nil, err
	}
	env = work.Command.Env
	listsHosts := p.Network == vocab.NetworkLocal && len(p.AllowHosts) > 0
	if listsHosts {
		unheld := p
		unheld.Held = false
		if env, held.ProjectProxy, err = s.services.Proxy(unheld, env, s.report.add); err != nil {
			return nil, err
		}
	}
	if !p.Held || p.Launches.Unseen != vocab.KindNew || !listsHosts && p.Network != vocab.NetworkOpen {
		return env, nil
	}
	heldEnv, port, err := s.services.Proxy(p, work.Command.Env, s.report.add)
	held.Proxy = port
	return held.Announce(env, heldEnv), err
}

package linux

import (
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
	"github.com/guardrun/guardrun/sandbox/internal/proxy"
	"github.com/guardrun/guardrun/sandbox/policy"
)

func startProxy(p policy.Policy, env []string, blocked func(policy.Blocked)) ([]string, uint16, error) {
	hosts, own := p.AllowHosts, env
	if p.Held {
		hosts = slices.DeleteFunc(slices.Clone(p.HeldHosts), func(host string) bool { return !reachesUnheld(p, host) })
		blocked = asHeld(p, blocked)
	}
	if len(hosts) == 0 {
		own = nil // nothing goes to the user's own proxy, of whatever kind it is
	}
	server, err := proxy.Start(hosts, own, blocked)
	if err != nil {
		return nil, 0, err
	}
	return server.Env(env), server.Port(), nil
}

// reachesUnheld reports whether the settings let a command that is not held reach
// a host, or all that a pattern covers.
func reachesUnheld(p policy.Policy, text string) bool {
	host, notOne := hostpattern.ParseHost(text)
	return p.Network == config.NetworkOpen || slices.ContainsFunc(p.AllowHosts, func(listed string) bool {
		pattern, err := hostpattern.Parse(listed)
		return listed == text || err == nil && notOne == nil && pattern.Match(host)
	})
}

// asHeld rewords the refusals that only holding the command has caused.
func asHeld(p policy.Policy, blocked func(policy.Blocked)) func(policy.Blocked) {
	return func(b policy.Blocked) {
		if reachesUnheld(p, b.Want.Target) {
			b.Act, b.Reason, b.Hint, b.Want.Kind = "connect to", vocab.HeldOffline, "", vocab.WantHeldHost
		}
		blocked(b)
	}
}

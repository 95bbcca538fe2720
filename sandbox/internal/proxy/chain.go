package proxy

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
)

// chain is the user's own proxy settings.
type chain struct {
	plain, tunnel *upstream // nil for none
	direct        []string  // the entries of no_proxy
}

// upstream is a proxy of the user's.
type upstream struct {
	address     string
	credentials []field
}

func readChain(env []string) (c chain, err error) {
	if c.plain, err = parseUpstream(firstSet(env, "http_proxy", "all_proxy")); err != nil {
		return chain{}, err
	}
	if c.tunnel, err = parseUpstream(firstSet(env, "https_proxy", "all_proxy")); err != nil {
		return chain{}, err
	}
	_, direct := firstSet(env, "no_proxy")
	c.direct = strings.Fields(strings.ReplaceAll(direct, ",", " "))
	return c, nil
}

// parseUpstream keeps the value out of its error, as it may hold a password.
func parseUpstream(variable, value string) (*upstream, error) {
	if value == "" {
		return nil, nil
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	address, err := url.Parse(value)
	if err != nil || address.Scheme != "http" || address.Hostname() == "" {
		return nil, hint.Wrap(
			fmt.Errorf("allow_hosts can pass requests on only to an http:// proxy, and %s does not name one", variable),
			"set "+variable+" to http://HOST:PORT, or unset it")
	}
	via := &upstream{address: net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "80"))}
	if address.User != nil {
		password, _ := address.User.Password()
		secret := base64.StdEncoding.EncodeToString([]byte(address.User.Username() + ":" + password))
		via.credentials = []field{{"Proxy-Authorization", "Basic " + secret}}
	}
	return via, nil
}

// pick returns the proxy that a request goes through, or nil.
func (c chain) pick(r request) *upstream {
	switch {
	case r.host.Addr.IsLoopback() || isLocalhost(r.host.Name):
		return nil
	case slices.ContainsFunc(c.direct, func(entry string) bool { return exempts(entry, r.host) }):
		return nil
	case r.tunnels():
		return c.tunnel
	default:
		return c.plain
	}
}

// exempts reports whether an entry of no_proxy covers host. As in curl, a name
// stands for itself and all names below it.
func exempts(entry string, host hostpattern.Host) bool {
	if prefix, err := netip.ParsePrefix(entry); err == nil {
		return prefix.Contains(host.Addr)
	}
	name := strings.TrimLeft(entry, "*.")
	return entry == "*" || slices.ContainsFunc([]string{name, "*." + name}, func(text string) bool {
		pattern, err := hostpattern.Parse(text)
		return err == nil && pattern.Match(host)
	})
}

// Package hostpattern reads the entries of allow_hosts and matches hosts
// against them.
package hostpattern

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// Host is a name or an address, with a port. Equal hosts have equal values,
// however they were spelled.
type Host struct {
	Name string     // in lower case, without a final dot; "" for an address
	Addr netip.Addr // never IPv4 in IPv6 form
	Port uint16     // 0 if none was given
}

// Pattern is a host, or all names below one. Without a port it covers every
// port.
type Pattern struct {
	host  Host
	below bool
}

// Parse reads "example.com", "*.example.com", "192.0.2.1" or "[2001:db8::1]",
// each with an optional ":port".
func Parse(text string) (Pattern, error) {
	rest, below := strings.CutPrefix(strings.TrimSpace(text), "*.")
	host, err := ParseHost(rest)
	switch {
	case strings.Contains(rest, "/"):
		err = errors.New("it takes no scheme, path or address range")
	case strings.Contains(rest, "*"), below && err == nil && host.Name == "":
		err = errors.New("* stands only for the start of a name")
	}
	if err != nil {
		return Pattern{}, fmt.Errorf("%q is not a host like example.com or *.example.com:443: %w", text, err)
	}
	return Pattern{host, below}, nil
}

// Match reports whether the pattern covers host. A name never covers an
// address, and "*.example.com" does not cover example.com itself.
func (p Pattern) Match(host Host) bool {
	if p.host.Port != 0 && p.host.Port != host.Port {
		return false
	}
	if p.below {
		return strings.HasSuffix(host.Name, "."+p.host.Name)
	}
	return p.host.Name == host.Name && p.host.Addr == host.Addr
}

// ParseHost reads a name or an address with an optional ":port".
func ParseHost(text string) (Host, error) {
	var host Host
	if i := strings.LastIndexByte(text, ':'); i >= 0 && (strings.Count(text, ":") == 1 || text[i-1] == ']') {
		port, err := strconv.ParseUint(text[i+1:], 10, 16)
		if err != nil || port == 0 {
			return Host{}, errors.New("the port must be a number from 1 to 65535")
		}
		text, host.Port = text[:i], uint16(port)
	}
	bare := text
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		bare = text[1 : len(text)-1]
	}
	if addr, err := netip.ParseAddr(bare); err == nil && addr.Zone() == "" {
		host.Addr = addr.Unmap()
		return host, nil
	}
	text = strings.TrimSuffix(text, ".")
	if err := checkName(text); err != nil {
		return Host{}, err
	}
	host.Name = strings.ToLower(text)
	return host, nil
}

// String returns the host in the form that ParseHost and net.Dial read.
func (h Host) String() string {
	text := h.Name
	switch {
	case h.Addr.Is4():
		text = h.Addr.String()
	case h.Addr.Is6():
		text = "[" + h.Addr.String() + "]"
	}
	if h.Port == 0 {
		return text
	}
	return text + ":" + strconv.Itoa(int(h.Port))
}

const (
	maxName  = 253
	maxLabel = 63
)

func checkName(name string) error {
	if strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.", r)
	}) {
		return errors.New("a name holds only ASCII letters, digits, dashes, underscores and dots")
	}
	var last string
	for last = range strings.SplitSeq(name, ".") {
		if last == "" || len(last) > maxLabel || len(name) > maxName {
			return errors.New("the name, or a part of it, is empty or too long")
		}
	}
	// Some resolvers read 127.1 and 0x7f000001 as addresses.
	if strings.Trim(last, "0123456789") == "" || strings.HasPrefix(strings.ToLower(last), "0x") {
		return errors.New("an IPv4 address is four decimal numbers")
	}
	return nil
}

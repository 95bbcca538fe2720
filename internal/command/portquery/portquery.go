// Package portquery reads the arguments with which lsof and fuser are asked who has a port.
package portquery

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Query asks for the processes that have certain sockets.
type Query struct {
	Selectors []Selector
	PidsOnly  bool   // it prints no table
	Silent    bool   // it prints nothing
	Signal    string // a name or a number, if it signals them
}

// A Selector picks sockets by their local port.
type Selector struct {
	Protocol    string // "tcp", "udp", or "" for both
	Family      string // "4", "6", or "" for both
	First, Last uint16
}

// Picks reports whether a socket is among those asked for.
func (s Selector) Picks(protocol, family string, port uint16) bool {
	return s.First <= port && port <= s.Last && (s.Protocol == "" || s.Protocol == protocol) && (s.Family == "" || s.Family == family)
}

// Tool returns "lsof" or "fuser" if a path names that program, and else "".
func Tool(path string) string {
	if name := filepath.Base(path); name == "lsof" || name == "fuser" {
		return name
	}
	return ""
}

// Parse reports false unless it knows each argument, and they ask only about ports.
func Parse(argv []string) (q Query, ok bool) {
	switch Tool(argv[0]) {
	case "lsof":
		ok = q.readLsof(argv[1:])
	case "fuser":
		ok = q.readFuser(argv[1:])
	}
	return q, ok && len(q.Selectors) > 0
}

func (q *Query) readLsof(args []string) bool {
	for len(args) > 0 {
		letters, isOption := strings.CutPrefix(args[0], "-")
		args = args[1:]
		rest := strings.TrimLeft(letters, "tnPwal")
		q.PidsOnly = q.PidsOnly || strings.Contains(letters[:len(letters)-len(rest)], "t")
		if !isOption {
			return false
		} else if rest == "" {
			continue
		}
		value := strings.ToLower(rest[1:])
		if value == "" && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
			value, args = strings.ToLower(args[0]), args[1:]
		}
		if known := rest[0] == 'i' && q.readAddress(value) || rest[0] == 's' && value == "tcp:listen"; !known {
			return false
		}
	}
	return true
}

// readAddress reads lsof's [46][protocol][:ports].
func (q *Query) readAddress(text string) bool {
	kind, ports, hasPorts := strings.Cut(text, ":")
	protocol := strings.TrimLeft(kind, "46")
	family := kind[:len(kind)-len(protocol)]
	if !hasPorts {
		ports = "0-65535"
	}
	for span := range strings.SplitSeq(ports, ",") {
		first, last, isRange := strings.Cut(span, "-")
		if !isRange {
			last = first
		}
		if !q.add(protocol, family, first, last) {
			return false
		}
	}
	return true
}

func (q *Query) add(protocol, family, first, last string) bool {
	from, badFirst := strconv.ParseUint(first, 10, 16)
	to, badLast := strconv.ParseUint(last, 10, 16)
	q.Selectors = append(q.Selectors, Selector{protocol, family, uint16(from), uint16(to)})
	return badFirst == nil && badLast == nil && len(family) < 2 && slices.Contains([]string{"", "tcp", "udp"}, protocol)
}

func (q *Query) readFuser(args []string) bool {
	var names []string
	space, signal, kills := "file", "KILL", false
	for ; len(args) > 0; args = args[1:] {
		option, isOption := strings.CutPrefix(args[0], "-")
		letters, takesSpace := strings.CutSuffix(option, "n")
		switch name := strings.TrimPrefix(option, "SIG"); {
		case !isOption:
			names = append(names, option)
		case slices.Contains([]string{"1", "2", "3", "9", "15", "HUP", "INT", "QUIT", "KILL", "TERM", "USR1", "USR2"}, name):
			signal = name
		case option == "-kill":
			kills = true
		case strings.Trim(letters, "ksv") != "" || takesSpace && len(args) == 1:
			return false
		default:
			kills, q.Silent = kills || strings.Contains(letters, "k"), q.Silent || strings.Contains(letters, "s")
			if takesSpace {
				space, args = args[1], args[1:]
			}
		}
	}
	if q.PidsOnly = true; kills {
		q.Signal = signal
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		port, protocol, isNamed := strings.Cut(name, "/")
		if !isNamed {
			protocol = space
		}
		return protocol == "" || !q.add(protocol, "", port, port)
	})
}

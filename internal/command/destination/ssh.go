package destination

import (
	"cmp"
	"maps"
	"net"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// routingKeys are those of ssh's settings that decide where a connection goes, or what
// else it does.
const routingKeys = `hostname user port proxyjump proxycommand canonicalizehostname canonicaldomains controlpath
	remotecommand localcommand localforward remoteforward dynamicforward forwardagent tunnel`

const maxJumps = 8

// A connection collects ssh's settings for one host. The first value of a key counts.
type connection struct {
	*resolver
	host     string // as it was typed
	settings map[string]string
}

// login describes where ssh connects. ssh goes by the home in the passwd entry and some of
// its wrappers by $HOME, so where those disagree the text names both.
func (r *resolver) login(l program.Login) string {
	var routes []string
	for _, dir := range home.All() {
		routes = append(routes, r.route(l, dir, 0))
	}
	r.unsure = r.unsure || len(routes) == 0
	return strings.Join(slices.Compact(routes), " or ")
}

func (r *resolver) route(l program.Login, homeDir string, jumps int) string {
	if r.unsure = r.unsure || jumps > maxJumps; r.unsure {
		return ""
	}
	c := connection{resolver: r, settings: map[string]string{}}
	for _, setting := range l.Before {
		c.set(splitSetting(setting))
	}
	c.setTarget(l.Target)
	for _, setting := range l.After {
		c.set(splitSetting(setting))
	}
	switch l.Config {
	case "none":
	case "":
		c.load(homeDir+"/.ssh/config", homeDir, homeDir+"/.ssh")
		c.load("/etc/ssh/ssh_config", homeDir, "/etc/ssh")
	default:
		c.load(r.path(l.Config), homeDir, homeDir+"/.ssh")
	}
	text := cmp.Or(c.settings["user"], home.User()) + "@" + net.JoinHostPort(c.hostname(), cmp.Or(c.settings["port"], "22"))
	for _, key := range slices.Sorted(maps.Keys(c.settings)) {
		switch value := c.settings[key]; {
		case shell.Listed("hostname user port", key), value == "none", value == "no":
		case key == "proxyjump":
			for jump := range strings.SplitSeq(value, ",") {
				text += " through " + r.route(program.Login{Target: "ssh://" + strings.TrimPrefix(jump, "ssh://"), Config: l.Config}, homeDir, jumps+1)
			}
		default:
			text += " with " + key + "=" + strings.ReplaceAll(value, "%n", c.host)
		}
	}
	return text
}

// setTarget reads [USER@]HOST or ssh://[USER@]HOST[:PORT].
func (c *connection) setTarget(target string) {
	target, isURL := strings.CutPrefix(target, "ssh://")
	if at := strings.LastIndex(target, "@"); at >= 0 {
		c.set("user", target[:at])
		target = target[at+1:]
	}
	if host, port, err := net.SplitHostPort(target); isURL && err == nil {
		c.set("port", port)
		target = host
	}
	c.host = strings.Trim(target, "[]")
}

func (c *connection) hostname() string {
	return strings.ToLower(strings.ReplaceAll(cmp.Or(c.settings["hostname"], "%h"), "%h", c.host))
}

func (c *connection) set(key, value string) {
	switch earlier, isSet := c.settings[key]; {
	case !shell.Listed(routingKeys, key):
	case !isSet:
		c.settings[key] = value
	case strings.HasSuffix(key, "forward"): // these add up
		c.settings[key] = earlier + ", " + value
	}
}

func splitSetting(line string) (key, value string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line+" ", " \t=")
	key, value = strings.ToLower(line[:end]), strings.TrimLeft(line[end:], " \t=")
	if strings.HasSuffix(key, "command") {
		return key, value
	}
	value, _, _ = strings.Cut(value, " #")
	return key, strings.TrimSpace(strings.ReplaceAll(value, `"`, ""))
}

// load reads a file of settings. A relative Include lies in base.
func (c *connection) load(file, homeDir, base string) {
	applies, known := true, true
	for line := range strings.Lines(c.read(file)) {
		switch key, value := splitSetting(line); {
		case key == "host":
			applies, known = matchesHost(strings.Fields(value), c.host), true
		case key == "match":
			applies, known = c.matches(strings.Fields(value))
		case !applies:
		case key == "include":
			before := maps.Clone(c.settings)
			c.include(value, homeDir, base)
			c.unsure = c.unsure || !known && !maps.Equal(before, c.settings)
		default:
			c.unsure = c.unsure || !known && shell.Listed(routingKeys, key)
			c.set(key, value)
		}
	}
}

func (c *connection) include(patterns, homeDir, base string) {
	for pattern := range strings.FieldsSeq(patterns) {
		if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
			pattern = homeDir + "/" + rest
		}
		files, err := filepath.Glob(shell.Abs(base, pattern))
		c.unsure = c.unsure || err != nil || strings.ContainsAny(pattern, "%$")
		for _, file := range files {
			c.load(file, homeDir, base)
		}
	}
}

// matches evaluates a Match line. One that takes more than the host's name, as exec does,
// may apply and is not known.
func (c *connection) matches(criteria []string) (applies, known bool) {
	for ; len(criteria) > 1 && shell.Listed("host originalhost", strings.ToLower(criteria[0])); criteria = criteria[2:] {
		name := c.host
		if strings.EqualFold(criteria[0], "host") {
			name = c.hostname()
		}
		if !matchesHost(strings.Split(criteria[1], ","), name) {
			return false, true
		}
	}
	return true, len(criteria) == 0 || len(criteria) == 1 && strings.EqualFold(criteria[0], "all")
}

func matchesHost(patterns []string, host string) (matches bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if fits, _ := path.Match(strings.NewReplacer("[", `\[`, `\`, `\\`).Replace(pattern), host); fits && negated {
			return false
		} else if fits {
			matches = true
		}
	}
	return matches
}

//go:build unix

package darwin

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// A model decides acts as Seatbelt is reported to, from the arguments that
// sandbox-exec gets. It fails the test on any filter that it does not know.
type model struct {
	t       *testing.T
	rules   []form
	params  map[string]string
	regexps map[string]*regexp.Regexp
}

// A form is a word, or a list of forms.
type form struct {
	word string
	list []form
}

// An act is an operation on a path, a name, or "tcp HOST" or "udp HOST".
type act struct {
	operation, target, process string
	folder                     bool
}

func newModel(t *testing.T, args []string) model {
	t.Helper()
	m := model{t: t, params: map[string]string{}, regexps: map[string]*regexp.Regexp{}}
	for pair := range slices.Chunk(args[2:], 2) {
		name, value, _ := strings.Cut(pair[1], "=")
		m.params[name] = value
	}
	open := []form{{}}
	for _, token := range regexp.MustCompile(`[()]|"[^"]*"|[^\s()]+`).FindAllString(args[1], -1) {
		next := form{word: strings.Trim(token, `"`)}
		switch token {
		case "(":
			open = append(open, form{})
			continue
		case ")":
			next, open = open[len(open)-1], open[:len(open)-1]
		}
		open[len(open)-1].list = append(open[len(open)-1].list, next)
	}
	if len(open) != 1 {
		t.Fatalf("unbalanced profile:\n%s", args[1])
	}
	m.rules = open[0].list
	return m
}

// allows asks the rules for the operation itself, then those for its family,
// then the default. Among each, the last filter to match wins, and a rule
// without filters only answers if none does.
func (m model) allows(a act) bool {
	names := []string{a.operation}
	for name := a.operation; strings.Contains(name, "-"); {
		name = name[:strings.LastIndex(name, "-")]
		names = append(names, name+"*")
	}
	for _, name := range append(names, "default") {
		for _, filtered := range []bool{true, false} {
			for _, rule := range slices.Backward(m.rules) {
				if !slices.ContainsFunc(rule.list, func(f form) bool { return f.word == name }) {
					continue
				}
				filters := slices.DeleteFunc(slices.Clone(rule.list), func(f form) bool { return f.list == nil })
				if filtered == (len(filters) > 0) && (!filtered || m.some(filters, a)) {
					return rule.list[0].word == "allow"
				}
			}
		}
	}
	m.t.Fatal("the profile has no default")
	return false
}

func (m model) some(filters []form, a act) bool {
	return slices.ContainsFunc(filters, func(f form) bool { return m.matches(f, a) })
}

func (m model) matches(filter form, a act) bool {
	args := filter.list[1:]
	switch kind := filter.list[0].word; kind {
	case "require-all":
		return !slices.ContainsFunc(args, func(f form) bool { return !m.matches(f, a) })
	case "require-not":
		return !m.matches(args[0], a)
	case "literal", "global-name", "target", "fcntl-command", "ioctl-command":
		return slices.ContainsFunc(args, func(f form) bool { return m.value(f) == a.target })
	case "subpath":
		return paths.Within(a.target, m.value(args[0]))
	case "sysctl-name-prefix":
		return strings.HasPrefix(a.target, m.value(args[0]))
	case "regex":
		return m.regexp(m.value(args[0])).MatchString(a.target)
	case "vnode-type":
		return a.folder == (args[0].word == "DIRECTORY")
	case "process-path":
		return m.value(args[0]) == a.process
	case "local", "remote":
		if args[0].word == "unix-socket" {
			return strings.HasPrefix(a.target, "/") && (len(args) == 1 || m.some(args[1:], a))
		}
		return args[0].word+" "+args[1].word == a.target+":*"
	default:
		m.t.Fatalf("unknown filter %s", kind)
		return false
	}
}

func (m model) regexp(pattern string) *regexp.Regexp {
	if m.regexps[pattern] == nil {
		m.regexps[pattern] = regexp.MustCompilePOSIX(pattern)
	}
	return m.regexps[pattern]
}

func (m model) value(f form) string {
	if f.list == nil {
		return f.word
	}
	value := m.params[f.list[1].word]
	if f.list[0].word != "param" || value == "" {
		m.t.Fatalf("%v has no value", f)
	}
	return value
}

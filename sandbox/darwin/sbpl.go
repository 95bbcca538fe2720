//go:build unix

package darwin

import (
	"slices"
	"strconv"
	"strings"
)

// profile is a Seatbelt profile under construction. Its text holds only
// constants: whatever comes from outside is a parameter.
//
// Of the rules for one operation the last that matches decides, but a rule for
// file-write-unlink comes before any for file-write*, wherever it stands. So
// the rules for single file operations only ever deny.
type profile struct {
	text   strings.Builder
	params []string
}

// A filter is a condition in the profile's language.
type filter string

// arguments returns what hands the profile to sandbox-exec.
func (p *profile) arguments() []string {
	args := []string{"-p", p.text.String()}
	for i, value := range p.params {
		args = append(args, "-D", paramName(i)+"="+value)
	}
	return args
}

func paramName(i int) string { return "P" + strconv.Itoa(i) }

func (p *profile) param(kind, value string) filter {
	i := slices.Index(p.params, value)
	if i < 0 {
		i, p.params = len(p.params), append(p.params, value)
	}
	return filter("(" + kind + ` (param "` + paramName(i) + `"))`)
}

// each returns a filter of one kind for every value.
func (p *profile) each(kind string, values ...string) []filter {
	var filters []filter
	for _, value := range values {
		if f := p.param(kind, value); !slices.Contains(filters, f) {
			filters = append(filters, f)
		}
	}
	return filters
}

// trees matches the paths and all below them.
func (p *profile) trees(paths ...string) []filter {
	return append(p.each("literal", paths...), p.each("subpath", paths...)...)
}

// sockets matches connections to the Unix sockets at or below the paths.
func (p *profile) sockets(paths []string) []filter {
	filters := p.each("subpath", paths...)
	for i := range filters {
		filters[i] = group("remote unix-socket", filters[i:i+1])
	}
	return filters
}

// add writes rules that need no parameter.
func (p *profile) add(rules ...string) {
	for _, rule := range rules {
		p.text.WriteString(rule + "\n")
	}
}

// rule applies an action, such as "deny file-write*", where any of the filters
// matches. Without filters it writes nothing: a bare rule would match all.
func (p *profile) rule(action string, filters ...filter) {
	if len(filters) > 0 {
		p.add(string(group(action, filters)))
	}
}

func group(head string, filters []filter) filter {
	text := filter("(" + head)
	for _, f := range filters {
		text += " " + f
	}
	return text + ")"
}

// except narrows each of the filters to where none of the exceptions matches.
func except(filters, exceptions []filter) []filter {
	if len(exceptions) == 0 {
		return filters
	}
	var narrowed []filter
	for _, f := range filters {
		all := []filter{f}
		for _, exception := range exceptions {
			all = append(all, group("require-not", []filter{exception}))
		}
		narrowed = append(narrowed, group("require-all", all))
	}
	return narrowed
}

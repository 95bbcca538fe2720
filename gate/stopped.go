package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
)

// askAgain makes a line ask that reversible mode stopped when it last ran,
// unless the settings have since opened all that it tried.
func (j *judge) askAgain(v *Verdict) {
	var tried []string
	var loss string
	for _, stop := range j.ctx.Stops {
		if j.stopsAgain(v, stop) && !slices.Contains(tried, stop.Tried) {
			tried, v.Needs, loss = append(tried, stop.Tried), j.withSockets(v.Needs, stop), cmp.Or(loss, stop.Loss)
		}
	}
	if len(tried) == 0 {
		return
	}
	const named = 3
	list := strings.Join(tried[:min(len(tried), named)], ", ")
	if len(tried) > named {
		list += fmt.Sprintf(" and %d more", len(tried)-named)
	}
	why := "which undo cannot take back"
	if loss != "" {
		why = "and " + loss
	}
	v.Behavior, v.Source, v.Limited, v.Held, v.MustKeep = ask, SourceMode, false, false, false
	v.Reason, v.Hint = "when it last ran, it tried to "+list+", "+why+"; a yes lets it through", ""
	if len(v.Needs) > 0 {
		v.Reason += "; " + v.Access()
	}
}

// stopsAgain reports whether the line would still be stopped as it was.
func (j *judge) stopsAgain(v *Verdict, stop vocab.Stop) bool {
	if stop.Loss != "" {
		return v.MustKeep
	}
	return (stop.Covered || !v.Covered) && v.Reach == ReachRoots && !j.opens(stop.Host)
}

// withSockets adds the socket that a stopped container client needs. Without
// it, the yes would only lead to the next block.
func (j *judge) withSockets(needs []Need, stop vocab.Stop) []Need {
	ctx := j.ctx
	ctx.Stops, ctx.inScript = nil, true
	for _, need := range j.program(ctx, stop.Argv).Needs {
		if len(need.Grant.Sockets) > 0 && !slices.ContainsFunc(needs, func(known Need) bool { return known.What == need.What }) {
			needs = append(needs, need)
		}
	}
	return needs
}

// opens reports whether the settings open a host or a socket to a command of the line.
func (j *judge) opens(service string) bool {
	hosts := j.policy.Settings.HeldHosts
	for _, l := range j.launches {
		if slices.ContainsFunc(l.Sockets, func(socket string) bool { return paths.Within(service, paths.Real(socket)) }) {
			return true
		}
		hosts = slices.Concat(hosts, l.Hosts)
	}
	host, err := hostpattern.ParseHost(service)
	return err == nil && slices.ContainsFunc(hosts, func(listed string) bool {
		pattern, err := hostpattern.Parse(listed)
		return err == nil && pattern.Match(host)
	})
}

package gitplan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A commit is one that the work made, as a reflog tells of it.
type commit struct {
	id, subject string
	key         int // of its delta
}

// commits returns those that the delta made on a ref, the earliest first.
func (d *delta) commits(name string) (list []commit) {
	for _, e := range d.added(name) {
		action, subject, _ := strings.Cut(e.Message, ": ")
		if verb, _, _ := strings.Cut(action, " "); slices.Contains([]string{"commit", "revert", "cherry-pick", "am"}, verb) && subject != "fast-forward" {
			list = append(list, commit{e.New, subject, d.key})
		}
	}
	return list
}

// noteTakenBack remembers the delta's commits on the refs that go back. The log of a
// renamed branch seems to have gained all its commits, so a HEAD's log must have them too.
func (p *planner) noteTakenBack(d *delta, stays map[string]string) {
	made := map[commit]bool{}
	for _, checkout := range p.checkouts() {
		for _, c := range d.commits(checkout + "HEAD") {
			made[c] = true
		}
	}
	var list []commit
	for _, name := range slices.Sorted(maps.Keys(d.refs)) {
		for _, c := range d.commits(name) {
			if made[c] && stays[name] == "" && d.refs[name].after.Target() == "" {
				list, made[c] = append(list, c), false
			}
		}
	}
	p.takenBack = append(list, p.takenBack...)
}

// leaveMerged names the commits that were taken off their own refs, and that remain
// in a checkout which has moved on, as after a person's merge.
func (p *planner) leaveMerged() {
	for _, checkout := range p.checkouts() {
		if !p.movedOn[checkout] || len(p.takenBack) == 0 {
			continue
		}
		name := cmp.Or(p.refs.refs[checkout+"HEAD"].Target(), checkout+"HEAD")
		history := p.objects.ancestry(p.refs.refs[name].Value)
		var remain []commit
		for _, c := range p.takenBack {
			if history[c.id] {
				remain, history[c.id], p.Remains = append(remain, c), false, append(p.Remains, c.key)
			}
		}
		if len(remain) > 0 {
			p.leave(refWords(name), builtOn+"; "+remainWords(remain))
		}
	}
}

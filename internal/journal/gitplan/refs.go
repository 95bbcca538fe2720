package gitplan

import (
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitrefs"
)

const stash = "refs/stash"

// Why a ref stays.
const (
	movedOn    = "it has moved on"
	checkedOut = "it is checked out, and its work tree has moved on"
	pruned     = "its commit has been pruned since"
	nameTaken  = "the name of a newer ref is in its way"
	builtOn    = "someone else has built on the work"
	stagedIn   = "someone else has staged changes there"
)

// quiet reports whether a ref is git's housekeeping and not a person's work.
func quiet(name string) bool {
	_, inside := split(name)
	return inside != "HEAD" && !strings.HasPrefix(inside, "refs/") ||
		strings.HasPrefix(inside, "refs/remotes/") || strings.HasPrefix(inside, "refs/prefetch/")
}

// followsHead reports whether a ref belongs to one checkout's HEAD and operations.
func followsHead(name string) bool {
	_, inside := split(name)
	return !strings.HasPrefix(inside, "refs/")
}

// judge says which of a delta's refs stay and why, and which checkouts have moved
// on. Such a checkout keeps its HEAD, its branch, its index and its operation:
// they make sense only together.
func (p *planner) judge(d *delta) (stays map[string]string, moved map[string]bool) {
	stays, moved = map[string]string{}, map[string]bool{}
	for name, change := range d.refs {
		checkout, inside := split(name)
		madeWorktree := checkout != "" && inside == "HEAD" && change.before.Value == ""
		switch now := p.refs.refs[name].Value; {
		case now == change.before.Value, name == stash && !change.unknown:
		case now != change.after.Value || change.unknown:
			stays[name] = movedOn
		case p.objects.lacks(change.before.Value):
			stays[name] = pruned
		case madeWorktree && p.index(checkout).hasOthersWork(d.rows[checkout+"index"]):
			stays[name] = stagedIn // the index would go with the worktree
		}
	}
	p.judgeNames(d, stays)
	for _, checkout := range p.checkouts() {
		moved[checkout] = p.hasMoved(d, checkout, stays)
	}
	for checkout, hasMoved := range moved {
		if !hasMoved {
			continue
		}
		head := checkout + "HEAD"
		rebased, _ := p.read(checkout + "rebase-merge/head-name")
		for name, why := range map[string]string{head: movedOn, p.refs.refs[head].Target(): checkedOut, strings.TrimSpace(string(rebased)): checkedOut} {
			if change, ok := d.refs[name]; ok && stays[name] == "" && p.refs.refs[name].Value != change.before.Value {
				stays[name] = why
			}
		}
	}
	return stays, moved
}

// judgeNames keeps a deleted ref from coming back as a/b where there is an a, or the reverse.
func (p *planner) judgeNames(d *delta, stays map[string]string) {
	var taken, folders map[string]bool
	for name, change := range d.refs {
		if change.before.Value == "" || p.refs.refs[name].Value != "" || stays[name] != "" {
			continue
		}
		if taken == nil {
			taken, folders = map[string]bool{}, map[string]bool{}
			for other := range p.refs.refs {
				if taken[other] = p.valueAfter(d, other, stays) != ""; taken[other] {
					for _, folder := range above(other) {
						folders[folder] = true
					}
				}
			}
		}
		if folders[name] || slices.ContainsFunc(above(name), func(folder string) bool { return taken[folder] }) {
			stays[name] = nameTaken
		}
	}
}

func above(name string) (folders []string) {
	for end := strings.LastIndexByte(name, '/'); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		folders = append(folders, name[:end])
	}
	return folders
}

// valueAfter returns a ref's value once the delta is undone.
func (p *planner) valueAfter(d *delta, name string, stays map[string]string) string {
	if change, changed := d.refs[name]; changed && stays[name] == "" {
		return change.before.Value
	}
	return p.refs.refs[name].Value
}

func (p *planner) hasMoved(d *delta, checkout string, stays map[string]string) bool {
	name := checkout + "HEAD"
	head := p.refs.refs[name]
	branch := head.Target()
	if stays[name] != "" || stays[branch] != "" || d.operationChanged(p.view, checkout) {
		return true
	}
	change, switched := d.refs[name]
	if to := change.before.Target(); to != "" && head.Value != "" && p.valueAfter(d, to, stays) == "" && (branch == "" || p.valueAfter(d, branch, stays) != "") {
		return true // the branch to go back to is gone
	}
	if to := change.before.Target(); to != "" && (stays[to] != "" || p.movedSinceLeft(d, name, to)) {
		return true // the old index does not belong to that branch's new commit
	}
	then := d.survey.Refs[headMark+name]
	_, committed := d.refs[then.Target()]
	// A survey may show the work of a command that ran at the same time. An index
	// that nobody has touched proves that no commit was made of it.
	if !d.survey.taken() || !switched && !committed && p.index(checkout).isAsLeft(d.rows[checkout+"index"]) {
		return false
	}
	return !switched && head.Value != then.Value ||
		!committed && branch != "" && p.refs.refs[branch].Value != d.survey.Refs[headMark+branch].Value
}

// movedSinceLeft reports whether someone has moved the branch from which a delta
// switched away. If it did no more, only HEAD's log says where that was, in the words that
// git reads for @{-1}.
func (p *planner) movedSinceLeft(d *delta, head, branch string) bool {
	if _, changed := d.refs[branch]; changed {
		return false
	}
	if moves := d.added(branch); len(moves) > 0 { // the delta has moved it, and back again
		return moves[len(moves)-1].New != p.refs.refs[branch].Value
	}
	for _, e := range d.added(head) {
		if strings.HasPrefix(e.Message, "checkout: moving from "+strings.TrimPrefix(branch, "refs/heads/")+" to ") {
			return strings.Trim(e.Old, "0") != "" && e.Old != p.refs.refs[branch].Value
		}
	}
	return false
}

// standing is a change of a ref that is not taken back.
type standing struct {
	refChange
	Problem
	key int // of its delta
}

// cancel forgets the standing changes of a ref that lead back to its value before
// an earlier one, as an undo does. Of such a series nothing is left to take back.
func (p *planner) cancel(name string, earlier refChange) bool {
	value := earlier.after.Value
	for i, later := range slices.Backward(p.standing[name]) {
		if later.before.Value != value || later.unknown || earlier.unknown {
			break
		}
		if value = later.after.Value; value == earlier.before.Value {
			p.standing[name] = p.standing[name][:i]
			return true
		}
	}
	return false
}

// undoRefs takes a delta's refs and logs back in p.refs, but for those that stay.
func (p *planner) undoRefs(d *delta, stays map[string]string, moved map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(d.refs)) {
		checkout, _ := split(name)
		cancels := p.cancel(name, d.refs[name])
		switch change := d.refs[name]; {
		case quiet(name) && (stays[name] != "" || followsHead(name) && moved[checkout]):
			stays[name] = movedOn
		case stays[name] != "":
			if !cancels {
				p.standing[name] = append(p.standing[name], standing{change, d.problem(name, stays[name]), d.key})
			}
		case name != stash || d.logs[stash].before == nil && d.logs[stash].after == nil && p.refs.refs[name].Value == change.after.Value:
			p.refs.refs[name], p.touched[name] = change.before, true
			if change.before.Value == "" {
				p.refs.logs[name] = nil
			}
		}
	}
	for name := range d.logs {
		checkout, _ := split(name)
		if err := p.undoLog(d, name, stays[name] != "" || followsHead(name) && moved[checkout]); err != nil {
			return err
		}
	}
	return nil
}

// undoLog brings back what the command removed from a log. What it added goes,
// unless the ref stays. A log is the whole of the stash, whose ref follows it.
func (p *planner) undoLog(d *delta, name string, stays bool) error {
	log, err := p.refs.log(name)
	if err != nil || name != stash && p.refs.refs[name].Value == "" || stays && d.refs[name] != (refChange{}) && d.refs[name].after.Value == "" {
		return err
	}
	was := log
	if !stays {
		added := d.added(name)
		for _, e := range added {
			delete(p.standing, e.New) // a stash that the work itself made
		}
		log = without(log, added)
	}
	log = withRemoved(log, d.logs[name], func(e gitrefs.LogEntry) bool {
		lost := p.objects.lacks(e.New)
		if lost && name == stash {
			p.standing[e.New] = []standing{{Problem: Problem{"the stash " + short(e.New), pruned}, key: d.key}}
		}
		return !lost && (name == stash || !p.objects.lacks(e.Old))
	})
	// An expired log leaves the latest stash in the ref.
	if name == stash && !slices.Equal(log, was) {
		_, moved := d.refs[name]
		log = slices.Clone(log)
		if top := chain(log); top.Value != "" || moved && !stays {
			p.refs.refs[name] = top
		}
	}
	p.refs.logs[name], p.touched[name] = log, true
	return nil
}

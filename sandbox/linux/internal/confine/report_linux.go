package confine

import (
	"os"
	"slices"
	"sync"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// maxBlocked is how many different refusals are kept for one command.
const maxBlocked = 20

// A report collects what was blocked, for the front and the audit trail.
type report struct {
	to      policy.Audit
	record  func(policy.Audit, policy.Blocked)
	streams []string // the files behind the standard streams, which Landlock grants

	mu      sync.Mutex
	blocked []policy.Blocked
}

func newReport(to policy.Audit, record func(policy.Audit, policy.Blocked)) *report {
	r := &report{to: to, record: record}
	for _, fd := range []string{"0", "1", "2"} {
		file, _ := os.Readlink("/proc/self/fd/" + fd)
		r.streams = append(r.streams, file)
	}
	return r
}

func (r *report) refused(refusal *filepolicy.Refusal, tools trap.Tools) {
	isStream := refusal.Act == filepolicy.Overwrite.String() && slices.Contains(r.streams, refusal.Target)
	if refusal.Cause != filepolicy.Outside && refusal.Cause != filepolicy.Private || !isStream && !tools.IsIncidental(refusal) {
		r.add(refusal.Blocked)
	}
}

func (r *report) add(b policy.Blocked) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// The first refusal that calls for a question is always kept, or nobody would be asked.
	first := b.Want.Asks() && !slices.ContainsFunc(r.blocked, func(known policy.Blocked) bool { return known.Want.Asks() })
	// Refusals that are shown even after a success get as much room again.
	first = first || b.Want.Quiet() && !b.Want.Asks() && len(r.blocked) < 2*maxBlocked
	// A search of the home folder must leave room for the refusal that ends the command.
	full := len(r.blocked) >= maxBlocked || b.Want.Kind == vocab.WantRead && len(r.blocked) >= maxBlocked-5
	if full && !first || slices.ContainsFunc(r.blocked, b.Repeats) {
		return
	}
	// A copy without a login is no refusal, and matters only if the command fails.
	if r.blocked = append(r.blocked, b); r.to.Session != "" && b.Want.Kind != vocab.WantOriginal {
		r.record(r.to, b)
	}
}

func (r *report) list() []policy.Blocked {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.blocked)
}

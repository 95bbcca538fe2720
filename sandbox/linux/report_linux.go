package linux

import (
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/guardrun/guardrun/internal/audit"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// maxBlocked is how many different refusals are kept for one command.
const maxBlocked = 20

// incidental holds parts of paths that tools try to write on the side, and do
// without. Reporting those would hide the cause of a failure.
var incidental = []string{
	"/go/telemetry", "/__pycache__", "/.bash_history", "/.zsh_history", "/.python_history", "/.node_repl_history",
	"/.lesshst", "/.wget-hsts", "/.zcompdump", "/.global-cache", "/coredump_filter", "/oom_score_adj", "/rm-guard",
}

// A report collects what was blocked, for the front and the audit trail.
type report struct {
	to      policy.Audit
	streams []string // the files behind the standard streams, which Landlock grants

	mu      sync.Mutex
	blocked []policy.Blocked
}

func newReport(to policy.Audit) *report {
	r := &report{to: to}
	for _, fd := range []string{"0", "1", "2"} {
		path, _ := os.Readlink("/proc/self/fd/" + fd)
		r.streams = append(r.streams, path)
	}
	return r
}

func (r *report) add(b policy.Blocked) {
	if slices.Contains(r.streams, b.Target) || slices.ContainsFunc(incidental, func(part string) bool { return strings.Contains(b.Target, part) }) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.blocked) == maxBlocked || slices.Contains(r.blocked, b) {
		return
	}
	r.blocked = append(r.blocked, b)
	if r.to.Session != "" {
		// The front has warned if the trail cannot be written.
		trail := audit.Open(r.to.Session, r.to.Log, nil)
		trail.Blocked(r.to.Decision, b)
		trail.Close()
	}
}

func (r *report) list() []policy.Blocked {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.blocked)
}

package confine

import (
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// maxBlocked is how many different refusals are kept for one command.
const maxBlocked = 20

// incidental holds patterns for the names of files and folders that tools try to
// write on the side, and do without. Outside the roots, reporting those would hide
// the cause of a failure.
var incidental = []string{
	"go/telemetry", "__pycache__", ".bash_history*", ".zsh_history*", ".python_history*", ".node_repl_history",
	".lesshs*", ".wget-hsts", ".zcompdump*", ".cargo/.global-cache*", "proc/*/coredump_filter", "proc/*/oom_score_adj", "rm-guard*",
}

func isIncidental(file string) bool {
	names := strings.Split(file, "/")
	return slices.ContainsFunc(incidental, func(pattern string) bool {
		for start, end := 0, strings.Count(pattern, "/")+1; end <= len(names); start, end = start+1, end+1 {
			if ok, _ := path.Match(pattern, strings.Join(names[start:end], "/")); ok {
				return true
			}
		}
		return false
	})
}

// isOnWayToTelemetry reports whether a Go tool was making one of the folders above
// that of its counters, as each does in a fresh home.
func isOnWayToTelemetry(refusal *filepolicy.Refusal) bool {
	settings, err := os.UserConfigDir()
	if err != nil || refusal.Want.Kind != vocab.WantFolder || refusal.Program == nil || !paths.Within(paths.Real(settings+"/go"), refusal.Target) {
		return false
	}
	program := refusal.Program()
	return slices.Contains([]string{"go", "gofmt", "gopls", "govulncheck"}, path.Base(program)) || strings.Contains(program, "/pkg/tool/")
}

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

func (r *report) refused(refusal *filepolicy.Refusal) {
	isStream := refusal.Act == filepolicy.Overwrite.String() && slices.Contains(r.streams, refusal.Target)
	onTheSide := refusal.Act != filepolicy.Delete.String() && isIncidental(refusal.Target) || isOnWayToTelemetry(refusal)
	if refusal.Cause != filepolicy.Outside || !isStream && !onTheSide {
		r.add(refusal.Blocked)
	}
}

func (r *report) add(b policy.Blocked) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// The question that follows a stop needs one on record.
	first := b.Want.Asks() && !slices.ContainsFunc(r.blocked, func(known policy.Blocked) bool { return known.Want.Asks() })
	// What is told even of a command that succeeds has room of its own.
	first = first || b.Want.Quiet() && !b.Want.Asks() && len(r.blocked) < 2*maxBlocked
	if len(r.blocked) >= maxBlocked && !first || slices.ContainsFunc(r.blocked, b.Repeats) {
		return
	}
	if r.blocked = append(r.blocked, b); r.to.Session != "" {
		r.record(r.to, b)
	}
}

func (r *report) list() []policy.Blocked {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.blocked)
}

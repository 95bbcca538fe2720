package tools

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// incidental holds patterns for the names of files and folders that tools try to
// write on the side, and do without. Outside the roots, reporting those would hide
// the cause of a failure.
var incidental = []string{
	"go/telemetry", "__pycache__", ".bash_history*", ".zsh_history*", ".python_history*", ".node_repl_history",
	".lesshs*", ".wget-hsts", ".zcompdump*", ".cargo/.global-cache*", "proc/*/coredump_filter", "proc/*/oom_score_adj", "rm-guard*",
}

func (*tools) IsIncidental(refusal *filepolicy.Refusal) bool {
	return refusal.Act != filepolicy.Delete.String() && hasIncidentalName(refusal.Target) || isOnWayToTelemetry(refusal)
}

func hasIncidentalName(file string) bool {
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

package running

import (
	"slices"
	"time"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// recentWork is how long after its last command a session counts as at work.
const recentWork = 2 * time.Hour

// Others returns the sessions that a person who names none may mean
// besides their own, the latest first: running launches, else recent trails.
func Others(project, own string) []string {
	ids := Sessions(project)
	if len(ids) > 0 {
		return ids
	}
	since := time.Now().Add(-recentWork).UnixMilli()
	for record, err := range audit.NewReader("").Next() {
		if err == nil && record.At > since && record.Session != own && !slices.Contains(ids, record.Session) &&
			record.Cwd != "" && paths.Within(paths.Real(record.Cwd), project) {
			ids = append(ids, record.Session)
		}
	}
	slices.Reverse(ids)
	return ids
}

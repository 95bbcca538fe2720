package agent

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// IsClaudesNote reports whether a path is one of the notes that Claude Code keeps
// outside the project: a plan, or the memory of one of these folders. For reading,
// all that it has stored about them counts, such as a long result of a tool.
func IsClaudesNote(path string, reading bool, folders ...string) bool {
	const maxName = 200 // a longer one is cut, and ends in a digest
	path = paths.Real(path)
	written := reading || filepath.Ext(path) == ".md"
	if paths.Within(path, paths.Real(claudeDir("plans"))) {
		return written
	}
	projects := paths.Real(claudeDir("projects"))
	if !paths.Within(path, projects) {
		return false
	}
	name, rest, _ := strings.Cut(paths.Below(path, projects), string(filepath.Separator))
	return (reading || written && strings.HasPrefix(rest, "memory"+string(filepath.Separator))) && slices.ContainsFunc(folders, func(dir string) bool {
		want := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(dir, "-")
		return dir != "" && name[:min(len(name), maxName)] == want[:min(len(want), maxName)]
	})
}

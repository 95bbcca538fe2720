package closed

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/roots"
)

// agentWorktrees are the folders below home in which agents keep worktrees, beside their settings.
const agentWorktrees = ".codex/worktrees .cursor/worktrees .claude/worktrees .claude-worktrees .windsurf/worktrees"

// Workplace returns the folder that one step opens for work on a path, or "": a folder that holds
// only worktrees of the project, else the repository around the path. Once they are writable, their
// history is protected as the project's is. isNew says that a worktree is to be made at the path.
func (l *Places) Workplace(path string, isNew bool) string {
	top := path
	if !isNew {
		if top = roots.Find(path).Dir; !paths.Exists(filepath.Join(top, ".git")) || top == "" {
			return ""
		}
		// git's own work begins with a lock or an object. Anything else there would stay refused.
		if gitDir := filepath.Join(top, ".git"); paths.Within(path, gitDir) && filepath.Ext(path) != ".lock" && !paths.Within(path, filepath.Join(gitDir, "objects")) {
			return ""
		}
	}
	if isNew || l.isOwnWorktree(top) {
		parent := filepath.Dir(top)
		if above := filepath.Dir(parent); strings.Contains(filepath.Base(above), "worktrees") && l.IsWorkplace(above) && l.holdsOnlyWorktrees(above, 2) {
			return above
		} else if l.IsWorkplace(parent) && l.holdsOnlyWorktrees(parent, 1) {
			return parent
		}
	}
	if l.IsWorkplace(top) {
		return top
	}
	return ""
}

// IsWorkplace reports whether a folder is one that Workplace may return. What a repository has in it,
// such as bin or .envrc, does not close it. A repository under a name with a dot is some tool's own.
func (l *Places) IsWorkplace(dir string) bool {
	below := filepath.ToSlash(l.BelowHome(dir))
	isAgents := l.homeOf(dir) != "" && slices.ContainsFunc(strings.Fields(agentWorktrees), func(place string) bool { return paths.Within("/"+below, "/"+place) })
	if !isAgents && (l.Around(dir) != "" || strings.Contains("/"+below, "/.")) || l.IsShared(dir) ||
		slices.ContainsFunc(l.closed, func(p place) bool { return paths.WithinFold(p.path, dir) }) {
		return false
	}
	return paths.Exists(filepath.Join(dir, ".git")) || l.holdsOnlyWorktrees(dir, 2)
}

func (l *Places) isOwnWorktree(dir string) bool {
	gitDir := gitconfig.ReadPointer(filepath.Join(dir, ".git"), "gitdir: ")
	return gitDir != "" && slices.Contains(l.gitDirs, filepath.Dir(filepath.Dir(gitDir)))
}

// holdsOnlyWorktrees reports whether all in a folder, down to a depth, is a worktree of the project.
func (l *Places) holdsOnlyWorktrees(dir string, depth int) bool {
	entries, err := os.ReadDir(dir)
	return (err == nil || os.IsNotExist(err)) && len(entries) <= maxLooked && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		path := filepath.Join(dir, entry.Name())
		return entry.Name() != ".DS_Store" && (!entry.IsDir() || !l.isOwnWorktree(path) && (depth == 1 || !l.holdsOnlyWorktrees(path, depth-1)))
	})
}

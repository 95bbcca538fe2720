package closed

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// agentWorktrees are the folders below home in which agents keep worktrees, beside their settings.
const agentWorktrees = ".codex/worktrees .cursor/worktrees .claude/worktrees .claude-worktrees .windsurf/worktrees"

// Workplace returns the folder that one step opens for work on a path, or "": a folder that holds
// only worktrees of the project, else the repository around the path. Once they are writable, their
// history is protected as the project's is. isNew says that a worktree is to be made at the path.
func (l *Places) Workplace(path string, isNew bool) string {
	top := path
	if bare := BareAround(path); bare != "" && !isNew {
		if !isGitsWork(path, bare) {
			return ""
		}
		top = bare
	} else if !isNew {
		if top = roots.Find(path).Dir; !paths.Exists(filepath.Join(top, ".git")) || top == "" {
			return ""
		}
		if gitDir := filepath.Join(top, ".git"); paths.Within(path, gitDir) && !isGitsWork(path, gitDir) {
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

// isGitsWork reports whether a path in a git directory is a lock or an object, with which
// git's own work begins. Anything else there would stay refused.
func isGitsWork(path, gitDir string) bool {
	return filepath.Ext(path) == ".lock" || paths.Within(path, filepath.Join(gitDir, "objects"))
}

// BareAround returns the bare repository that a path is or lies in, or "". A path in a work tree lies in none.
func BareAround(path string) string {
	if found := roots.Find(path); found.Dir == "" && len(found.Related) > 0 && protected.IsBare(found.Related[0]) {
		return found.Related[0]
	}
	return ""
}

// OpensRepository is Opens for bare repositories, which have no name to go by. Their hooks and
// config are protected only if write names the repository itself.
func OpensRepository(path string) string {
	if BareAround(path) != "" {
		return runsLater
	}
	entries, _ := os.ReadDir(path)
	if slices.ContainsFunc(entries[:min(len(entries), maxLooked)], func(entry os.DirEntry) bool {
		return entry.IsDir() && protected.IsBare(filepath.Join(path, entry.Name()))
	}) {
		return "all of a folder of repositories"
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
	if bare := BareAround(dir); bare != "" {
		return bare == dir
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

package roots

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
)

// Project is the folder that an agent works in. All paths are resolved. An
// empty Dir means that there is no project.
type Project struct {
	Dir string
	// Repository is what trust belongs to: the main work tree, also for a
	// subfolder, a linked worktree or a submodule. Without git it is Dir.
	Repository string
	// GitDirs holds the git directory and, for a linked worktree, the common one.
	GitDirs []string
	// Related holds git directories that matter to the project but are not
	// writable for it: a superproject's, one that does not point back, or the
	// bare repository around the folder.
	Related []string
	// Pointer is the .git file or link that leads to the git directory, if any.
	Pointer string
	// Worktrees lie beside Dir. Find and At leave it empty.
	Worktrees []Worktree
}

// Find returns the project around the absolute folder cwd: the top of its git
// work tree, else cwd itself. Home, its ancestors, system folders and the
// folders of a bare repository are no project.
func Find(cwd string) Project {
	var resolver paths.Resolver
	cwd = resolver.Resolve(cwd).Path
	homes := homes(&resolver)
	if top := workTree(cwd); top != "" && !holdsHome(top, homes) && !isSystem(top, true, homes) {
		return describe(top, top)
	}
	if bare := gitDirsAround(cwd); bare != nil {
		return Project{Related: bare}
	}
	if holdsHome(cwd, homes) || isSystem(cwd, false, homes) {
		return Project{}
	}
	return Project{Dir: cwd, Repository: cwd}
}

// At returns the project in the folder that the user named.
func At(dir string) (Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Project{}, fmt.Errorf("project: %w", err)
	}
	var resolver paths.Resolver
	dir = resolver.Resolve(dir).Path
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Project{}, fmt.Errorf("project %s is not a folder", dir)
	}
	top := workTree(dir)
	if top == dir {
		return describe(dir, top), nil
	}
	gitDirs := gitDirsAround(dir)
	if gitDirs != nil && gitDirs[0] != dir && len(gitDirs[0]) > len(top) {
		return Project{}, fmt.Errorf("project %s lies inside the git directory %s", dir, gitDirs[0])
	}
	if top != "" && !holdsHome(top, homes(&resolver)) {
		return describe(dir, top), nil
	}
	return Project{Dir: dir, Repository: dir, Related: gitDirs}, nil
}

// gitDirsAround returns the git directory at or above dir, if there is one.
func gitDirsAround(dir string) []string {
	for above := range paths.Upward(dir) {
		if isGitDir(above) {
			return []string{above}
		}
	}
	return nil
}

// workTree returns the nearest folder at or above dir that holds a .git.
func workTree(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// describe reads the git layout of the work tree at top. A command can write a
// .git file that points anywhere, so a git directory elsewhere is writable only if
// it points back.
func describe(dir, top string) Project {
	project := Project{Dir: dir, Repository: top}
	dotGit := filepath.Join(top, ".git")
	if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
		project.GitDirs = []string{dotGit}
		return project
	}
	project.Pointer = dotGit
	gitDir := paths.Real(dotGit)
	if target := gitconfig.ReadPointer(dotGit, "gitdir: "); target != "" {
		gitDir = target
	}
	switch common := filepath.Dir(filepath.Dir(gitDir)); {
	case gitconfig.ReadPointer(filepath.Join(gitDir, "gitdir"), "") == dotGit && gitconfig.ReadPointer(filepath.Join(gitDir, "commondir"), "") == common &&
		filepath.Base(filepath.Dir(gitDir)) == "worktrees" && isGitDir(common):
		project.GitDirs, project.Repository = []string{gitDir, common}, mainWorkTree(common, common)
	case isGitDir(gitDir) && (paths.Within(gitDir, top) || configuredWorkTree(gitDir) == top):
		project.GitDirs, project.Repository = []string{gitDir}, mainWorkTree(gitDir, top)
	case isGitDir(gitDir):
		project.Related = []string{gitDir}
	}
	if main := filepath.Join(project.Repository, ".git"); project.Repository != top && !slices.Contains(project.GitDirs, main) && isGitDir(main) {
		project.Related = []string{main}
	}
	return project
}

// mainWorkTree returns the folder whose .git holds gitDir, else otherwise.
func mainWorkTree(gitDir, otherwise string) string {
	parts := strings.Split(gitDir, string(filepath.Separator))
	if i := slices.Index(parts, ".git"); i > 1 {
		return strings.Join(parts[:i], string(filepath.Separator))
	}
	return otherwise
}

func isGitDir(dir string) bool {
	_, noHead := os.Lstat(filepath.Join(dir, "HEAD"))
	_, noObjects := os.Lstat(filepath.Join(dir, "objects"))
	return noHead == nil && noObjects == nil
}

// configuredWorkTree returns core.worktree, which git sets in a submodule.
func configuredWorkTree(gitDir string) string {
	entries, _ := gitconfig.Parse(smallfile.Text(filepath.Join(gitDir, "config")))
	for _, entry := range entries {
		if entry.Section == "core" && entry.Name == "worktree" {
			return paths.RealFrom(gitDir, entry.Value)
		}
	}
	return ""
}

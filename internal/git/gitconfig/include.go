package gitconfig

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
)

// UserFiles returns the system's and the user's config files, in git's order. They need not exist.
func UserFiles() []string {
	return slices.DeleteFunc([]string{
		"/etc/gitconfig", os.Getenv("GIT_CONFIG_SYSTEM"), home.Path("XDG_CONFIG_HOME", ".config", "git/config"),
		filepath.Join(home.Dir(), ".gitconfig"), os.Getenv("GIT_CONFIG_GLOBAL"),
	}, func(file string) bool { return file == "" })
}

// Include returns the file that an entry of a config in dir includes, under whatever
// condition, or "". The path is not cleaned, since ".." may follow a symlink.
func (e Entry) Include(dir string) string {
	if e.Name != "path" || e.Section != "include" && e.Section != "includeif" || e.Value == "" {
		return ""
	}
	if rest, ok := strings.CutPrefix(e.Value, "~/"); ok {
		return home.Dir() + "/" + rest
	}
	if filepath.IsAbs(e.Value) {
		return e.Value
	}
	return cmp.Or(dir, ".") + "/" + e.Value
}

// A Survey is what the user's config and that of some git directories say, with those of
// submodules and linked worktrees.
type Survey struct {
	Included []string // the files that they include, directly or not; these need not exist
	Monitor  bool     // one of them turns on core.fsmonitor
}

// TakeSurvey reads the configs.
func TakeSurvey(gitDirs []string) (s Survey) {
	const maxFiles = 1000
	var follow func(file string)
	seen := map[string]bool{}
	follow = func(file string) {
		text := smallfile.Text(file)
		if lower := strings.ToLower(text); !strings.Contains(lower, "[include") && !strings.Contains(lower, "fsmonitor") {
			return
		}
		// git looks beside the name that it was given, also where that is a symlink.
		dir, _ := filepath.Split(file)
		dir = paths.Real(dir)
		entries, _ := Parse(text)
		for _, entry := range entries {
			s.Monitor = s.Monitor || entry.Key() == "core.fsmonitor" && entry.Value != "false"
			if path := entry.Include(dir); path != "" && !seen[path] && len(seen) < maxFiles {
				seen[path], s.Included = true, append(s.Included, path)
				follow(path)
			}
		}
	}
	for _, file := range UserFiles() {
		follow(file)
	}
	for _, dir := range gitDirs {
		eachConfig(dir, follow)
	}
	return s
}

// eachConfig visits the config files of a git directory, its worktrees and its submodules.
func eachConfig(gitDir string, visit func(file string)) {
	visit(gitDir + "/config")
	visit(gitDir + "/config.worktree")
	for _, worktree := range folders(gitDir + "/worktrees") {
		visit(worktree + "/config.worktree")
	}
	// The name of a submodule may have slashes.
	for pending := folders(gitDir + "/modules"); len(pending) > 0; pending = pending[1:] {
		if _, err := os.Lstat(pending[0] + "/HEAD"); err == nil {
			eachConfig(pending[0], visit)
		} else {
			pending = append(pending, folders(pending[0])...)
		}
	}
}

func folders(dir string) (list []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			list = append(list, dir+"/"+entry.Name())
		}
	}
	return list
}

package agent

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// StartVariable holds the folder in which a launched agent started. Its being set
// tells a command that it runs under launch.
const StartVariable = "GUARDRUN_LAUNCHED_IN"

// NameVariable holds the name of a launched agent.
const NameVariable = "GUARDRUN_LAUNCHED_AGENT"

// ProjectSettings returns the paths of the Profile.Settings that any agent reads when it
// starts in a folder of the project: there, and in each folder up to the project's.
func ProjectSettings(project, start string) (list []string) {
	if !paths.Within(start, project) {
		start = project
	}
	for dir := range paths.Upward(start) {
		if paths.Within(dir, project) {
			list = below(list, dir, collect(func(p Profile) string { return p.Settings }))
		}
	}
	return list
}

// ClosedSettings returns the project settings that are closed to the calling
// command. Outside a launch there are none.
func ClosedSettings(project string) []string {
	start := os.Getenv(StartVariable)
	if start == "" || project == "" {
		return nil
	}
	list := ProjectSettings(project, start)
	for _, a := range All() {
		p := a.Profile()
		if p.Worktrees == "" {
			continue
		}
		dir := filepath.Join(project, p.Worktrees)
		worktrees, _ := os.ReadDir(dir)
		for _, worktree := range worktrees {
			list = below(list, filepath.Join(dir, worktree.Name()), strings.Fields(p.Settings))
		}
	}
	return list
}

func below(list []string, dir string, names []string) []string {
	for _, name := range names {
		list = append(list, filepath.Join(dir, name))
	}
	return list
}

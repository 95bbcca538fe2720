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

// The files and folders of a project from which agents take programs to run outside
// the sandbox: hooks, MCP servers, plugins, and the skills and subagents that can
// declare those. Claude Code and Gemini CLI keep worktrees beside theirs.
const (
	claudeSettings = ".mcp.json .claude/settings.json .claude/settings.local.json .claude/hooks .claude/skills .claude/agents .claude/commands .claude/plugins"
	geminiSettings = ".gemini/settings.json .gemini/.env .gemini/hooks .gemini/extensions .gemini/agents .gemini/policies"
	otherSettings  = ".codex .agents/plugins .opencode opencode.json opencode.jsonc .pi .aider.conf.yml " +
		".cursor/hooks.json .cursor/hooks .cursor/mcp.json .cursor/cli.json .github/hooks .github/mcp.json .github/copilot"
)

// ProjectSettings returns the paths of those that an agent reads when it starts in
// a folder of the project: there, and in each folder up to the project's.
func ProjectSettings(project, start string) (list []string) {
	if !paths.Within(start, project) {
		start = project
	}
	for dir := range paths.Upward(start) {
		if paths.Within(dir, project) {
			list = below(list, dir, claudeSettings+" "+geminiSettings+" "+otherSettings)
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
	for _, own := range [][2]string{{".claude", claudeSettings}, {".gemini", geminiSettings}} {
		dir := filepath.Join(project, own[0], "worktrees")
		worktrees, _ := os.ReadDir(dir)
		for _, worktree := range worktrees {
			list = below(list, filepath.Join(dir, worktree.Name()), own[1])
		}
	}
	return list
}

func below(list []string, dir, names string) []string {
	for name := range strings.FieldsSeq(names) {
		list = append(list, filepath.Join(dir, name))
	}
	return list
}

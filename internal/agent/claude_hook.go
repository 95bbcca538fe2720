package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/roots"
)

// Tools includes those of Codex and Gemini CLI. The three share one format of events
// and no tool's name, so each hook judges the tools of all.
func (claude) Tools() []protocol.Tool {
	return slices.Concat(codexTools(), geminiTools(), []protocol.Tool{
		protocol.AsShell.Tool("Bash", ""), protocol.AsMonitor.Tool("Monitor", ""), protocol.AsPowerShell.Tool("PowerShell", ""),
		protocol.AsRead.Tool("Read", "file_path"), protocol.AsSearch.Tool("Glob Grep", "path"), protocol.AsWrite.Tool("Write", "file_path"),
		protocol.AsEdit.Tool("Edit MultiEdit", "file_path"), protocol.AsEdit.Tool("NotebookEdit", "notebook_path"),
		protocol.AsFetch.Tool("WebFetch", "url"), protocol.AsSkill.Tool("Skill", "skill"), protocol.AsAgent.Tool("Agent Task", "subagent_type"),
	})
}

func (claude) UsesShell(bool) bool { return isGuardrunShell(os.Getenv("CLAUDE_CODE_SHELL")) }
func (claude) HasDialog() bool     { return os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0" }

func (claude) ExpandPath(_, path string) []string { return []string{path, strings.TrimSpace(path)} }

// Reply withholds a yes that would do too much. A yes turns off Claude Code's own
// question, which only the sandbox can replace, and it would lift plan mode.
func (c claude) Reply(event protocol.Event, a protocol.Answer) rawjson.Object {
	if a.Behavior == "" || a.Behavior == config.Allow && (!c.UsesShell(false) || event.Mode == "plan" || slices.ContainsFunc(event.Calls, changesClaudeSettings)) {
		return rawjson.Object{}
	}
	return permissionDecision(a)
}

func permissionDecision(a protocol.Answer) rawjson.Object {
	specific := rawjson.Object{
		"hookEventName":            rawjson.Of(protocol.EventBefore),
		"permissionDecision":       rawjson.Of(string(a.Behavior)),
		"permissionDecisionReason": rawjson.Of(cmp.Or(a.Reason, "guardrun")),
	}
	if a.Input != nil {
		specific["updatedInput"] = a.Input
	}
	return rawjson.Object{"hookSpecificOutput": rawjson.Of(specific)}
}

// changesClaudeSettings reports whether a call may write settings that make Claude Code
// run a program outside the sandbox.
func changesClaudeSettings(c protocol.Call) bool {
	return c.Kind == protocol.KindFile && slices.ContainsFunc(c.Uses, func(use protocol.Use) bool {
		// A worktree lies under .claude, but is no setting.
		path := strings.ReplaceAll(strings.ToLower(filepath.Clean(use.Arg)), ".claude/worktrees/", "")
		return use.Tool != "Read" && (strings.Contains(path, ".claude/") || strings.HasSuffix(path, ".mcp.json"))
	})
}

// OwnsFile accepts a plan, and the project's memory. For reading, all that Claude Code
// has stored about the project counts, such as a long result of a tool.
func (claude) OwnsFile(path string, reading bool, project roots.Project) bool {
	const maxName = 200 // a longer one is cut, and ends in a digest
	path = paths.Real(path)
	permitted := reading || filepath.Ext(path) == ".md"
	if paths.Within(path, paths.Real(claudeDir("plans"))) {
		return permitted
	}
	projects := paths.Real(claudeDir("projects"))
	if !paths.Within(path, projects) {
		return false
	}
	folders := []string{project.Repository, project.Dir, os.Getenv("CLAUDE_PROJECT_DIR")}
	name, rest, _ := strings.Cut(paths.Below(path, projects), string(filepath.Separator))
	return (reading || permitted && strings.HasPrefix(rest, "memory"+string(filepath.Separator))) && slices.ContainsFunc(folders, func(dir string) bool {
		want := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(dir, "-")
		return dir != "" && name[:min(len(name), maxName)] == want[:min(len(want), maxName)]
	})
}

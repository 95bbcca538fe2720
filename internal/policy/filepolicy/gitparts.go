package filepolicy

import (
	"path"
	"slices"
	"strings"
)

// A part is a kind of file in a git directory.
type part int

const (
	history   part = iota // everything else
	hook                  // what git runs
	settings              // config, which can name programs
	redirect              // commondir, which sends git to other hooks and settings
	draft                 // locks, and what git hands to an editor or a hook to change
	growing               // what grows at its end
	reference             // where a stray new file is enough to break the repository
)

// drafts are patterns for the last components of a path.
var drafts = []string{
	"*_editmsg*", "merge_msg*", "squash_msg*", "edit_description", "bisect_*",
	"rebase-merge/git-rebase-todo*", "rebase-merge/message*", "rebase-apply/final-commit", "addp-hunk-edit.diff", "add_edit.patch",
	"lfs/tmp/*", "lfs/incomplete/*", "lfs/cache/*", "lfs/cache/locks/*", "info/lefthook.checksum", "info/lefthook-unstaged.patch",
}

// hookNames are patterns for the hooks in githooks(5).
var hookNames = []string{
	"pre-*", "post-*", "*-msg", "update", "proc-receive", "reference-transaction", "push-to-checkout",
	"sendemail-validate", "fsmonitor-*", "p4-*",
}

// partOf classifies a path relative to the top of a git directory. Submodules
// and linked worktrees have git directories below it, under names that the user
// chose: a submodule or a branch may be called hooks or config.
func partOf(inside string) part {
	lower := strings.ToLower(inside)
	names := strings.Split(lower, "/")
	top, last := names[0], names[len(names)-1]
	nested := len(names) > 2 && (top == "modules" || top == "worktrees")
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains("/"+lower+"/", "/"+part+"/") })
	}
	isRef := top == "refs" || top == "logs" || has("refs/heads", "refs/tags", "refs/remotes")
	switch {
	case top == "hooks", nested && !isRef && (last == "hooks" || names[len(names)-2] == "hooks" && matchesEnd(hookNames, names)):
		return hook
	case (last == "config" || last == "config.worktree") && (len(names) == 1 || nested && !isRef):
		return settings
	case last == "commondir" && !isRef:
		return redirect
	case strings.HasSuffix(last, ".lock"), !isRef && matchesEnd(drafts, names):
		return draft
	case top == "logs", nested && has("logs/head", "logs/refs"), !isRef && matchesEnd([]string{"info/exclude", "info/sparse-checkout"}, names):
		return growing
	case has("refs", "reftable", "packed-refs", "shallow", "info/grafts", "info/alternates"):
		return reference
	}
	return history
}

func matchesEnd(patterns, names []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		end := names[max(len(names)-1-strings.Count(pattern, "/"), 0):]
		ok, _ := path.Match(pattern, strings.Join(end, "/"))
		return ok
	})
}

// Vital returns the entries of a git directory, or of a submodule's, whose loss
// is the loss of history. Only git deletes them, or anything in them but drafts.
func Vital() []string {
	return []string{"HEAD", "objects", "refs", "packed-refs", "reftable", "logs", "lfs", "modules"}
}

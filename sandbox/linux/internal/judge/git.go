package judge

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/gitconfig"
	"github.com/guardrun/guardrun/internal/paths"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// A part is a kind of file in a git directory.
type part int

const (
	history   part = iota // everything else
	hook                  // what git runs
	settings              // config, which can name programs
	redirect              // commondir, which sends git to other hooks and settings
	draft                 // locks, and what git hands to an editor or a hook to change
	journal               // what grows at its end
	reference             // where a stray new file is enough to break the repository
)

// drafts are patterns for the last components of a path.
var drafts = []string{
	"*_editmsg*", "merge_msg*", "squash_msg*", "edit_description", "bisect_*",
	"rebase-merge/git-rebase-todo*", "rebase-merge/message*", "rebase-apply/final-commit", "addp-hunk-edit.diff", "add_edit.patch",
	"lfs/tmp/*", "lfs/incomplete/*", "lfs/cache/*", "lfs/cache/locks/*",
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
		return journal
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

const hooksHint = "the user can allow it with allow_git_hooks = true under [sandbox]"

// checkGit judges a change at inside, a path relative to a git directory.
func (j *Judge) checkGit(c Change, inside string) *Refusal {
	part, atTop := partOf(inside), !strings.Contains(inside, "/")
	removes := c.Op == Delete || c.Op == LockOut
	switch {
	case part == hook && j.policy.AllowGitHooks:
		return nil
	case c.Op == Stamp, c.Op == Touch:
		return nil
	case part == hook && c.Op == MakeRunnable && strings.HasSuffix(inside, ".sample"):
		return nil
	case part == hook:
		// Git makes the folder and its samples for each submodule.
		if j.isGit(c) && (c.Op == MakeDir || removes || c.Op != MakeSpecial && strings.HasSuffix(inside, ".sample")) {
			return nil
		}
		return c.refuse("a git hook would later run outside the sandbox", hooksHint)
	case part == settings && !c.Op.cosmetic():
		// Git copies config.worktree into a new worktree.
		copies := c.Op == Create && path.Dir(path.Dir(inside)) == "worktrees"
		if !atTop && (removes || copies || c.Op == MakeDir) && j.isGit(c) {
			return nil
		}
		return c.refuse("git's config changes only through git config", "use git config KEY VALUE")
	case part == redirect && !c.Op.cosmetic() && (path.Base(path.Dir(path.Dir(inside))) != "worktrees" || !j.isGit(c)):
		return c.refuse("it would send git to another directory's hooks and config", "use git worktree")
	case c.Op.cosmetic(), c.Op == Create && part != reference, c.Op == MakeDir:
		return nil
	case c.Op != MakeSpecial && (part == draft || part == journal && c.Op == Append || j.isOwn(c.Path)):
		return nil
	case j.isGit(c):
		return nil
	}
	return c.refuse("it is part of "+protected.Git.String()+", which only git may change", "use a git command")
}

func (j *Judge) inGit(path string) (inside string, ok bool) {
	entry, sealed := j.policy.Protected.Seals(path)
	if !sealed || entry.Kind != protected.Git {
		return "", false
	}
	return paths.Below(path, entry.Path), true
}

// isGit reports whether the real git makes the change: an executable of that
// name which no command could have written.
func (j *Judge) isGit(c Change) bool {
	program := c.Program()
	dir, name := filepath.Split(program)
	named := name == "git" || strings.HasPrefix(name, "git-") && strings.HasSuffix(dir, "/git-core/") && !strings.Contains(name, " ")
	return named && j.policy.Roots.Zone(program) == roots.Outside
}

// maxOwn bounds the memory for a program that adds files without end.
const maxOwn = 10_000

// Done notes a change that was made. A program other than git may go on
// changing a file that it added to a git directory, until it renames the file
// into place.
func (j *Judge) Done(c Change) {
	if c.Op > Delete {
		return
	}
	if _, ok := j.inGit(c.Path); !ok {
		return
	}
	own := (c.Op == Create || c.Op == MakeDir) && !j.isGit(c)
	j.mu.Lock()
	defer j.mu.Unlock()
	if own && len(j.made) < maxOwn {
		j.made[c.Path] = true
	} else {
		delete(j.made, c.Path)
	}
}

func (j *Judge) isOwn(path string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.made[path]
}

// CommitsConfig reports whether a file that is renamed to path becomes a git
// config whose content Config must judge.
func (j *Judge) CommitsConfig(path string) bool {
	inside, ok := j.inGit(path)
	return ok && partOf(inside) == settings && !j.policy.AllowGitHooks
}

// Config returns nil if the git config at file may change from before to after.
func (j *Judge) Config(file, before, after string) *Refusal {
	refuse := func(reason string) *Refusal {
		return &Refusal{Blocked: policy.Blocked{Act: Replace.String(), Target: file, Reason: reason, Hint: hooksHint}}
	}
	old, _ := gitconfig.Parse(before)
	entries, err := gitconfig.Parse(after)
	if err != nil {
		return refuse(err.Error())
	}
	inside, _ := j.inGit(file)
	inSubmodule := strings.Contains("/"+inside, "/modules/")
	changed, found := gitconfig.Changed(old, entries, func(e gitconfig.Entry) bool {
		switch e.Key() {
		case "core.worktree":
			// A submodule's git directory points at its folder in the project.
			tree := filepath.Join(filepath.Dir(file), e.Value)
			return inSubmodule && !filepath.IsAbs(e.Value) && j.policy.Roots.Allows(tree)
		case "core.bare", "extensions.objectformat", "extensions.refstorage":
			// Clone sets these while it makes a submodule.
			return inSubmodule || e.Harmless()
		}
		return e.Harmless()
	})
	if found {
		return refuse("it changes " + changed.Key() + ", which is not among the keys known to run no program and redirect nothing")
	}
	return nil
}

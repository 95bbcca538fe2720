package filepolicy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
)

// CommitsConfig reports whether a file that is renamed to path becomes a git
// config whose content CheckConfig must judge.
func (p *Policy) CommitsConfig(path string) bool {
	name, ok := p.inGit(path)
	return (ok && partOf(name) == settings || p.isIncluded(path)) && !p.AllowGitHooks
}

// MayRewriteConfig reports whether a refused write is the real jj's to a git config, which
// may go ahead if CheckConfig has nothing against its text.
func (p *Policy) MayRewriteConfig(c Change, refusal *Refusal) bool {
	name, ok := p.inGit(c.Path)
	return ok && refusal.Cause == InsideProtected && c.Op == Overwrite && partOf(name) == settings && p.isGit(c) && filepath.Base(c.Program()) == "jj"
}

// CheckConfig returns nil if the git config at file may change from before to after.
func (p *Policy) CheckConfig(file, before, after string) *Refusal {
	c := Change{Op: Replace, Path: file}
	old, _ := gitconfig.Parse(before)
	entries, err := gitconfig.Parse(after)
	if err != nil {
		return c.refuse(InsideProtected, err.Error(), "use git config KEY VALUE")
	}
	name, _ := p.inGit(file)
	inSubmodule := strings.Contains("/"+name, "/modules/")
	changed, found := gitconfig.Changed(old, entries, func(e gitconfig.Entry) bool {
		if p.allowsEntry(e) || p.isSuperseded(e, entries) {
			return true
		}
		switch e.Key() {
		case "core.worktree":
			// A submodule's git directory points at its folder in the project.
			tree := filepath.Join(filepath.Dir(file), e.Value)
			return inSubmodule && !filepath.IsAbs(e.Value) && p.Roots.Allows(tree)
		case "extensions.refstorage":
			// git refs migrate moves the refs first, and names their format last.
			return inSubmodule || refStorage(entries) == refStorageIn(filepath.Dir(file))
		case "core.bare", "extensions.objectformat":
			// Clone sets these while it makes a submodule.
			return inSubmodule || e.Harmless()
		}
		return e.Harmless()
	})
	if found {
		return RefuseKey(file, changed)
	}
	return nil
}

// RefuseKey returns the refusal to change an entry of the git config at file.
func RefuseKey(file string, e gitconfig.Entry) *Refusal {
	reason := "it changes " + e.Key() + ", which is not among the keys known to run no program and redirect nothing"
	return Change{Op: Replace, Path: file}.refuse(InsideProtected, reason, "the user can add it to git_config under [sandbox]").
		wanting(vocab.Want{Kind: vocab.WantGitConfig, Target: e.Assignment()})
}

func (p *Policy) allowsEntry(e gitconfig.Entry) bool { return slices.ContainsFunc(p.GitConfig, e.Is) }

// isSuperseded reports whether an entry is gone from a config, and a value that the
// settings allow has taken its place.
func (p *Policy) isSuperseded(e gitconfig.Entry, config []gitconfig.Entry) bool {
	return len(p.GitConfig) > 0 && !slices.Contains(config, e) &&
		slices.ContainsFunc(config, func(other gitconfig.Entry) bool { return other.Key() == e.Key() && p.allowsEntry(other) })
}

// refStorage returns the format of refs that a config names.
func refStorage(entries []gitconfig.Entry) string {
	format := "files"
	for _, e := range entries {
		if e.Key() == "extensions.refstorage" {
			format = e.Value
		}
	}
	return format
}

// refStorageIn returns the format of the refs in a git directory.
func refStorageIn(dir string) string {
	if _, err := os.Lstat(filepath.Join(dir, "reftable", "tables.list")); err == nil {
		return "reftable"
	}
	return "files"
}

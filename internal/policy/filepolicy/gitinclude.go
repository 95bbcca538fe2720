package filepolicy

import (
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/protected"
)

// isIncluded reports whether git's config includes the file.
func (p *Policy) isIncluded(path string) bool {
	entry, sealed := p.Near(path).Seals(path)
	return sealed && entry.Kind == protected.GitInclude && len(entry.Path) == len(path)
}

// checkIncluded judges a change to an included file. git removes a file before it checks
// out the new one, whose text MayCheckOut leaves to be judged.
func (p *Policy) checkIncluded(c Change) *Refusal {
	if p.AllowGitHooks || c.Op.cosmetic() || c.Op == Delete && p.isGit(c) {
		return nil
	}
	return c.refuse(InsideProtected, "git's config includes it, and changes only through git config", "use git config -f FILE KEY VALUE")
}

// sparesIncluded reports whether a change at or above an included file is not for
// CheckRemoval to refuse. What arrives in place of a folder would bring its own file.
func (p *Policy) sparesIncluded(c Change) bool {
	others := slices.ContainsFunc(p.Protected.Entries, func(entry protected.Entry) bool {
		return entry.Kind != protected.GitInclude && paths.WithinFold(entry.Path, c.Path)
	})
	return !others && (p.AllowGitHooks || p.isIncluded(c.Path) || c.Op == Delete && p.isGit(c))
}

// MayCheckOut reports whether a refused change is git's writing of an included file, which
// may go ahead if CheckCheckout accepts the text.
func (p *Policy) MayCheckOut(c Change, refusal *Refusal) bool {
	return refusal.Cause == InsideProtected && (c.Op == Create || c.Op == Overwrite) && p.isIncluded(c.Path) && p.isGit(c)
}

// CheckCheckout returns nil if text brings no harmful entry into an included file that
// the accepted text lacks.
func (p *Policy) CheckCheckout(file, accepted, text string) *Refusal {
	old, _ := gitconfig.Parse(accepted)
	entries, err := gitconfig.Parse(text)
	if err != nil {
		return Change{Op: Replace, Path: file}.refuse(InsideProtected, "git's config includes it, and "+err.Error(), "ask the user to change it")
	}
	for _, e := range entries {
		if !e.Harmless() && !p.allowsEntry(e) && !slices.Contains(old, e) {
			return RefuseKey(file, e)
		}
	}
	return nil
}

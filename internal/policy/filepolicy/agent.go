package filepolicy

import (
	"os"
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/protected"
)

// checkAgentRemoval is CheckRemoval where the nearest protected path is an agent's
// settings. git may move the folders above those. So may anybody delete one, such
// as .github, that has none in it.
func (p *Policy) checkAgentRemoval(c Change) *Refusal {
	matters := func(entry protected.Entry) bool {
		switch {
		case !paths.WithinFold(entry.Path, c.Path):
			return false
		case entry.Kind != protected.Agent:
			return true
		case len(entry.Path) == len(c.Path): // it counts as its content does
			return false
		}
		_, missing := os.Lstat(entry.Path)
		return (c.Op != Delete || missing == nil) && !p.isGit(c)
	}
	i := slices.IndexFunc(p.Protected.Entries, matters)
	if i < 0 {
		return nil
	}
	entry := p.Protected.Entries[i]
	return c.refuse(RemovesProtected, about(c.Path, entry), "work on the files inside it instead").at(entry)
}

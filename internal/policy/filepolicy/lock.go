package filepolicy

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/roots"
)

// IsLock reports whether path is NAME.lock, where it and NAME are each a writable
// root. Such a file may come and go although its folder is closed.
func (p *Policy) IsLock(path string) bool {
	name, ok := strings.CutSuffix(path, ".lock")
	isRoot := func(path string) bool {
		return slices.Contains(p.Roots.Places, roots.Root{Path: path, Zone: roots.Added})
	}
	return ok && isRoot(path) && isRoot(name) && p.Roots.Allows(path)
}

package roots

import (
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/toolchain"
)

// OwnVersions returns the folder inside a cache from which the user runs programs outside the
// sandbox, or "". A supervisor keeps commands from changing it.
func (r Roots) OwnVersions() string {
	if dir := paths.Real(toolchain.CorepackHome()); r.Workspace == vocab.WorkspaceWrite && r.Zone(dir) == Cache {
		return dir
	}
	return ""
}

// Prepare creates the missing caches of the toolchains on PATH, and those that the
// settings add, because a sandbox can open only what exists. A cache that cannot
// be made is left out, and its tool reports that if it matters.
func (r Roots) Prepare() {
	var caches []string
	for _, root := range r.Writable() {
		if root.Zone == Cache {
			caches = append(caches, root.Path)
		}
	}
	toolchain.Find().Prepare(caches)
}

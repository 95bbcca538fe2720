package roots

import "github.com/guardrun/guardrun/internal/policy/toolchain"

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

//go:build unix

package daemon

import (
	"path/filepath"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// folderVariable tells a command where the daemons of its sandbox are.
const folderVariable = "GUARDRUN_DAEMONS"

// Foreign returns a test for the resolved paths that belong to the daemons of
// another sandbox than the one that Separate made env for.
func Foreign(env []string) func(path string) bool {
	own := (*variables)(&env).get(folderVariable)
	return func(path string) bool {
		own := paths.Real(own)
		return paths.Within(path, filepath.Dir(own)) && !paths.Within(path, own)
	}
}

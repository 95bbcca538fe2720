package gitconfig

import (
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
)

// ReadPointer returns the resolved path that one of git's one-line files names
// after prefix, or "".
func ReadPointer(file, prefix string) string {
	path, ok := strings.CutPrefix(strings.TrimRight(smallfile.Text(file), "\r\n"), prefix)
	if !ok || path == "" {
		return ""
	}
	return paths.RealFrom(filepath.Dir(file), path)
}

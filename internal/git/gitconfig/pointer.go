package gitconfig

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// ReadPointer returns the resolved path that one of git's one-line files names
// after prefix, or "".
func ReadPointer(file, prefix string) string {
	path, ok := strings.CutPrefix(strings.TrimRight(ReadSmall(file), "\r\n"), prefix)
	if !ok || path == "" {
		return ""
	}
	return paths.RealFrom(filepath.Dir(file), path)
}

// ReadSmall returns the text of a regular file of at most MaxSize, else "".
func ReadSmall(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > MaxSize {
		return ""
	}
	text, _ := os.ReadFile(file)
	return string(text)
}

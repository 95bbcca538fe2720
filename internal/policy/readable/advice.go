package readable

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/internal/policy/closed"
)

// ToolchainOf returns what to open for a file that belongs to a toolchain, or "". That is
// the installation around it, or only one part of that if a login may lie beside the part.
func ToolchainOf(file string, isShared func(dir string) bool) string {
	var found string
	if isProgram(file) {
		found = file
	}
	for part := filepath.Dir(file); !isShared(part) && !isShared(filepath.Dir(part)); part = filepath.Dir(part) {
		entries, _ := os.ReadDir(filepath.Dir(part))
		has := func(fits func(name string) bool) bool {
			return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return fits(entry.Name()) })
		}
		if !closed.Matches(binNames+" "+installedNames, filepath.Base(part)) || !has(func(name string) bool { return closed.Matches(binNames, name) }) {
			continue
		}
		if !has(func(name string) bool { return closed.Matches(installedNames, name) }) ||
			has(func(name string) bool { return IsLogin(name) || closed.Matches(settingNames, name) }) {
			return part
		}
		return filepath.Dir(part)
	}
	return found
}

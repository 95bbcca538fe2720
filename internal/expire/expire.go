// Package expire removes old records from a folder.
package expire

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Files removes the files in dir that have not changed for age, and returns the
// others, oldest first. What cannot be removed is left for the next time.
func Files(dir string, age time.Duration) []fs.FileInfo {
	entries, _ := os.ReadDir(dir)
	var kept []fs.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || info.IsDir() {
			continue
		}
		if time.Since(info.ModTime()) > age {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		} else {
			kept = append(kept, info)
		}
	}
	slices.SortStableFunc(kept, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return kept
}

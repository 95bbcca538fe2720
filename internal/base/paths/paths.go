// Package paths compares and resolves file paths the way the kernel does.
package paths

import (
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies below it. Both are clean and
// absolute. Nothing lies within "".
func Within(path, dir string) bool {
	return endsComponent(path, dir) && path[:len(dir)] == dir
}

// WithinFold is Within without regard to letter case. It is for refusals,
// which must also hold on a filesystem that ignores case.
func WithinFold(path, dir string) bool {
	return endsComponent(path, dir) && strings.EqualFold(path[:len(dir)], dir)
}

// Below returns the part of path under dir, for a path that lies within dir.
func Below(path, dir string) string {
	return strings.TrimPrefix(path[len(dir):], string(os.PathSeparator))
}

func endsComponent(path, dir string) bool {
	n := len(dir)
	if n == 0 || len(path) < n {
		return false
	}
	return len(path) == n || os.IsPathSeparator(path[n]) || os.IsPathSeparator(dir[n-1])
}

// Upward yields a clean path, and then each folder above it.
func Upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
	}
}

// Exists reports whether there is anything at path, be it a dangling link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

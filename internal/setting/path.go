package setting

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
)

func inHome(path string) bool {
	return path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1])
}

// isName reports whether a value is no path after all: it is unset, or a shell
// to be searched for.
func isName(key *Key, path string) bool {
	return path == "" || key.Name == "shell" && !strings.Contains(filepath.ToSlash(path), "/") && !inHome(path)
}

func isRelative(key *Key, path string) bool {
	return !isName(key, path) && !inHome(path) && !filepath.IsAbs(path)
}

// Absolute returns a value of a path key, with ~ expanded and a relative path
// joined to dir. ok is false if that folder is lacking.
func Absolute(key *Key, path, dir string) (_ string, ok bool) {
	switch {
	case isName(key, path):
		return path, true
	case filepath.IsAbs(path):
		return filepath.Clean(path), true
	case inHome(path):
		dir, path = home.Dir(), path[1:]
	}
	return filepath.Join(dir, path), dir != ""
}

// anchor makes paths absolute. One that loosens, or leaves the project, starts
// from trusted, the folder in which the user saw it: in another work tree the
// same name may be anything. An item below a home or project that is lacking
// names nothing, and is dropped.
func anchor(values []Value, project, trusted string) ([]Value, error) {
	kept := values[:0]
	for _, v := range values {
		if v.Key.IsPath {
			dir := project
			if v.Key.need == Explicit || !filepath.IsLocal(v.Text) {
				dir = trusted
			}
			path, ok := Absolute(v.Key, v.Text, dir)
			if !ok && v.Key.IsList() {
				continue
			} else if !ok {
				return nil, fmt.Errorf("%s:%d: %s: there is no home folder for %q", v.Origin, v.Line, v.Key.Name, v.Text)
			}
			v.Text = path
		}
		kept = append(kept, v)
	}
	return kept, nil
}

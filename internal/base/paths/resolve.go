package paths

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// MaxLinks is how many symlinks Linux follows in one path.
const MaxLinks = 40

// A Resolver follows symlinks and remembers what it has looked at, so many
// paths with common parents cost few system calls. The zero value is ready.
type Resolver struct {
	seen map[string]node
}

type node struct {
	exists bool
	target string // of a symlink
}

// Resolved is a path without symlinks, "." or "..".
type Resolved struct {
	Path   string
	Exists bool
	Links  []string // the symlinks that led to it
}

// Resolve follows every symlink in an absolute path. Unlike
// filepath.EvalSymlinks it also answers for a path that does not exist yet, or
// that ends in a dangling link.
func (r *Resolver) Resolve(path string) Resolved {
	if r.seen == nil {
		r.seen = map[string]node{}
	}
	var out Resolved
	given := path
	out.Path, path = splitRoot(filepath.FromSlash(path))
	missing := 0 // trailing components of out.Path that do not exist
	for path != "" {
		var name string
		name, path, _ = strings.Cut(path, separator)
		switch name {
		case "", ".":
			continue
		case "..":
			out.Path, missing = filepath.Dir(out.Path), max(missing-1, 0)
			continue
		}
		next := join(out.Path, name, given)
		var found node
		if missing == 0 {
			found = r.look(next)
		}
		if found.target != "" && len(out.Links) < MaxLinks {
			out.Links = append(out.Links, next)
			target := found.target
			if filepath.IsAbs(target) {
				out.Path, target = splitRoot(target)
			}
			path = target + separator + path
			continue
		}
		if !found.exists {
			missing++
		}
		out.Path = next
	}
	out.Exists = missing == 0
	return out
}

// join returns the path of an entry. Mostly given begins with that, which spares a copy.
func join(dir, name, given string) string {
	dir = strings.TrimSuffix(dir, separator)
	if rest, ok := strings.CutPrefix(given, dir); ok && strings.HasPrefix(rest, separator) && strings.HasPrefix(rest[1:], name) {
		return given[:len(dir)+1+len(name)]
	}
	return dir + separator + name
}

// Entry resolves the parent of an absolute path and keeps its last component,
// as unlink and rename do.
func (r *Resolver) Entry(path string) string {
	dir, name := filepath.Split(path)
	if name == "" || name == "." || name == ".." {
		return r.Resolve(path).Path
	}
	return filepath.Join(r.Resolve(dir).Path, name)
}

// Real resolves one absolute path.
func Real(path string) string {
	return new(Resolver).Resolve(path).Path
}

// RealFrom resolves a path that may be relative to dir.
func RealFrom(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + separator + path
	}
	return Real(path)
}

const separator = string(os.PathSeparator)

func splitRoot(path string) (root, rest string) {
	volume := filepath.VolumeName(path)
	return volume + separator, path[len(volume):]
}

func (r *Resolver) look(path string) node {
	found, ok := r.seen[path]
	if ok {
		return found
	}
	if info, err := os.Lstat(path); err == nil {
		found.exists = true
		// Windows reports a junction as irregular.
		if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			found.target, _ = os.Readlink(path)
		}
	}
	r.seen[path] = found
	return found
}

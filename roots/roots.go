// Package roots finds the project and says what is writable. The gate and the
// sandbox read the same Roots value, so they cannot disagree.
//
// Later releases keep what the examples and the docs show. The other names serve
// guardrun's own packages, and may change.
package roots

import (
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/toolchain"
)

// Zone is the kind of place in which a path lies.
type Zone int

// The zones. Outside is writable only with full access.
const (
	Outside   Zone = iota
	Device         // a harmless device, such as /dev/null
	Temporary      // a temporary folder
	Cache          // a toolchain's cache
	Added          // named by the write setting
	Git            // a git directory of the project
	InProject      // the project's work tree
)

// Root is a folder or a single file, with all symlinks resolved.
type Root struct {
	Path string
	Zone Zone
}

// Roots divides the filesystem into zones.
type Roots struct {
	Workspace vocab.Workspace
	Project   Project
	Homes     []string // resolved
	Places    []Root   // writable or not; they need not exist
}

// New works out the roots from the settings and the environment. It changes
// nothing on disk.
func New(project Project, workspace vocab.Workspace, write []string) Roots {
	return NewWithCaches(project, workspace, write, nil)
}

// NewWithCaches is New with the caches of more toolchains, as the caches setting
// names them.
func NewWithCaches(project Project, workspace vocab.Workspace, write, caches []string) Roots {
	var resolver paths.Resolver
	r := Roots{Workspace: workspace, Project: project, Homes: homes(&resolver)}
	if project.Dir != "" {
		r.add(Root{project.Dir, InProject})
	}
	for _, w := range project.Worktrees {
		r.add(Root{w.Dir, InProject})
	}
	for _, dir := range project.GitDirs {
		r.add(Root{dir, Git})
	}
	for _, device := range devices() {
		r.add(Root{device, Device})
	}

	type candidate struct {
		paths.Resolved
		zone Zone
	}
	var wanted []candidate
	want := func(zone Zone, list []string) {
		for _, path := range list {
			found := resolver.Resolve(path)
			// A variable such as TMPDIR=$HOME must not open the home folder.
			if zone == Added || slices.Contains(systemTemporary(), path) || !holdsHome(found.Path, r.Homes) {
				wanted = append(wanted, candidate{found, zone})
			}
		}
	}
	want(Temporary, temporary())
	want(Added, write)
	want(Cache, append(toolchain.Caches(), caches...))

	// A symlink that lies in a writable place may have been planted by an
	// earlier command, so nothing becomes a root by way of one.
	plantable := Roots{Homes: r.Homes, Places: slices.Clone(r.Places)}
	for _, c := range wanted {
		plantable.Places = append(plantable.Places, Root{c.Path, c.zone})
	}
	for _, c := range wanted {
		planted := slices.ContainsFunc(c.Links, func(link string) bool { return plantable.Zone(link) != Outside })
		if !planted && (c.zone == Temporary || !paths.Within(c.Path, project.Dir)) {
			r.add(Root{c.Path, c.zone})
		}
	}
	return r
}

func (r *Roots) add(root Root) {
	if !slices.ContainsFunc(r.Places, func(known Root) bool { return known.Path == root.Path }) {
		r.Places = append(r.Places, root)
	}
}

// Zone returns the zone of the innermost place around a resolved path. A home
// folder that lies under a temporary folder is not part of it.
func (r Roots) Zone(path string) Zone {
	var best Root
	for _, place := range r.Places {
		if len(place.Path) > len(best.Path) && paths.Within(path, place.Path) && !r.homeBetween(place, path) {
			best = place
		}
	}
	return best.Zone
}

func (r Roots) homeBetween(place Root, path string) bool {
	return place.Zone == Temporary && slices.ContainsFunc(r.Homes, func(dir string) bool {
		return len(dir) > len(place.Path) && paths.Within(path, dir)
	})
}

// IsFixed reports whether a path is absolute, and lies with each link on the way where no command can write.
func (r Roots) IsFixed(path string) bool {
	found := new(paths.Resolver).Resolve(path)
	return filepath.IsAbs(path) && !slices.ContainsFunc(append(found.Links, found.Path), func(step string) bool {
		return r.Zone(step) != Outside || paths.Within(step, "/proc")
	})
}

// Allows reports whether a resolved path is writable. Protected paths are
// another matter: see package protected.
func (r Roots) Allows(path string) bool {
	return r.opens(r.Zone(path))
}

// Writable returns the places that the workspace mode opens. With full access
// the top of the filesystem is among them.
func (r Roots) Writable() []Root {
	open := slices.DeleteFunc(slices.Clone(r.Places), func(place Root) bool { return !r.opens(place.Zone) })
	if r.opens(Outside) {
		open = append(open, Root{string(filepath.Separator), Outside})
	}
	return open
}

func (r Roots) opens(zone Zone) bool {
	switch r.Workspace {
	case vocab.WorkspaceFull:
		return true
	case vocab.WorkspaceWrite:
		return zone != Outside
	default:
		return zone == Device || zone == Temporary
	}
}

func homes(resolver *paths.Resolver) []string {
	dirs := home.All()
	for i, dir := range dirs {
		dirs[i] = resolver.Resolve(dir).Path
	}
	return slices.Compact(dirs)
}

// holdsHome reports whether dir is a home folder or an ancestor of one.
func holdsHome(dir string, homes []string) bool {
	return slices.ContainsFunc(homes, func(home string) bool { return paths.WithinFold(home, dir) })
}

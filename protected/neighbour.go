package protected

import (
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/roots"
)

// Neighbours returns the repositories whose top folder the write setting names.
func Neighbours(r roots.Roots) (list []roots.Project) {
	for _, place := range r.Places {
		if place.Zone == roots.Added && paths.Exists(filepath.Join(place.Path, ".git")) {
			if found := roots.Find(place.Path); found.Dir == place.Path {
				list = append(list, found)
			}
		}
	}
	return list
}

// IsBare reports whether a folder is itself a git directory. Like git, it goes by HEAD, objects and refs.
func IsBare(dir string) bool {
	return !slices.ContainsFunc([]string{"HEAD", "objects", "refs"}, func(name string) bool { return !paths.Exists(filepath.Join(dir, name)) })
}

// withNeighbours returns p with those repositories protected as the project is, and
// with each bare one that the write setting names protected as its git directory is.
func (p Paths) withNeighbours(r roots.Roots) Paths {
	for _, n := range Neighbours(r) {
		wanted := []Entry{{n.Dir, Project}, {filepath.Join(n.Dir, ".guardrun"), Settings}}
		if n.Pointer != "" {
			wanted = append(wanted, Entry{n.Pointer, GitPointer})
		}
		if len(n.GitDirs) > 0 {
			wanted = append(wanted, Entry{n.GitDirs[len(n.GitDirs)-1], Git})
		}
		p.Entries = slices.Concat(p.Entries, slices.DeleteFunc(wanted, func(entry Entry) bool { return slices.Contains(p.Entries, entry) }))
	}
	// These come last, since Seals must first meet a worktree that lies in one.
	for _, place := range r.Places {
		bare := Entry{place.Path, Git}
		if place.Zone == roots.Added && IsBare(place.Path) && !slices.Contains(p.Entries, bare) {
			p.Entries = append(slices.Clip(p.Entries), bare)
		}
	}
	return p
}

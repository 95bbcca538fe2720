//go:build unix

package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// An entry lies in this folder of its project until its log is closed.
const openFolder = "open"

// An entry's folder is called TIME-ID until it has its manifest, and then
// TIME.kept-ID or TIME.expired-ID. So a list needs no file to be opened.
const keptTag, expiredTag = ".kept", ".expired"

func entryName(at int64, tag, id string) string { return fmt.Sprintf("%016x%s-%s", at, tag, id) }

// readRefs returns the entries in one folder of a project.
func readRefs(b binding, open bool) (found []Ref, err error) {
	dir := b.dir
	if open {
		dir += "/" + openFolder
	}
	err = disk.ByPath(dir).Each(func(name disk.Name) error {
		start, id, _ := strings.Cut(name.Base, "-")
		digits, tag, _ := strings.Cut(start, ".")
		if at, err := strconv.ParseInt(digits, 16, 64); err == nil && id != "" {
			found = append(found, Ref{
				Dir: name.Path, ID: id, Project: b.project, At: at,
				Open: open, Expired: "."+tag == expiredTag, Unreduced: !open && tag == "",
			})
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return found, fmt.Errorf("cannot read the undo store: %s: %w", dir, err)
	}
	return found, nil
}

// list returns a project's entries, oldest first, and reduces those that a
// guardrun of the first format has closed.
func (s Store) list(b binding) ([]Ref, error) {
	// In this order, an entry that is closed meanwhile is seen twice, not never.
	open, failed := readRefs(b, true)
	all, err := readRefs(b, false)
	if slices.ContainsFunc(all, func(ref Ref) bool { return ref.Unreduced }) {
		all, err = s.reduceClosed(b)
	}
	all = append(all, open...)
	slices.SortStableFunc(all, ByAge)
	return slices.CompactFunc(all, func(a, b Ref) bool { return ByAge(a, b) == 0 }), errors.Join(failed, err)
}

// List returns the entries of the project at a path, oldest first. It first
// closes those that no process will.
func (s Store) List(project string) ([]Ref, error) {
	b, err := s.locate(project)
	if err != nil {
		return nil, fmt.Errorf("cannot read the undo store: %w", err)
	}
	s.closeAbandoned(b)
	return s.list(b)
}

// All returns the entries of all projects, oldest first.
func (s Store) All() (all []Ref) {
	for _, b := range s.bindings() {
		refs, _ := s.list(b)
		all = append(all, refs...)
	}
	slices.SortFunc(all, ByAge)
	return all
}

func (r Ref) projectDir() string {
	if r.Open {
		return path.Dir(path.Dir(r.Dir))
	}
	return path.Dir(r.Dir)
}

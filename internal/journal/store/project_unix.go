//go:build unix

package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// An identity tells a folder from every other, under any name. An inode number
// alone is reused, and a device number changes with a reboot. The zero value
// stands for a missing folder, and for a filesystem without birth times.
type identity struct {
	inode uint64
	born  int64
}

func identify(dir string) identity {
	name := disk.ByPath(dir)
	if state, _ := name.Look(); state.IsFolder() {
		if born := name.Born(); born != 0 {
			return identity{state.Inode, born}
		}
	}
	return identity{}
}

// A binding says to which project a folder of the store belongs.
type binding struct {
	dir     string // in the store
	project string // "" if the folder has no binding yet
	id      identity
}

const bindingFile = "project"

func readBinding(dir string) binding {
	text, _ := os.ReadFile(dir + "/" + bindingFile)
	numbers, project, _ := strings.Cut(string(text), "\n")
	b := binding{dir: dir, project: project}
	if _, err := fmt.Sscan(numbers, &b.id.inode, &b.id.born); err != nil {
		return binding{dir: dir}
	}
	return b
}

func (s Store) writeBinding(b binding) error {
	return s.writeFile(b.dir+"/"+bindingFile, fmt.Sprintf("%d %d\n%s", b.id.inode, b.id.born, b.project))
}

func (s Store) bindings() (all []binding) {
	items, _ := os.ReadDir(s.Dir)
	for _, item := range items {
		if item.IsDir() && !strings.HasPrefix(item.Name(), gonePrefix) {
			all = append(all, readBinding(s.Dir+"/"+item.Name()))
		}
	}
	return all
}

func hashName(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

func (s Store) projectDir(project string) string { return s.Dir + "/" + hashName(project) }

// owns reports whether the folder at the binding's path, whose identity is here,
// is the project. Where identities do not last, the path has to decide.
func (b binding) owns(here identity) bool {
	return b.id == here || b.id == identity{} || here == identity{} || !keepsIdentities(b.project)
}

// locate returns the binding of the project at a path. Its folder, which need
// not exist, is named after the path: that of a project which has moved here is
// renamed, and that of an earlier project at the path is set aside.
func (s Store) locate(project string) (binding, error) {
	want := binding{s.projectDir(project), project, identify(project)}
	if found := readBinding(want.dir); found == want || found.project == project && want.id == (identity{}) {
		return found, nil
	}
	unlock, err := lockFile(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return want, nil
	} else if err != nil {
		return want, err
	}
	defer unlock()
	found, moved := readBinding(want.dir), s.movedTo(want)
	if exists(want.dir) && (moved != "" || found.project == project && !found.owns(want.id)) {
		aside := s.projectDir(fmt.Sprint(project, "\x00", identify(want.dir), found.id))
		if err := os.Rename(want.dir, aside); err != nil {
			return want, err
		}
	}
	if moved != "" {
		if err := os.Rename(moved, want.dir); err != nil {
			return want, err
		}
	}
	if !exists(want.dir) {
		return want, nil
	}
	return want, s.writeBinding(want)
}

// Rebind gives a folder that an undo has made again the entries of the deleted
// project at its path, if there was one.
func (s Store) Rebind(project string) error {
	b := readBinding(s.projectDir(project))
	if b.project != project {
		return nil
	}
	b.id = identify(project)
	return s.writeBinding(b)
}

// movedTo returns the store's folder for a project that was last seen at another
// path, or "". A project that is still at that path has not moved: this is a
// bind mount or a snapshot of it.
func (s Store) movedTo(want binding) string {
	if want.id == (identity{}) {
		return ""
	}
	for _, b := range s.bindings() {
		if b.id == want.id && b.dir != want.dir && (b.project == want.project || identify(b.project) != b.id) {
			return b.dir
		}
	}
	return ""
}

// missing reports whether the project is no longer at its path.
func (s Store) missing(b binding) bool {
	return b.dir != s.projectDir(b.project) || !exists(b.project) || !b.owns(identify(b.project))
}

// follow looks for a missing project among the folders beside its last path.
func (s Store) follow(b binding) binding {
	if b.id == (identity{}) || !s.missing(b) {
		return b
	}
	parent := path.Dir(b.project)
	items, _ := os.ReadDir(parent)
	for _, item := range items {
		if dir := disk.Join(parent, item.Name()); item.IsDir() && identify(dir) == b.id {
			if found, err := s.locate(dir); err == nil {
				return found
			}
		}
	}
	return b
}

// Lock makes the undos of a project take turns.
func (s Store) Lock(project string) (unlock func(), err error) {
	b, err := s.locate(project)
	if err == nil {
		unlock, err = lockFile(b.dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil
	}
	return unlock, err
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

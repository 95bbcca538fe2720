package gitplan

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
)

// A view is a git directory as the steps so far would leave it.
type view struct {
	root    *os.Root // nil if the directory is missing
	planned map[string]planned
	heads   map[string]bool // the checkouts that are on disk or planned
}

// planned is a step, with the file that it leaves.
type planned struct {
	Step
	file File
}

// openView follows no symlink out of dir, since a command may have planted one.
func openView(dir string) *view {
	root, _ := os.OpenRoot(dir)
	v := &view{root, map[string]planned{}, map[string]bool{"": true}}
	for _, name := range v.names("worktrees") {
		v.heads["worktrees/"+name+"/"] = true
	}
	return v
}

func (v *view) close() {
	if v.root != nil {
		_ = v.root.Close()
	}
}

func (v *view) onDisk(path string) File {
	if v.root == nil {
		return File{}
	}
	info, err := v.root.Lstat(path)
	switch {
	case err != nil:
		return File{}
	case !info.Mode().IsRegular():
		return File{Exists: true, Folder: info.IsDir()}
	}
	return File{Exists: true, Read: func() ([]byte, error) {
		file, err := v.open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		return io.ReadAll(file)
	}}
}

// open does not wait if a pipe has taken the file's place.
func (v *view) open(path string) (*os.File, error) {
	return v.root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (v *view) file(path string) File {
	if p, ok := v.planned[path]; ok {
		return p.file
	}
	return v.onDisk(path)
}

// content is nil for a folder and for no file.
func (f File) content() ([]byte, error) {
	switch {
	case !f.isFile():
		return nil, nil
	case f.Read == nil:
		return nil, errors.New("it is no regular file")
	}
	return f.Read()
}

func (f File) isFile() bool { return f.Exists && !f.Folder }

func (v *view) read(path string) ([]byte, error) {
	data, err := v.file(path).content()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// walk calls visit for what lies on disk at and below a path, a folder first.
func (v *view) walk(top string, visit func(path string, folder bool)) {
	file := v.onDisk(top)
	if file.Exists {
		visit(top, file.Folder)
	}
	if file.Folder {
		for _, name := range v.names(top) {
			v.walk(strings.TrimPrefix(top+"/"+name, "./"), visit)
		}
	}
}

// names lists a folder on disk.
func (v *view) names(folder string) (names []string) {
	if v.onDisk(folder).Folder {
		if file, err := v.open(folder); err == nil {
			names, _ = file.Readdirnames(-1)
			_ = file.Close()
		}
	}
	slices.Sort(names)
	return names
}

// files lists the files below a folder, at any depth.
func (v *view) files(folder string) (paths []string) {
	v.walk(folder, func(path string, _ bool) { paths = append(paths, path) })
	for path := range v.planned {
		if strings.HasPrefix(path, folder+"/") {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !v.file(path).isFile() })
}

// checkouts returns the prefix of each checkout's files, as split does.
func (v *view) checkouts() []string { return slices.Sorted(maps.Keys(v.heads)) }

func (v *view) restore(row Row) {
	step := Step{Action: Restore, Path: row.Path, Key: row.Key}
	if !row.Before.Exists {
		step = Step{Action: Remove, Path: row.Path}
	}
	checkout, _ := split(row.Path)
	v.planned[row.Path], v.heads[checkout] = planned{step, row.Before}, true
}

func (v *view) remove(path string) { v.restore(Row{Path: path}) }

func (v *view) write(path string, content []byte) {
	file := File{Exists: true, Read: func() ([]byte, error) { return content, nil }}
	v.planned[path] = planned{Step{Action: Write, Path: path, Content: content}, file}
}

// steps lists what is planned: first what goes, from the inside out, and then what comes.
func (v *view) steps() []Step {
	var going, coming []Step
	for _, path := range slices.Sorted(maps.Keys(v.planned)) {
		if step := v.planned[path].Step; step.Action != Remove {
			coming = append(coming, step)
		} else if v.onDisk(path).Exists {
			going = append(going, step)
		}
	}
	slices.Reverse(going)
	return append(going, coming...)
}

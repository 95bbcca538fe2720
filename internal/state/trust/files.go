package trust

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/guardrun/guardrun/internal/base/hint"
)

// Folder holds a project's settings.
const Folder = ".guardrun"

// MaxSize is the size of the largest settings file.
const MaxSize = 1 << 20

// File is one of a project's two settings files.
type File int

// The files, the one that takes precedence last.
const (
	Shared File = iota
	Local
)

// Files lists them.
func Files() [2]File { return [2]File{Shared, Local} }

// Name returns the file's name in Folder.
func (f File) Name() string {
	return [...]string{"config.toml", "config.local.toml"}[f]
}

// Path returns where a project has the file.
func (f File) Path(project string) string {
	return filepath.Join(project, Folder, f.Name())
}

// Texts holds the content of each File. A missing file is empty.
type Texts [2]string

// Read returns the content of a project's files. A command can write the
// project, so no link is followed and only small regular files are read.
func Read(project string) (texts Texts, err error) {
	dir, err := OpenFolder(project)
	if Missing(err) {
		return texts, nil
	} else if err != nil {
		return texts, err
	}
	defer func() { _ = dir.Close() }()
	for _, file := range Files() {
		if texts[file], err = ReadIn(dir, file.Name()); err != nil {
			return texts, err
		}
	}
	return texts, nil
}

// OpenFolder opens a project's Folder, which must not be a link.
func OpenFolder(project string) (*os.Root, error) {
	path := filepath.Join(project, Folder)
	seen, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !seen.IsDir() {
		return nil, notPlain(path, "folder")
	}
	// The final dot makes the open fail, not wait, if a FIFO has taken its place.
	dir, err := os.OpenRoot(path + string(filepath.Separator) + ".")
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(seen, opened) {
		_ = dir.Close()
		return nil, notPlain(path, "folder")
	}
	return dir, nil
}

// ReadIn returns the content of a file in dir, which must not be a link.
func ReadIn(dir *os.Root, name string) (string, error) {
	path := filepath.Join(dir.Name(), name)
	if info, err := dir.Lstat(name); Missing(err) {
		return "", nil
	} else if err == nil && !info.Mode().IsRegular() {
		return "", notPlain(path, "file")
	}
	file, err := dir.OpenFile(name, readFlags, 0)
	return readOpened(path, file, err, MaxSize)
}

// ReadFile returns the content of a settings file outside the project, which
// may be a link. A missing file is empty.
func ReadFile(path string) (string, error) {
	file, err := os.OpenFile(path, readFlags, 0)
	return readOpened(path, file, err, MaxSize)
}

// readFlags keep the open of a FIFO from waiting.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

func readOpened(path string, file *os.File, err error, limit int64) (string, error) {
	if Missing(err) {
		return "", nil
	} else if err != nil {
		return "", unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return "", unreadable(path, err)
	case !info.Mode().IsRegular():
		return "", notPlain(path, "file")
	case info.Size() > limit:
		return "", hint.Wrap(fmt.Errorf("%s is larger than %d MiB", path, limit>>20), "shorten or remove it")
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return "", unreadable(path, err)
	}
	return string(data), nil
}

// Missing reports whether err says that there is no such file.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func unreadable(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return hint.Wrap(fmt.Errorf("cannot read %s: %w", path, err),
		"it may hold denials, so nothing runs without it; check its permissions, and that HOME is your own")
}

func notPlain(path, kind string) error {
	return hint.Wrap(fmt.Errorf("%s is not a plain %s", path, kind),
		"replace it with one, or remove it; guardrun reads no special file, and follows no link in a project's settings")
}

// Package atomicfile replaces files so that a reader, or a crash, sees the old
// content or the new, and lets writers take turns.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// Write replaces the file at path, or creates it with perm, along with missing
// folders (private ones). A symlink stays, and its target is replaced.
func Write(path string, data []byte, perm fs.FileMode) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	dir, name := filepath.Split(paths.Real(path))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return WriteIn(root, name, data, perm)
}

// WriteIn is Write for a folder that others can change. It follows no link at
// name, and none out of root. An existing file keeps its permissions.
func WriteIn(root *os.Root, name string, data []byte, perm fs.FileMode) error {
	temporary := filepath.Join(filepath.Dir(name), "."+filepath.Base(name)+"."+strconv.FormatUint(rand.Uint64(), 36)+".tmp")
	old, err := root.Lstat(name)
	exists := err == nil && old.Mode().IsRegular()
	if exists {
		perm = old.Mode().Perm()
	}
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return failure(root, name, err)
	}
	if exists {
		_ = file.Chmod(perm) // undoes the umask; some filesystems have no modes
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary)
		return failure(root, name, err)
	}
	return nil
}

// failure names the file that was wanted instead of the temporary one.
func failure(root *os.Root, name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", filepath.Join(root.Name(), name), err)
}

// Package journaltest makes random calls on files, and compares trees.
package journaltest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Tree describes all that an undo brings back: for each path below a folder, its
// type, mode and content, and the first path that is the same file.
type Tree map[string]string

// Snapshot reads the tree at root. It opens up what is shut, for a moment.
func Snapshot(root string) (Tree, error) {
	tree := Tree{}
	var files []fs.FileInfo
	var names []string
	var visit func(name string) error
	visit = func(name string) error {
		path := filepath.Join(root, name)
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		tree[name] = info.Mode().String()
		if needed := fs.FileMode(0o400); info.Mode().IsRegular() && info.Mode()&needed == 0 || info.IsDir() && info.Mode()&0o500 != 0o500 {
			_ = os.Chmod(path, info.Mode()|0o500)
			defer func() { _ = os.Chmod(path, info.Mode()) }()
		}
		if info.IsDir() {
			entries, err := os.ReadDir(path)
			for i := 0; err == nil && i < len(entries); i++ {
				err = visit(filepath.Join(name, entries[i].Name()))
			}
			return err
		}
		if same := slices.IndexFunc(files, func(other fs.FileInfo) bool { return os.SameFile(info, other) }); same >= 0 {
			tree[name] += " linked to " + names[same]
		}
		files, names = append(files, info), append(names, name)
		text, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			if text = string(data); len(data) > 200 {
				text = fmt.Sprintf("%x", sha256.Sum256(data))
			}
		}
		tree[name] += fmt.Sprintf(" %q", text)
		return nil
	}
	return tree, visit(".")
}

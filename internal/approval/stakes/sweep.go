package stakes

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

// sweep counts the files that git would pick.
func (t *tally) sweep(s vocab.Sweep) {
	t.cut = t.cut || s.Staged
	ignored := map[string]bool{} // folders
	_ = filepath.WalkDir(s.Path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || t.seen[path] && !entry.IsDir() {
			return nil //nolint:nilerr // git passes over it too
		}
		if t.full() {
			return fs.SkipAll
		}
		t.seen[path] = true
		name, isDir := filepath.ToSlash(path), entry.IsDir()
		if isDir && (path == s.Path || t.copies.Tracks(name)) {
			return nil
		}
		picked, act := s.Edited, gate.ActWrite
		if !t.copies.Tracks(name) {
			picked, act = s.Untracked, gate.ActDelete
			if s.Untracked != s.Ignored && (ignored[filepath.Dir(path)] || t.copies.Ignores(name, isDir)) {
				picked, ignored[path] = s.Ignored, true
			} else if isDir && s.Ignored {
				picked = true // it may hold ignored files
			}
		}
		if isDir {
			if !picked || !s.Folders || entry.Name() == ".git" || exists(filepath.Join(path, ".git")) {
				return fs.SkipDir
			}
		} else if info, err := entry.Info(); picked && err == nil && !t.copied(name, info) {
			t.add(name, info, act)
		}
		return nil
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

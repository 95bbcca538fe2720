//go:build unix

package store

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path"
	"time"

	"github.com/guardrun/guardrun/internal/journal/entry"
)

// This folder of a project has an empty file for each session that has lost an entry.
const prunedFolder = "pruned"

func markName(session string) string {
	sum := sha256.Sum256([]byte(session))
	return hex.EncodeToString(sum[:8])
}

func (s Store) markOf(project, session string) string {
	return path.Join(s.projectDir(project), prunedFolder, markName(session))
}

// prune removes an entry, and marks its session twice: before, in case this process is
// killed, and afterwards, in case the disk was full.
func (s Store) prune(ref Ref) error {
	mark := func() {}
	defer func() { mark() }()
	return s.removeAfter(ref, func(h entry.Header) {
		mark = func() { s.markPruned(h) }
		mark()
	})
}

// markPruned notes that an entry is about to go. That of an undo holds no command's changes.
func (s Store) markPruned(h entry.Header) {
	mark := s.markOf(h.Project, h.Session)
	if len(h.Undoes) > 0 || makeFolder(path.Dir(mark)) != nil {
		return
	}
	if file, err := os.OpenFile(mark, os.O_RDONLY|os.O_CREATE, 0o600); err == nil {
		_ = file.Close()
	}
	now := time.Now()
	_ = os.Chtimes(mark, now, now)
}

// Pruned reports whether entries of a session have been pruned from a project.
func (s Store) Pruned(project, session string) bool {
	_, err := os.Lstat(s.markOf(project, session))
	return err == nil
}

// ForgetPruned makes Pruned false for a session, in every project. It reports whether
// that changed anything.
func (s Store) ForgetPruned(session string) bool {
	return s.dropMarks(func(mark os.FileInfo) bool { return mark.Name() == markName(session) })
}

// expireMarks waits until each entry that a session had beside a mark has expired, and as long again.
func (s Store) expireMarks() {
	s.dropMarks(func(mark os.FileInfo) bool { return time.Since(mark.ModTime()).Hours() > 2*24*float64(s.MaxDays) })
}

func (s Store) dropMarks(chosen func(os.FileInfo) bool) (dropped bool) {
	projects, _ := os.ReadDir(s.Dir)
	for _, project := range projects {
		dir := path.Join(s.Dir, project.Name(), prunedFolder)
		marks, _ := os.ReadDir(dir)
		for _, mark := range marks {
			if info, err := mark.Info(); err == nil && chosen(info) {
				dropped = os.Remove(path.Join(dir, mark.Name())) == nil || dropped
			}
		}
	}
	return dropped
}

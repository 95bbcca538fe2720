//go:build unix

package store

import (
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// A file with one of these suffixes stands in the place of a dropped content.
const (
	middleSuffix = ".middle"
	undoneSuffix = ".undone"
	blobSuffix   = ".blob" // it holds git's id of the content
)

// A file with this suffix stands beside a content that is a link to an equal one.
const sharedSuffix = ".shared"

// IsShared reports whether a content has been exchanged for an equal one, which has another time.
func (r Ref) IsShared(number uint64) bool {
	return exists(entry.CopyPath(r.Dir, number) + sharedSuffix)
}

func isContent(base string) bool { return strings.Trim(base, "0123456789") == "" }

// Content returns the file that holds a content of the entry. The error is a
// Dropped if the store has deleted it on purpose. The file may be a hard link
// of an equal content, so only its bytes mean anything.
func (r Ref) Content(number uint64) (disk.Name, error) {
	name := disk.ByPath(entry.CopyPath(r.Dir, number))
	switch state, err := name.Look(); {
	case err != nil || state.Exists():
		return name, err
	case r.Expired:
		return name, &Dropped{"its entry has expired"}
	case exists(name.Path + middleSuffix):
		return name, &Dropped{"this version was dropped to make room; the one from before the session's first change is kept"}
	case exists(name.Path + undoneSuffix):
		return name, &Dropped{"it was dropped to make room, since a command had made it and was undone"}
	}
	if id, err := os.ReadFile(name.Path + blobSuffix); err == nil {
		return name, &Dropped{"it was dropped to make room, since git has it: git cat-file blob " + string(id)}
	}
	return name, fs.ErrNotExist
}

// drop deletes one content, and leaves a file with the suffix that says why.
func (p *pruning) drop(e *weighed, number uint64, suffix, note string) {
	unlessUndoing(e.Ref, func() {
		name := disk.ByPath(entry.CopyPath(e.Dir, number))
		if state, _ := name.Look(); unix.Unlink(name.Path) == nil {
			p.unlinked(e, state)
			_ = os.WriteFile(name.Path+suffix, []byte(note), 0o600)
		}
	})
}

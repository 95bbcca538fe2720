// Package stakes tells a person who is asked about a command what could be lost:
// how many files, how many of them git lacks, and whether undo would bring them back.
package stakes

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitfile"
)

// A count ends at any of these bounds, so that the question is not held up.
const (
	maxEntries = 20_000
	maxHashed  = 128 << 20
	maxTime    = time.Second
)

// Undo is what would be kept of a command. The zero value keeps nothing.
type Undo struct {
	// Keeps reports whether a path lies in a kept place.
	Keeps func(path string) bool
	// Fits reports whether the store would take one more file, which is either
	// destroyed as a whole or changed in place.
	Fits func(size int64, destroyed bool) bool
	// Supervised is set if changes that the gate cannot foresee are kept too.
	Supervised bool
}

type tally struct {
	Undo
	started time.Time
	deleted []string
	copies  gitfile.Copies
	seen    map[string]bool
	kept    map[string]bool // by folder

	files, only, lost int // only have no copy in git, and lost would not be kept
	hashed            int64
	cut               bool
}

// Describe returns one line about a verdict's stakes, or "" if it has none.
func Describe(v gate.Verdict, undo Undo) string {
	t := tally{Undo: undo, started: time.Now(), seen: map[string]bool{}, kept: map[string]bool{}}
	unseen := false
	for _, change := range v.Changes {
		if unseen = unseen || change.Unknown; !change.Unknown && change.Act == gate.ActDelete {
			t.deleted = append(t.deleted, filepath.ToSlash(change.Path))
		}
	}
	for _, change := range v.Changes {
		if !change.Unknown {
			t.walk(change)
		}
	}
	for _, sweep := range v.Sweeps {
		t.sweep(sweep)
	}
	grave := slices.ContainsFunc(v.Commands, func(c gate.Command) bool { return c.Class == gate.ClassRisky || c.Class == gate.ClassUnknown })
	switch {
	case t.files > 0 && unseen:
		return t.String() + "; other paths are known only at run time"
	case t.files > 0:
		return t.String()
	case !unseen && (!grave || len(v.Changes) > 0 || len(v.Needs) > 0):
		return ""
	case undo.Keeps != nil && undo.Supervised:
		return "undo can bring back the project's files, but nothing that happens elsewhere"
	}
	return "undo cannot bring back what this changes"
}

func (t *tally) walk(change gate.Change) {
	_ = filepath.WalkDir(change.Path, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			t.cut = t.cut || !errors.Is(err, fs.ErrNotExist)
		case t.full():
			return fs.SkipAll
		case entry.IsDir() && (change.Act != gate.ActDelete || t.seen[path]):
			return fs.SkipDir
		case !t.seen[path]:
			t.seen[path] = true
			if info, err := entry.Info(); err == nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0) {
				t.add(filepath.ToSlash(path), info, change.Act)
			}
		}
		return nil
	})
}

// full reports whether the count has to end, and notes that.
func (t *tally) full() bool {
	full := len(t.seen) >= maxEntries || t.hashed > maxHashed || t.files > 0 && time.Since(t.started) > maxTime
	t.cut = t.cut || full
	return full
}

// copied reports whether git has a copy of a file, and would still have it afterwards.
func (t *tally) copied(path string, info fs.FileInfo) bool {
	if t.copies.Tracks(path) {
		t.hashed += info.Size()
	}
	holder := t.copies.Holder(path, info)
	return holder != "" && !slices.ContainsFunc(t.deleted, func(tree string) bool { return paths.Within(holder, tree) })
}

func (t *tally) add(path string, info fs.FileInfo, act gate.Act) {
	if t.files++; !t.copied(path, info) {
		t.only++
	}
	if !t.keeps(path) || !t.Fits(info.Size(), act != gate.ActModify) {
		t.lost++
	}
}

// keeps asks once for each folder in which files are kept or not together.
func (t *tally) keeps(path string) bool {
	if t.Keeps == nil {
		return false
	}
	dir := filepath.Dir(path)
	if !t.seen[dir] {
		return t.Keeps(path)
	}
	kept, known := t.kept[dir]
	if !known {
		if above, known := t.kept[filepath.Dir(dir)]; !known || above {
			kept = t.Keeps(path)
		}
		t.kept[dir] = kept
	}
	return kept
}

func (t *tally) String() string {
	text, them := fmt.Sprintf("%d files", t.files), "them"
	if t.files == 1 {
		text, them = "1 file", "it"
	}
	if t.cut {
		text = "at least " + text
	}
	text += fmt.Sprintf(", %d with no copy in git; ", t.only)
	switch t.lost {
	case 0:
		return text + "undo will bring " + them + " back"
	case t.files:
		return text + "undo will not bring " + them + " back"
	}
	return text + fmt.Sprintf("undo will bring back all but %d", t.lost)
}

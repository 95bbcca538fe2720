package approval

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/display"
)

// Bounds on the work of a preview.
const (
	maxPreviewed    = 8
	maxCountedBytes = 4 << 20
	maxCountedFiles = 1000
)

// preview says what the changes will do to files, deletions first.
func preview(changes []gate.Change, dir string) []string {
	rank := func(c gate.Change) int {
		return slices.Index([]gate.Act{gate.ActDelete, gate.ActWrite, gate.ActModify}, c.Act)
	}
	seen := map[gate.Change]bool{}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c gate.Change) bool {
		repeated := seen[c]
		seen[c] = true
		return repeated
	})
	slices.SortStableFunc(changes, func(a, b gate.Change) int { return rank(a) - rank(b) })
	var lines []string
	for i, change := range changes {
		if i == maxPreviewed {
			return append(lines, fmt.Sprintf("and %d more", len(changes)-i))
		}
		lines = append(lines, describe(change, dir))
	}
	return lines
}

func describe(change gate.Change, dir string) string {
	verb := [...]string{gate.ActWrite: "overwrites", gate.ActModify: "changes", gate.ActDelete: "deletes"}[change.Act]
	if change.Unknown {
		return fmt.Sprintf("could not be checked: %s %s", verb, display.Visible(change.Path))
	}
	name := shortPath(change.Path, dir)
	info, err := os.Lstat(change.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && change.Act == gate.ActDelete:
		return fmt.Sprintf("deletes %s (not there now)", name)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Sprintf("creates %s (new)", name)
	case err != nil:
		return fmt.Sprintf("could not be checked: %s %s", verb, name)
	case info.IsDir() && change.Act == gate.ActDelete:
		return fmt.Sprintf("deletes %s/ (%s)", name, folderSize(change.Path))
	case info.IsDir():
		return fmt.Sprintf("changes %s/ (a folder)", name)
	case info.Mode()&fs.ModeSymlink != 0:
		return fmt.Sprintf("%s %s (a link)", verb, name)
	case !info.Mode().IsRegular():
		return fmt.Sprintf("%s %s (a special file)", verb, name)
	}
	return fmt.Sprintf("%s %s (%s)", verb, name, fileSize(change.Path, info.Size()))
}

// fileSize is in lines for text of a moderate size, else in bytes.
func fileSize(path string, size int64) string {
	inBytes := count(size, "byte")
	if size > maxCountedBytes {
		return inBytes
	}
	// The file may have become a FIFO since it was looked at.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return inBytes
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(file, 0, size), data); err != nil || slices.Contains(data, 0) {
		return inBytes
	}
	lines := int64(bytes.Count(data, []byte("\n")))
	if size > 0 && data[size-1] != '\n' {
		lines++
	}
	return count(lines, "line")
}

func folderSize(dir string) string {
	var files, entries int64
	err := filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if entries++; err != nil || entries > maxCountedFiles {
			return errors.Join(err, errors.ErrUnsupported)
		}
		if !entry.IsDir() {
			files++
		}
		return nil
	})
	if err != nil {
		return "a folder of at least " + count(files, "file")
	}
	return "a folder of " + count(files, "file")
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

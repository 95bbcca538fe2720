//go:build unix

package entry

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/gitplan"
)

// An entry reads this much of what its command has written. Refs, reflogs and
// the index do not count, since undo cannot do without them.
const maxResults, maxResultBytes, maxResultSize = 1024, 16 << 20, 1 << 20

// Making a file costs far more than reading one. So an entry copies this many
// results, and one more for each older content that it keeps, up to the most.
const someResultCopies, mostResultCopies = 128, 512

// results are the contents after the command that an entry keeps.
type results struct {
	files, bytes int64  // that have been read
	stored       uint64 // copies made so far, dropped ones included
	bySum        map[[sha256.Size]byte]*result
	byNumber     map[uint64]*result
	git          gitplan.Surveyor
	buffer       []byte // for the content that was read last
}

type result struct {
	sum    [sha256.Size]byte
	number uint64
	users  int
	cost   int64 // in bytes, for each user; 0 if it does not count
}

// KeepResult returns the digest of a file that the command has finished with, and
// the number of a copy if it is text. Past the entry's bound it returns no copy,
// and a digest only if needSum is set.
func (l *Log) KeepResult(name disk.Name, state disk.State, needSum bool) (sum string, number uint64) {
	if !state.IsRegular() {
		return "", 0
	}
	all, needed := &l.results, gitplan.NeedsAfter(name.Path)
	if !needed && (state.Size > maxResultSize || all.files >= maxResults || all.bytes >= maxResultBytes) {
		if needSum {
			sum = Sum(name, name.Path)
		}
		return sum, 0
	}
	content, ok := all.read(name, state)
	if !ok {
		return "", 0
	}
	if needed {
		all.git.Note(name.Path, content)
	}
	digest, cost := sha256.Sum256(content), state.Size+1
	if sum = string(digest[:sumSize]); gitfile.IsIndex(name.Path) {
		if meaning, ok := gitfile.IndexSum(content); ok {
			sum = string(meaning[:sumSize])
		}
	}
	if needed {
		cost = 0
	} else {
		all.files, all.bytes = all.files+1, all.bytes+cost
	}
	if kept := all.bySum[digest]; kept != nil {
		kept.users++
		return sum, kept.number
	}
	full := uint64(len(all.byNumber)) >= min(someResultCopies+l.Copies-all.stored, mostResultCopies)
	if !needed && (full || !IsText(content) || isLooseObject(name.Path)) || l.store(content) != nil {
		return sum, 0
	}
	if all.stored++; all.bySum == nil {
		all.bySum, all.byNumber = map[[sha256.Size]byte]*result{}, map[uint64]*result{}
	}
	kept := &result{digest, l.Copies, 1, cost}
	all.bySum[digest], all.byNumber[kept.number] = kept, kept
	return sum, kept.number
}

// DropResult gives up a copy from KeepResult, once the log says that the command
// has come back to its file.
func (l *Log) DropResult(number uint64) {
	all := &l.results
	kept := all.byNumber[number]
	if kept == nil {
		return
	}
	if kept.cost > 0 {
		all.files, all.bytes = all.files-1, all.bytes-kept.cost
	}
	if kept.users--; kept.users > 0 {
		return
	}
	delete(all.bySum, kept.sum)
	delete(all.byNumber, number)
	_ = unix.Unlink(CopyPath(l.Dir, number))
}

// IsText reports whether the start of a content has no zero byte, as git does.
func IsText(content []byte) bool {
	return bytes.IndexByte(content[:min(len(content), 8000)], 0) < 0
}

// isLooseObject tells git's objects, a short one of which can pass for text.
func isLooseObject(file string) bool {
	dir := path.Dir(file)
	return len(path.Base(dir)) == 2 && path.Base(path.Dir(dir)) == "objects" && len(path.Base(file)) >= 38
}

// read returns a file's content if it is still in that state. The next read overwrites it.
func (all *results) read(name disk.Name, state disk.State) ([]byte, bool) {
	file, err := name.Open(unix.O_RDONLY, 0)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	var stat unix.Stat_t
	content := slices.Grow(all.buffer[:0], int(state.Size))[:state.Size]
	if state.Size <= maxResultSize {
		all.buffer = content
	}
	_, err = io.ReadFull(file, content)
	return content, err == nil && unix.Fstat(int(file.Fd()), &stat) == nil && disk.StateOf(&stat).Version == state.Version
}

func (l *Log) store(content []byte) error {
	name := disk.ByPath(CopyPath(l.Dir, l.Copies+1))
	file, err := name.Open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if errors.Is(err, unix.EEXIST) { // a killed writer's, which may be a user's file under a second name
		_ = unix.Unlink(name.Path)
		file, err = name.Open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	}
	if err != nil {
		return err
	}
	_ = file.Chmod(0o600) // whatever the umask
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = unix.Unlink(name.Path)
		return err
	}
	l.Copies++
	return nil
}

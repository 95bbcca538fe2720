//go:build unix

package entry

import (
	"crypto/sha256"
	"io"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
)

const (
	sumSize  = 16
	maxIndex = 32 << 20
)

// Sum returns a digest of the regular file at name, whose content belongs at
// path, or "" if it cannot be read.
func Sum(name disk.Name, path string) string {
	file, err := name.OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	if gitfile.IsIndex(path) {
		index, _ := io.ReadAll(io.LimitReader(file, maxIndex))
		if sum, ok := gitfile.IndexSum(index); ok {
			return string(sum[:sumSize])
		}
		digest.Write(index)
	}
	if _, err := io.CopyBuffer(digest, struct{ io.Reader }{file}, make([]byte, 8<<10)); err != nil {
		return ""
	}
	return string(digest.Sum(nil)[:sumSize])
}

// A Summer takes digests while they are cheap: of the first small files, and
// of git's index. The others are compared by their times.
type Summer struct{ files, bytes int64 }

// Sum is the function of that name, or returns "".
func (s *Summer) Sum(name disk.Name, path string, state disk.State) string {
	const maxFiles, maxBytes, maxFile = 256, 4 << 20, 1 << 20
	if !state.IsRegular() {
		return ""
	}
	if !gitfile.IsIndex(path) {
		if state.Size > maxFile || s.files >= maxFiles || s.bytes >= maxBytes {
			return ""
		}
		s.files, s.bytes = s.files+1, s.bytes+state.Size
	}
	return Sum(name, path)
}

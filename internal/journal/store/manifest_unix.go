//go:build unix

package store

import (
	"os"
	"time"

	"github.com/guardrun/guardrun/internal/journal/entry"
)

const manifestFile = "log"

func reduce(log *entry.Log) (empty bool, err error) {
	const cheapToRead = 256 << 10
	if log.Size() < cheapToRead && !log.Gap && len(log.Undoes) == 0 {
		tree, err := log.Tree()
		return err == nil && tree.Empty(), nil
	}
	return false, nil
}

func readHeader(ref Ref) (entry.Header, error) {
	log, err := entry.Open(ref.Dir)
	if err != nil {
		return entry.Header{}, err
	}
	log.Release()
	return log.Header, nil
}

// estimate is an upper bound of exactWeight that looks at no content.
func estimate(ref Ref) int64 {
	if log, err := entry.Open(ref.Dir); err == nil && !ref.Open && !ref.Expired {
		log.Release()
		return log.Bytes + log.Size() + entryOverhead
	}
	return exactWeight(ref)
}

// ageOf returns the time since an entry's last change.
func ageOf(ref Ref) time.Duration {
	for _, name := range []string{manifestFile, "log"} {
		if info, err := os.Lstat(ref.Dir + "/" + name); err == nil {
			return time.Since(info.ModTime())
		}
	}
	return time.Since(time.Unix(0, ref.At))
}

func (s Store) rebindRestored(*entry.Log) {}

// The callers of these are being replaced.

func (s Store) Shelve(log *entry.Log) error { return s.Finalize(log) }
func (Store) Pruned(string, string) bool    { return false }
func (Store) ForgetPruned(string) bool      { return false }
func (s Store) Room() (int64, error) {
	left, err := s.space()
	return left.room, err
}

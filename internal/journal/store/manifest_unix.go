//go:build unix

package store

import (
	"os"
	"time"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

const manifestFile = manifest.FileName

// reduce sees to it that a closed log has its manifest.
func reduce(log *entry.Log) (empty bool, err error) {
	if log.Manifest == nil {
		if err := log.CloseAbandoned(); err != nil {
			return false, err
		}
	}
	return log.Manifest.Empty(), nil
}

func readHeader(ref Ref) (entry.Header, error) {
	if m, err := manifest.Open(ref.Dir); err == nil {
		return m.Header, nil
	}
	log, err := entry.Open(ref.Dir)
	if err != nil {
		return entry.Header{}, err
	}
	log.Release()
	return log.Header, nil
}

// estimate is an upper bound of exactWeight that looks at no content.
func estimate(ref Ref) int64 {
	m, err := manifest.Open(ref.Dir)
	rows, _ := disk.ByPath(ref.Dir + "/" + manifestFile).Look()
	if err != nil || ref.Open || ref.Expired {
		return exactWeight(ref)
	}
	return m.Bytes + rows.Size + entryOverhead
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

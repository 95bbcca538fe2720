//go:build unix

package store

import (
	"os"
	"time"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// reduce sees to it that a closed log has its manifest.
func reduce(log *entry.Log) (empty bool, err error) {
	if log.Manifest != nil {
		return log.Manifest.Empty(), nil
	}
	if err := log.CloseAbandoned(); err != nil {
		return false, err
	}
	// The entry's age counts from its command, however late it is reduced.
	if state, _ := disk.ByPath(log.Dir + "/" + entry.FileName).Look(); state.Exists() {
		_ = disk.ByPath(log.Dir + "/" + manifest.FileName).SetModified(state.Modified)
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
	rows, _ := disk.ByPath(ref.Dir + "/" + manifest.FileName).Look()
	if err != nil || ref.Open || ref.Expired {
		return exactWeight(ref)
	}
	return m.Bytes + rows.Size + entryOverhead
}

// ageOf returns the time since an entry's last change.
func ageOf(ref Ref) time.Duration {
	for _, name := range []string{manifest.FileName, entry.FileName} {
		if info, err := os.Lstat(ref.Dir + "/" + name); err == nil {
			return time.Since(info.ModTime())
		}
	}
	return time.Since(time.Unix(0, ref.At))
}

// rebindRestored gives the folders that an undo has brought back, under new
// inodes, the entries of the projects that were there.
func (s Store) rebindRestored(undo *manifest.Manifest) {
	_ = undo.Each(func(row manifest.Row) {
		if row.Kind != manifest.Change || row.Before.IsFolder() || !row.After.IsFolder() {
			return
		}
		if b := readBinding(s.projectDir(row.Path)); b.project == row.Path {
			b.id = identify(row.Path)
			_ = s.writeBinding(b)
		}
	})
}

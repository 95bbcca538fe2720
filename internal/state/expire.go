package state

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Retention is how long the records of an idle session are kept.
const Retention = 30 * 24 * time.Hour

const day = 24 * time.Hour

// Life returns how long a record of the area lasts after its last change.
func (a Area) Life() time.Duration {
	switch a {
	case Once, Dialogs, Passes:
		return time.Hour
	case Stops, Refused, Blocks:
		return day
	case SessionSettings, Offers, Scopes, Notices, Trails, Running, Launches, Conversations, Sockets, Servers:
		return Retention
	}
	return math.MaxInt64 // until its maker removes it
}

// Expire removes the area's files that have outlasted its Life, and returns the
// others, oldest first. What cannot be removed is left for the next time.
func (a Area) Expire() []fs.FileInfo {
	dir := a.Path()
	entries, _ := os.ReadDir(dir)
	var kept []fs.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || info.IsDir() {
			continue
		}
		if time.Since(info.ModTime()) > a.Life() {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		} else {
			kept = append(kept, info)
		}
	}
	slices.SortStableFunc(kept, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return kept
}

// ExpireFolders removes the area's folders in which the file named marker has
// outlasted its Life. A folder without that file stays.
func (a Area) ExpireFolders(marker string) {
	entries, _ := os.ReadDir(a.Path())
	for _, entry := range entries {
		if info, err := os.Stat(a.Path(entry.Name(), marker)); err == nil && time.Since(info.ModTime()) > a.Life() {
			_ = os.RemoveAll(a.Path(entry.Name()))
		}
	}
}

// Due reports true at most once a day, for an area that is too large to expire
// at every write.
func (a Area) Due() bool {
	if Dir() == "" {
		return false
	}
	stamp := a.Path() + ".pruned"
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()).Abs() < day {
		return false
	}
	return os.WriteFile(stamp, nil, 0o600) == nil
}

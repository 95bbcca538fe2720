//go:build unix

package record

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// Ahead keeps the targets as they are now, in a partial entry. The entry is
// closed by Store.CloseAbandoned, which the next entry and every reader call,
// but not while the process of that id runs; 0 stands for none.
func Ahead(spec Spec, process int, targets []Target) (Summary, error) {
	r, h := &Recorder{spec: spec}, spec.header()
	h.Partial, h.Process = true, process
	r.start(h)
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	var done []string
	for _, target := range targets {
		k, _ := r.around(target.Path, true)
		if err != nil || k != kept || slices.ContainsFunc(done, func(tree string) bool { return paths.Within(target.Path, tree) }) {
			continue
		}
		var covered string
		if covered, err = r.ahead(target); covered != "" {
			done = append(done, covered)
		}
	}
	if r.log != nil {
		r.heartbeat.Stop()
		_ = unix.Close(r.copies)
		r.log.Release()
	}
	summary := Summary{Stored: r.log != nil, Losses: r.losses, First: r.firstLoss}
	r.log = nil
	return summary, err
}

// ahead returns the path at and below which it has left nothing to keep, if any.
func (r *Recorder) ahead(target Target) (covered string, err error) {
	var cursor disk.Cursor
	defer cursor.Close()
	path := target.Path
	state, err := cursor.Look(path)
	if err != nil {
		return path, r.untraceable(path, err)
	}
	if state.Exists() {
		name, _ := cursor.Name(path)
		if state.IsFolder() && !target.Tree {
			if k, _ := r.kindOf(path, true); k != kept {
				return "", nil
			}
			return "", r.touch(name, state, metadata)
		}
		_, err = r.touchTree(name, state, nil)
		return path, err
	}
	// Missing folders on the way will be new too.
	for dir, _ := disk.Split(path); r.spec.Root(dir) != ""; dir, _ = disk.Split(dir) {
		if above, _ := cursor.Look(dir); above.Exists() {
			break
		}
		path = dir
	}
	return path, r.record(func() error { return nil }, entry.Record{Kind: entry.Absent, Path: path})
}

//go:build unix

package entry

import (
	"math"
	"time"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// CloseAbandoned closes a log whose writer is gone, of either format. What has
// changed after the writer's last heartbeat is someone else's work.
func (l *Log) CloseAbandoned() error {
	// The command can write a little longer than its supervisor is seen alive.
	const grace = 150 * time.Millisecond
	if m, err := manifest.Open(l.Dir); err == nil { // the writer got that far
		l.Manifest, l.End, l.Closed = m, End{m.Bytes, m.Finished}, true
		return nil
	}
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	switch lastSeen := info.ModTime(); {
	case l.Closed:
		return l.close(math.MaxInt64, lastSeen)
	case l.Partial:
		l.Finished = true
		return l.close(math.MaxInt64, time.Now())
	default:
		if err := l.dropUnmade(); err != nil {
			return err
		}
		return l.close(lastSeen.Add(grace).UnixNano(), lastSeen)
	}
}

// dropUnmade leaves out the last frame if its call was never made. In format 1 it
// also leaves out what an earlier attempt to close the log has written. The file
// stays as it is, with its time, in case this attempt fails too.
func (l *Log) dropUnmade() error {
	var last []Record
	var closing int64
	err := l.Frames(func(records []Record) {
		if kind := records[0].Kind; l.format == 1 && closing == 0 && (kind == Leave || kind == Late) {
			closing = l.last
		}
		last = append(last[:0], records...)
		l.arriving = arriving(l.arriving, records[len(records)-1])
	})
	if closing != 0 {
		l.size = closing
	} else if !happened(last) {
		l.size = l.last
	}
	return err
}

// arriving returns the folder whose content is still being listed after a record.
// Only that of a folder from outside is listed after its call, and not before.
func arriving(folder string, r Record) string {
	isImport := r.Kind == Create && r.State.Inode != 0
	switch {
	case disk.Within(r.Path, folder) && isImport, r.Kind == Skip, r.Kind == Forget:
		return folder
	case isImport && r.State.IsFolder():
		return r.Path
	}
	return ""
}

// happened reports whether the disk shows a sign of the call.
func happened(records []Record) bool {
	var cursor disk.Cursor
	defer cursor.Close()
	unmade := false
	for _, r := range records {
		if r.Kind > Swap && r.Kind != Drop {
			continue
		}
		now, err := cursor.Look(r.Path)
		switch r.Kind {
		case Remove, Drop, Move, Swap:
			if err != nil || now.Inode != r.State.Inode || now.Type() != r.State.Type() {
				return true
			}
			// Another file may have been given the inode since.
			if r.Kind == Remove && !now.IsFolder() && now.Version != r.State.Version && now.Links < 2 {
				return true
			}
			unmade = true
		case Create:
			unmade = unmade || err == nil && !now.Exists()
		}
	}
	return !unmade
}

package journaltest

import (
	"path/filepath"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/record"
)

// Through makes a call as a supervisor would, by way of the recorder.
func Through(recorder *record.Recorder, call Call) error {
	var cursors [2]disk.Cursor
	defer cursors[0].Close()
	defer cursors[1].Close()
	var names [2]disk.Name
	for i, path := range []string{call.Path, call.To} {
		if path == "" {
			continue
		}
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if path = filepath.Join(dir, filepath.Base(path)); err == nil && (call.Verb == Write || call.Verb == Chmod) {
			path, err = filepath.EvalSymlinks(path)
		}
		if err == nil {
			names[i], err = cursors[i].Name(path)
		}
		if err != nil {
			return err
		}
	}
	state, err := names[0].Look()
	if err != nil {
		return err
	}
	file := record.File{Path: names[0].Path, State: state, Steady: true}
	switch call.Verb {
	case Create, MakeDir:
		return recorder.Create(names[0], call.Verb == MakeDir, call.Make)
	case Write:
		return recorder.Write(file, call.Make)
	case Chmod:
		return recorder.Alter(file, call.Make)
	case Unlink:
		return recorder.Remove(names[0], record.Unlink, call.Make)
	case Rmdir:
		return recorder.Remove(names[0], record.RemoveFolder, call.Make)
	case Link:
		return recorder.Link(file, names[1], call.Make)
	}
	return recorder.Rename(names[0], names[1], call.Verb == Exchange, call.Make)
}

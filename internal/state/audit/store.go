package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/state"
)

// openTrail costs one system call, except for a session's first record.
func openTrail(path string) (*appender, error) {
	file, err := openAppender(path, 0)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := state.Trails.Create(); err != nil {
		return nil, err
	}
	if state.Trails.Due() {
		state.Trails.Expire()
		state.Notices.Expire()
	}
	return openAppender(path, os.O_CREATE)
}

// Remove deletes a session's trail. The audit_log keeps its copy.
func Remove(sessionID string) error {
	return nameMissing(sessionID, os.Remove(trailPath(sessionID)))
}

// Check returns an error if a session has no trail.
func Check(sessionID string) error {
	_, err := os.Stat(trailPath(sessionID))
	return nameMissing(sessionID, err)
}

func nameMissing(sessionID string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return hint.Wrap(fmt.Errorf("session %q has no audit trail", sessionID), "guardrun audit shows every session")
	}
	return err
}

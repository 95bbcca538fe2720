package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/guardrun/guardrun/internal/expire"
	"github.com/guardrun/guardrun/internal/hint"
	"github.com/guardrun/guardrun/internal/session"
)

const pruneInterval = 24 * time.Hour

// openTrail costs one system call, except for a session's first record.
func openTrail(path string) (*appender, error) {
	file, err := openAppender(path, 0)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	prune(filepath.Dir(path))
	return openAppender(path, os.O_CREATE)
}

// prune removes the records of idle sessions, at most once in pruneInterval.
func prune(dir string) {
	stamp := dir + ".pruned"
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()).Abs() < pruneInterval {
		return
	}
	if os.WriteFile(stamp, nil, 0o600) == nil {
		expire.Files(dir, session.Retention)
		session.Prune()
	}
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

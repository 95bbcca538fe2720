//go:build unix

package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/state"
)

// storeObstacle returns why the undo store could take no entry. It makes nothing.
func (s *Setup) storeObstacle() error {
	kept := s.Store()
	if kept.Dir == "" {
		return state.ErrNoHome
	}
	if err := kept.Check(); err != nil {
		return err
	}
	for dir := kept.Dir; ; dir = filepath.Dir(dir) {
		switch err := unix.Access(dir, unix.W_OK|unix.X_OK); {
		case err == nil:
			return nil
		case !errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("the undo store cannot be written in %s: %w", dir, err)
		}
	}
}

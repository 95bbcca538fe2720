//go:build unix

package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/hint"
)

const (
	format, firstFormat = "2", "1"
	// Names with these prefixes are being deleted, and written.
	gonePrefix, draftPrefix = "gone-", "gone-draft-"
)

// Check returns an error unless the store is missing or usable. It migrates a
// store of the first format.
func (s Store) Check() error {
	if err := s.open(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Prepare is Check, and makes the store if it is missing.
func (s Store) Prepare() error {
	if err := s.open(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	s.makeReserve()
	return s.writeFile(s.Dir+"/format", format+"\n")
}

func (s Store) open() error {
	text, err := os.ReadFile(s.Dir + "/format")
	found := strings.TrimSpace(string(text))
	switch {
	case err != nil:
		return fmt.Errorf("cannot read the undo store: %w", err)
	case found == format:
		return nil
	case found == firstFormat:
		return s.migrate()
	case found != "" && strings.Trim(found, "0123456789") == "":
		return hint.Wrap(fmt.Errorf("the undo store %s has format %s, from a newer guardrun", s.Dir, found),
			"upgrade guardrun, or empty the store with guardrun changes forget --all")
	}
	return hint.Wrap(fmt.Errorf("the undo store %s is damaged: its format file holds no version", s.Dir),
		"guardrun changes forget --all empties the store")
}

// writeFile replaces a small file of the store in one step. Like the rest of
// the store it is not synced, since a command waits for it.
func (s Store) writeFile(name, text string) error {
	draft, err := os.CreateTemp(s.Dir, draftPrefix)
	if err != nil {
		return err
	}
	_, err = draft.WriteString(text)
	if err = errors.Join(err, draft.Chmod(0o600), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), name)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

// makeFolder does not heed the umask, which in a supervisor is the command's.
func makeFolder(dir string) error {
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeFolder(path.Dir(dir)); err == nil {
			err = os.Mkdir(dir, 0o700)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Chmod(dir, 0o700)
}

// lockFile waits for an exclusive lock on a file or folder.
func lockFile(name string) (unlock func(), err error) {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(fd, unix.LOCK_EX)
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, &fs.PathError{Op: "lock", Path: name, Err: err}
	}
	return func() {
		_ = unix.Flock(fd, unix.LOCK_UN) // a child that is being started shares the descriptor
		_ = unix.Close(fd)
	}, nil
}

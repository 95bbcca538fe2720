package atomicfile

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// lockWait is bounded because any process that can read a lock file can hold it.
const lockWait = 30 * time.Second

// Lock takes an exclusive lock on the file at path, creating it and its folder
// if need be. The lock ends with unlock or with the process. Lock a file of its
// own, not one that Write replaces.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	for deadline := time.Now().Add(lockWait); ; time.Sleep(3 * time.Millisecond) {
		busy, err := tryLock(file)
		if err == nil {
			return unlock, nil
		}
		if !busy || time.Now().After(deadline) {
			unlock()
			return nil, fmt.Errorf("cannot lock %s: %w", path, err)
		}
	}
}

// Locked reports whether someone holds the lock on the file at path.
func Locked(path string) bool {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	busy, _ := tryLock(file)
	return busy
}

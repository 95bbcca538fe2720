//go:build unix

package approval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/state"
)

// Each file in state.Consoles and state.Waiting is locked by its maker for as long
// as it counts. A process drops such a lock by closing any descriptor of the file,
// so it must not look into an area where it holds one.
//
// A file's name is a random stem and one of these endings. A console answers by
// renaming a held question to STEM.allow-SCOPE, .prefix-SCOPE, .acts-SCOPE or .deny-SCOPE: that
// needs no disk space, and of two answers, or an answer and a withdrawal, one wins.
const (
	newEnding  = ".new" // not locked yet
	heldEnding = ".held"
)

const pollInterval = 50 * time.Millisecond

var (
	errConsoleGone = errors.New("the console was closed")
	errRemoved     = errors.New("the question was withdrawn")
	errTimeout     = errors.New("nobody answered in time")
)

// hold makes a locked file, and returns it and its path without the ending.
func hold(a state.Area, data []byte) (*os.File, string, error) {
	if err := a.Create(); err != nil {
		return nil, "", err
	}
	stem := a.Path(randomName())
	file, err := os.OpenFile(stem+newEnding, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, "", err
	}
	if err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err == nil {
		_, err = file.Write(data)
	}
	if err == nil {
		err = os.Rename(stem+newEnding, stem+heldEnding)
	}
	if err != nil {
		_ = os.Remove(stem + newEnding)
		_ = file.Close()
		return nil, "", err
	}
	return file, stem, nil
}

// held returns the stems of the held files, and removes what dead processes left.
func held(a state.Area) []string {
	entries, _ := os.ReadDir(a.Path())
	var stems []string
	for _, entry := range entries {
		path := a.Path(entry.Name())
		if filepath.Ext(path) == newEnding {
			if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
				continue
			}
		}
		switch locked, err := writeLocked(path); {
		case err != nil:
		case !locked:
			_ = os.Remove(path)
		case filepath.Ext(path) == heldEnding:
			stems = append(stems, strings.TrimSuffix(path, heldEnding))
		}
	}
	return stems
}

// writeLocked asks what stands in the way of a read lock. Only a write lock does,
// and that takes a descriptor open for writing.
func writeLocked(path string) (bool, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }()
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock)
	return lock.Type == unix.F_WRLCK, err
}

func consoleRunning() bool {
	return len(held(state.Consoles)) > 0
}

func askConsole(q *question) (reply, error) {
	data, err := json.Marshal(q)
	if err != nil {
		return reply{}, err
	}
	file, stem, err := hold(state.Waiting, data)
	if err != nil {
		return reply{}, fmt.Errorf("the console could not be asked: %w", err)
	}
	defer func() { _ = file.Close() }()
	notice.Say("waiting for the user's answer in guardrun approve", "")
	why := await(stem, q)
	if os.Remove(stem+heldEnding) == nil {
		return reply{}, why
	}
	for _, scope := range []config.Scope{"", config.ScopeSession, config.ScopeLocal, config.ScopeProject, config.ScopeUser} {
		for _, r := range []reply{{scope: scope}, {allow: true, scope: scope}, {allow: true, scope: scope, prefix: true}, {allow: true, scope: scope, acts: true}} {
			if os.Remove(stem+r.ending()) == nil {
				return r, nil
			}
		}
	}
	return reply{}, why
}

// await returns once there is nothing to wait for. The error is the cause, if
// there turns out to be no answer.
func await(stem string, q *question) error {
	for {
		if _, err := os.Lstat(stem + heldEnding); errors.Is(err, fs.ErrNotExist) {
			return errRemoved
		}
		if !consoleRunning() {
			return errConsoleGone
		}
		if q.callerGone() {
			return errAbandoned
		}
		if time.Now().After(q.Deadline) {
			return errTimeout
		}
		time.Sleep(pollInterval)
	}
}

func (r reply) ending() string {
	if r.acts {
		return ".acts-" + string(r.scope)
	}
	if r.prefix {
		return ".prefix-" + string(r.scope)
	}
	if r.allow {
		return ".allow-" + string(r.scope)
	}
	return ".deny-" + string(r.scope)
}

// send fails if the question has been withdrawn or answered elsewhere.
func (r reply) send(stem string) error {
	return os.Rename(stem+heldEnding, stem+r.ending())
}

func randomName() string {
	return strconv.FormatUint(rand.Uint64(), 16) // it is unique, not secret
}

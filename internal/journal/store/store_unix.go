//go:build unix

package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

const (
	format = "1"
	// An entry lies in this folder of its project until its log is closed.
	openFolder = "open"
	// A folder with this prefix is being deleted.
	gonePrefix = "gone-"
)

// Ref names an entry's folder.
type Ref struct {
	Dir, ID string
	Open    bool
	name    string // it starts with the time
}

// Check returns an error unless the store is missing, or of this format.
func (s Store) Check() error {
	if _, err := s.version(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s Store) version() (string, error) {
	text, err := os.ReadFile(s.Dir + "/format")
	found := strings.TrimSpace(string(text))
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot read the undo store: %w", err)
	case found == format:
		return found, nil
	case found != "" && strings.Trim(found, "0123456789") == "":
		return "", hint.Wrap(fmt.Errorf("the undo store %s has format %s, from a newer guardrun", s.Dir, found),
			"upgrade guardrun, or empty the store with guardrun changes forget --all")
	}
	return "", hint.Wrap(fmt.Errorf("the undo store %s is damaged: its format file holds no version", s.Dir),
		"guardrun changes forget --all empties the store")
}

// Prepare makes the store if it is missing.
func (s Store) Prepare() error {
	if _, err := s.version(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	draft := fmt.Sprintf("%s/%sformat-%d", s.Dir, gonePrefix, os.Getpid())
	if err := os.WriteFile(draft, []byte(format+"\n"), 0o600); err != nil {
		_ = os.Remove(draft)
		return err
	}
	return os.Rename(draft, s.Dir+"/format")
}

func (s Store) projectDir(project string) string {
	sum := sha256.Sum256([]byte(project))
	return s.Dir + "/" + hex.EncodeToString(sum[:8])
}

// Begin starts an entry, whose log stays locked until it is released.
func (s Store) Begin(h entry.Header) (*entry.Log, error) {
	if h.ID == "" || strings.ContainsAny(h.ID, "/\x00") {
		return nil, fmt.Errorf("%q cannot be an entry's id", h.ID)
	}
	if err := s.Prepare(); err != nil {
		return nil, err
	}
	s.CloseAbandoned(h.Project)
	h.At = time.Now().UnixNano()
	dir := fmt.Sprintf("%s/%s/%016x-%s", s.projectDir(h.Project), openFolder, h.At, h.ID)
	if err := makeFolder(dir); err != nil {
		return nil, err
	}
	log, err := entry.Begin(dir, h)
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return log, err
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

// Shelve puts an entry whose log has been closed among the others, or deletes
// it if it has turned out to change nothing.
func (s Store) Shelve(log *entry.Log) error {
	const cheapToRead = 256 << 10
	if log.Size() < cheapToRead && !log.Gap && len(log.Undoes) == 0 {
		if tree, err := log.Tree(); err == nil && tree.Empty() {
			return s.remove(log.Dir)
		}
	}
	dir := s.projectDir(log.Project) + "/" + path.Base(log.Dir)
	if err := unix.Rename(log.Dir, dir); err != nil {
		return err
	}
	log.Dir = dir
	s.account(func(u *usage) { u.bytes += weight(log) })
	return nil
}

// CloseAbandoned closes the project's entries that no process will. It comes
// before any other change, which would blur how their commands left things.
func (s Store) CloseAbandoned(project string) {
	for _, ref := range refs(s.projectDir(project)+"/"+openFolder, true) {
		log, err := entry.Open(ref.Dir)
		if err != nil {
			continue
		}
		if !commandRuns(log.Header) && log.Lock() && (log.Closed || log.CloseAbandoned() == nil) {
			_ = s.Shelve(log)
		}
		log.Release()
	}
}

// commandRuns reports whether a partial entry's command is still at work. After
// a day its process id is more likely another's.
func commandRuns(h entry.Header) bool {
	return h.Process > 0 && h.Process != os.Getpid() && time.Since(time.Unix(0, h.At)) < 24*time.Hour && unix.Kill(h.Process, 0) == nil
}

// Readable returns an error if List would miss entries of the project.
func (s Store) Readable(project string) error {
	for _, dir := range []string{s.projectDir(project), s.projectDir(project) + "/" + openFolder} {
		if err := unix.Access(dir+"/.", unix.R_OK); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot read the undo store: %s: %w", dir, err)
		}
	}
	return nil
}

// List returns the project's entries, oldest first.
func (s Store) List(project string) []Ref {
	return list(s.projectDir(project))
}

func list(projectDir string) []Ref {
	// In this order, an entry that is shelved meanwhile is seen twice, not never.
	open := refs(projectDir+"/"+openFolder, true)
	all := append(refs(projectDir, false), open...)
	slices.SortFunc(all, ByAge)
	return slices.CompactFunc(all, func(a, b Ref) bool { return a.name == b.name })
}

// ByAge puts older entries first, and a shelved one before its open self.
func ByAge(a, b Ref) int {
	if order := strings.Compare(a.name, b.name); order != 0 || a.Open == b.Open {
		return order
	} else if a.Open {
		return 1
	}
	return -1
}

// All returns the entries of all projects, oldest first.
func (s Store) All() (all []Ref) {
	projects, _ := os.ReadDir(s.Dir)
	for _, project := range projects {
		if project.IsDir() && !strings.HasPrefix(project.Name(), gonePrefix) {
			all = append(all, list(s.Dir+"/"+project.Name())...)
		}
	}
	slices.SortFunc(all, ByAge)
	return all
}

func refs(dir string, open bool) (found []Ref) {
	_ = disk.ByPath(dir).Each(func(name disk.Name) error {
		if _, id, ok := strings.Cut(name.Base, "-"); ok {
			found = append(found, Ref{name.Path, id, open, name.Base})
		}
		return nil
	})
	return found
}

// Lock makes the undos of a project take turns.
func (s Store) Lock(project string) (unlock func(), err error) {
	folder, err := os.Open(s.projectDir(project))
	if errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil
	} else if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(folder.Fd()), unix.LOCK_EX)
	}
	return func() { _ = folder.Close() }, err
}

// ErrInUse is the error for an entry that is being written or undone.
var ErrInUse = errors.New("its command is still running")

// Remove deletes an entry, unless it is in use.
func (s Store) Remove(ref Ref) error { return s.removeAfter(ref, func(entry.Header) {}) }

// removeAfter is Remove, which first calls note if the entry will go, can be read and
// has changed something.
func (s Store) removeAfter(ref Ref, note func(entry.Header)) error {
	if log, err := entry.Open(ref.Dir); err == nil {
		defer log.Release()
		if ref.Open && commandRuns(log.Header) || !log.Lock() {
			return ErrInUse
		}
		if _, idle := log.Idle(); !idle {
			note(log.Header)
		}
	} else if info, err := os.Lstat(ref.Dir); err == nil && ref.Open && time.Since(info.ModTime()) < time.Minute {
		return ErrInUse // its log is about to be written
	}
	return s.remove(ref.Dir)
}

// remove first takes the entry out of sight, so that half of one is never read.
func (s Store) remove(dir string) error {
	gone := s.Dir + "/" + gonePrefix + path.Base(dir)
	if err := unix.Rename(dir, gone); err != nil {
		gone = dir // a full disk may have no room for another name
	}
	return os.RemoveAll(gone)
}

// Empty deletes every entry that is not in use, and whatever else is in the
// store. It returns how many entries went, and how many stay.
func (s Store) Empty() (removed, inUse int, err error) {
	usable := s.Check() == nil
	for _, ref := range s.All() {
		if failed := s.Remove(ref); errors.Is(failed, ErrInUse) {
			inUse++
		} else {
			removed, err = removed+1, errors.Join(err, failed)
		}
	}
	// The folder itself stays, for running supervisors have their rights on it.
	rest, _ := os.ReadDir(s.Dir)
	for _, item := range rest {
		if inUse == 0 && (item.Name() != "format" || !usable) || strings.HasPrefix(item.Name(), gonePrefix) {
			err = errors.Join(err, os.RemoveAll(s.Dir+"/"+item.Name()))
		}
	}
	return removed, inUse, err
}

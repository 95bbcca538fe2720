package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/expire"
	"github.com/guardrun/guardrun/internal/hint"
	"github.com/guardrun/guardrun/internal/home"
	"github.com/guardrun/guardrun/internal/session"
)

const (
	onceLife        = time.Hour
	refusedLife     = 24 * time.Hour
	maxRefused      = 1000
	maxRefusedBytes = 64 << 20
)

// An area is a folder of one kind of record.
type area string

const (
	onceArea    area = "once"    // an empty file for each one-time approval
	refusedArea area = "refused" // the questions that approve ID can answer
)

var errNoHome = errors.New("there is no home folder to keep approvals in: set HOME or XDG_STATE_HOME")

// path returns "" without a home, which names no file.
func (a area) path(name string) string {
	state := home.StateDir()
	if state == "" {
		return ""
	}
	return filepath.Join(state, "approval", string(a), name)
}

func (a area) create() error {
	if a.path("") == "" {
		return errNoHome
	}
	return os.MkdirAll(a.path(""), 0o700)
}

func randomName() string {
	return strconv.FormatUint(rand.Uint64(), 16) // it is unique, not secret
}

func onceKey(project, text string) string {
	sum := sha256.Sum256([]byte(project + "\x00" + text))
	return "v1-" + hex.EncodeToString(sum[:])
}

// allowOnce lets the next request with this key pass. Approvals of the same key
// do not add up.
func allowOnce(key string) error {
	if err := onceArea.create(); err != nil {
		return err
	}
	expire.Files(onceArea.path(""), onceLife)
	return os.WriteFile(onceArea.path(key), nil, 0o600)
}

// useOnce claims an approval by renaming it, which only one process can do.
func useOnce(project, text string) bool {
	claimed := onceArea.path("used-" + randomName())
	if os.Rename(onceArea.path(onceKey(project, text)), claimed) != nil {
		return false
	}
	info, err := os.Lstat(claimed)
	_ = os.Remove(claimed)
	return err == nil && time.Since(info.ModTime()).Abs() <= onceLife
}

func refusedPath(id string) string {
	return refusedArea.path(session.Name(id) + ".json")
}

func keepRefused(q *question) error {
	if err := refusedArea.create(); err != nil {
		return err
	}
	files, size := 1, int64(0)
	for _, info := range slices.Backward(expire.Files(refusedArea.path(""), refusedLife)) {
		if files, size = files+1, size+info.Size(); files > maxRefused || size > maxRefusedBytes {
			_ = os.Remove(refusedArea.path(info.Name()))
		}
	}
	data, err := json.Marshal(q)
	if err != nil {
		return err
	}
	// Nobody knows the id before this returns, so nobody reads a part.
	if err := os.WriteFile(refusedPath(q.ID), data, 0o600); err != nil {
		_ = os.Remove(refusedPath(q.ID))
		return err
	}
	return nil
}

// Approve allows the refused command of a decision once, and describes it to out.
func Approve(id string, out io.Writer) error {
	expire.Files(refusedArea.path(""), refusedLife)
	path := refusedPath(strings.ToLower(strings.TrimSpace(id)))
	q, err := readQuestion(path)
	if err == nil {
		// Of several that approve the same id, only one gets past this.
		err = os.Rename(path, path+".taken")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return hint.Wrap(fmt.Errorf("no refused command has the id %q", id),
			"an id works once, for 24 hours, and only if nobody could be asked; run the command again for a new one")
	}
	if err != nil {
		return err
	}
	if err := allowOnce(filepath.Base(q.Key)); err != nil {
		return errors.Join(err, os.Rename(path+".taken", path))
	}
	_ = os.Remove(path + ".taken")

	const width = 80
	var text strings.Builder
	for _, r := range q.receipt(width) {
		text.WriteString(r.label + r.text + "\n")
	}
	_, err = io.WriteString(out, text.String())
	return err
}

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

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/session"
)

const (
	maxRefused      = 1000
	maxRefusedBytes = 64 << 20
)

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
	if err := state.Once.Create(); err != nil {
		return err
	}
	state.Once.Expire()
	return os.WriteFile(state.Once.Path(key), nil, 0o600)
}

// useOnce claims an approval by renaming it, which only one process can do.
func useOnce(project, text string) bool {
	claimed := state.Once.Path("used-" + randomName())
	if os.Rename(state.Once.Path(onceKey(project, text)), claimed) != nil {
		return false
	}
	info, err := os.Lstat(claimed)
	_ = os.Remove(claimed)
	return err == nil && time.Since(info.ModTime()).Abs() <= state.Once.Life()
}

func refusedPath(id string) string {
	return state.Refused.Path(session.Name(id) + ".json")
}

func keepRefused(q *question) error {
	if err := state.Refused.Create(); err != nil {
		return err
	}
	files, size := 1, int64(0)
	for _, info := range slices.Backward(state.Refused.Expire()) {
		if files, size = files+1, size+info.Size(); files > maxRefused || size > maxRefusedBytes {
			_ = os.Remove(state.Refused.Path(info.Name()))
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
	state.Refused.Expire()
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

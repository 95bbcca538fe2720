// Package session names the session that a command belongs to.
package session

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/state"
)

const (
	maxID   = 100
	maxStem = 32
)

// ID returns explicit, else an id for the project and the day. The result
// has passed through Name.
func ID(explicit, projectDir string) string {
	if explicit != "" {
		return Name(explicit)
	}
	return derive(filepath.Base(projectDir), projectDir) + time.Now().Format("-20060102")
}

// Name returns id if it is a plain file name, else a plain name that stands for
// this id alone.
func Name(id string) string {
	if len(id) <= maxID && id == plain(id) && filepath.IsLocal(id) {
		return id
	}
	return derive(id, id)
}

// derive returns a name that reads like label and is unique to key.
func derive(label, key string) string {
	stem := strings.ReplaceAll(plain(label), ".", "_")
	if stem == "" {
		stem = "session"
	}
	sum := sha256.Sum256([]byte(key))
	return stem[:min(len(stem), maxStem)] + "-" + hex.EncodeToString(sum[:6])
}

func plain(text string) string {
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("._-", r) {
			return r
		}
		return -1
	}, text), ".-")
}

// Once reports whether this is the session's first call for topic. Where that
// cannot be recorded, every call is the first.
func Once(id, topic string) bool {
	path := state.Notices.Path(Name(id) + "+" + Name(topic))
	if _, err := os.Lstat(path); err == nil {
		return false
	}
	_ = state.Notices.Create()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return !errors.Is(err, fs.ErrExist)
	}
	_ = file.Close()
	return true
}

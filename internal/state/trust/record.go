package trust

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/state"
)

// A stored record is the header with a checksum of the rest, the kind of trust,
// and then Dir and each of Texts, after a line with its size in bytes.
const (
	header        = "guardrun-trust 1 "
	kindExplicit  = "explicit"
	kindImplicit  = "implicit"
	maxRecordSize = 3 * MaxSize
)

// ErrDamaged is the cause of an error about a record that cannot be understood.
var ErrDamaged = errors.New("is damaged, or was written by a newer guardrun")

// Key returns a file name that stands for text.
func Key(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// repositoryDir holds the records of a repository's work trees.
func repositoryDir(repository string) string {
	return state.Trust.Path(Key(repository))
}

// AllowedFile returns the path of the settings that guardrun allow has added for a
// repository. No command can write them, so they need no trust and grant none.
// They lie among its records, and Revoke forgets them too.
func AllowedFile(repository string) string {
	return state.Trust.Path(Key(repository), "allowed.toml")
}

func recordName(project, repository string) string {
	return filepath.Join(Key(repository), Key(project))
}

func (r Record) encode() string {
	kind := kindImplicit
	if r.Explicit {
		kind = kindExplicit
	}
	body := kind + "\n"
	for _, field := range r.fields() {
		body += strconv.Itoa(len(*field)) + "\n" + *field + "\n"
	}
	return header + Key(body) + "\n" + body
}

func (r *Record) fields() [3]*string {
	return [3]*string{&r.Dir, &r.Texts[Shared], &r.Texts[Local]}
}

func decode(text string) (r Record, ok bool) {
	first, body, _ := strings.Cut(text, "\n")
	if first != header+Key(body) {
		return r, false
	}
	kind, body, _ := strings.Cut(body, "\n")
	r.Explicit = kind == kindExplicit
	for _, field := range r.fields() {
		line, rest, _ := strings.Cut(body, "\n")
		size, err := strconv.Atoi(line)
		if err != nil || size < 0 || size >= len(rest) {
			return r, false
		}
		*field, body = rest[:size], rest[size+1:]
	}
	return r, body == ""
}

// load returns the record of exactly this work tree, or nil.
func load(project, repository string) (*Record, error) {
	path := state.Trust.Path(recordName(project, repository))
	file, err := os.OpenFile(path, readFlags, 0)
	if errors.Is(err, fs.ErrNotExist) || Missing(err) && !isFolder(state.Dir()) {
		return nil, nil
	}
	text, err := readOpened(path, file, err, maxRecordSize)
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	record, ok := decode(text)
	if !ok {
		return nil, hint.Wrap(fmt.Errorf("the trust record of %s (%s) %w", project, path, ErrDamaged),
			"in that folder, guardrun trust pins the settings again and guardrun untrust forgets the project")
	}
	return &record, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Save stores the record of one work tree. The caller holds state.LockSettings.
func Save(project, repository string, r Record) error {
	return state.Trust.Write(recordName(project, repository), []byte(r.encode()))
}

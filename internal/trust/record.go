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

	"github.com/guardrun/guardrun/internal/atomicfile"
	"github.com/guardrun/guardrun/internal/hint"
	"github.com/guardrun/guardrun/internal/home"
)

// A stored record is five lines: the header with a checksum of the rest, the
// kind of trust, and the quoted Dir and Texts.
const (
	header        = "guardrun-trust 1 "
	kindExplicit  = "explicit"
	kindImplicit  = "implicit"
	maxRecordSize = 16 * MaxSize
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
	return filepath.Join(home.StateDir(), "trust", Key(repository))
}

func recordPath(project, repository string) string {
	return filepath.Join(repositoryDir(repository), Key(project))
}

func (r Record) encode() string {
	kind := kindImplicit
	if r.Explicit {
		kind = kindExplicit
	}
	body := fmt.Sprintf("%s\n%q\n%q\n%q\n", kind, r.Dir, r.Texts[Shared], r.Texts[Local])
	return header + Key(body) + "\n" + body
}

func decode(text string) (r Record, ok bool) {
	first, body, _ := strings.Cut(text, "\n")
	lines := strings.Split(body, "\n")
	if first != header+Key(body) || len(lines) != 5 {
		return r, false
	}
	r.Explicit = lines[0] == kindExplicit
	for i, field := range []*string{&r.Dir, &r.Texts[Shared], &r.Texts[Local]} {
		var err error
		if *field, err = strconv.Unquote(lines[i+1]); err != nil {
			return r, false
		}
	}
	return r, true
}

// load returns the record of exactly this work tree, or nil.
func load(project, repository string) (*Record, error) {
	path := recordPath(project, repository)
	file, err := os.OpenFile(path, readFlags, 0)
	if errors.Is(err, fs.ErrNotExist) || Missing(err) && !isFolder(home.StateDir()) {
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

// Save stores the record of one work tree. The caller holds Lock.
func Save(project, repository string, r Record) error {
	return atomicfile.Write(recordPath(project, repository), []byte(r.encode()), 0o600)
}

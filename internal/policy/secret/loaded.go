package secret

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

// The variables in which direnv and mise record what they have loaded.
const (
	direnvDiff  = "DIRENV_DIFF"
	miseDiff    = "__MISE_DIFF"
	miseSession = "__MISE_SESSION"
)

// loaded tells which variables direnv or mise took from a project. It unpacks their
// records only when asked.
type loaded struct {
	env     []string
	records map[string]func() []byte
	direnv  func() map[string]string
	mise    func() (own, others string)
}

func loadedIn(env []string, project string) loaded {
	l := loaded{env: env, records: map[string]func() []byte{}}
	for _, name := range []string{direnvDiff, miseDiff, miseSession} {
		l.records[name] = sync.OnceValue(func() []byte { return unpack(getenv(env, name)) })
	}
	inProject := func(path string) bool { return project != "" && paths.Within(paths.Real(path), project) }
	l.direnv = sync.OnceValue(func() map[string]string {
		var diff struct{ N map[string]string }
		if dir, ok := strings.CutPrefix(getenv(env, "DIRENV_DIR"), "-"); ok && inProject(dir) {
			_ = json.Unmarshal(l.records[direnvDiff](), &diff) // without a record, nothing is the project's
		}
		return diff.N
	})
	l.mise = sync.OnceValues(func() (own, others string) {
		for _, file := range miseFiles(l.records[miseSession]()) {
			if inProject(file) {
				own += smallfile.Text(file) + "\n"
			} else {
				others += smallfile.Text(file) + "\n"
			}
		}
		return own, others
	})
	return l
}

// isProjects reports whether the project's own settings gave a variable its value.
func (l loaded) isProjects(name, value string) bool {
	if l.direnv()[name] == value {
		return true
	}
	if !bytes.Contains(l.records[miseDiff](), append(packed(name), packed(value)...)) {
		return false
	}
	// mise does not record which file set a variable. A command can edit only the project's.
	own, others := l.mise()
	return Mentions(own, name) && !Mentions(others, name)
}

// recordsOf returns the records that hold one of the variables, or a value that the
// project's has replaced.
func (l loaded) recordsOf(withheld []vocab.Variable) (list []vocab.Variable) {
	for _, name := range []string{direnvDiff, miseDiff, miseSession} {
		record := string(l.records[name]())
		if record != "" && !slices.ContainsFunc(withheld, func(v vocab.Variable) bool { return v.Name == name }) &&
			(slices.ContainsFunc(withheld, func(v vocab.Variable) bool { return strings.Contains(record, v.Name) }) ||
				slices.ContainsFunc(l.env, func(entry string) bool {
					name, value, _ := strings.Cut(entry, "=")
					return strings.Count(record, name) > 1 && Looks(name, value)
				})) {
			list = append(list, vocab.Variable{Name: name, Value: getenv(l.env, name)})
		}
	}
	return list
}

// IsRecord reports whether a variable is direnv's or mise's own, which no command misses.
func IsRecord(name string) bool { return name == direnvDiff || name == miseDiff || name == miseSession }

func getenv(env []string, name string) string {
	for _, entry := range env {
		if found, value, _ := strings.Cut(entry, "="); found == name {
			return value
		}
	}
	return ""
}

// unpack undoes zlib and Base64, of which direnv uses the URL alphabet and mise the other.
func unpack(text string) []byte {
	if text == "" {
		return nil
	}
	data, _ := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(text))
	reader, err := zlib.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	data, _ = io.ReadAll(io.LimitReader(reader, smallfile.MaxSize))
	return data
}

// packed returns a string as MessagePack, in which mise writes its records.
func packed(text string) []byte {
	switch n := len(text); {
	case n < 1<<5:
		return append([]byte{0xa0 | byte(n)}, text...)
	case n < 1<<8:
		return append([]byte{0xd9, byte(n)}, text...)
	default:
		return append(binary.BigEndian.AppendUint16([]byte{0xda}, uint16(n)), text...)
	}
}

// miseFiles returns the files that mise's session lists as its sources.
func miseFiles(session []byte) (files []string) {
	for _, key := range []string{"loaded_configs", "watch_files"} {
		_, rest, _ := bytes.Cut(session, packed(key))
		count, rest := header(rest, 0x90, 0x0f, 0, 0xdc)
		for range count {
			var size int
			if size, rest = header(rest, 0xa0, 0x1f, 0xd9, 0xda); size > len(rest) {
				break
			}
			if file := string(rest[:size]); filepath.IsAbs(file) && !slices.Contains(files, file) {
				files = append(files, file)
			}
			rest = rest[size:]
		}
	}
	return files
}

// header cuts off the length of a MessagePack array or string. It lies in the masked bits
// of the short type, or in the one or two bytes after the other types.
func header(data []byte, short, mask, oneByte, twoBytes byte) (length int, rest []byte) {
	switch {
	case len(data) < 3:
		return 0, nil
	case data[0]&^mask == short:
		return int(data[0] & mask), data[1:]
	case data[0] == oneByte:
		return int(data[1]), data[2:]
	case data[0] == twoBytes:
		return int(binary.BigEndian.Uint16(data[1:])), data[3:]
	}
	return 0, nil
}

// Mentions reports whether text has a variable's name as a word of its own.
func Mentions(text, name string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isAlphanumeric(r) && r != '_' }) {
		if word == name {
			return true
		}
	}
	return false
}

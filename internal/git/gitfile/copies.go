package gitfile

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git's name for a content, not a defence
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// Copies says which files git has a copy of. It remembers each index that it has
// read. The zero value is ready.
type Copies struct {
	ids     map[string]map[string][]byte // by git directory, then by path
	folders map[string][2]string         // the top and the git directory for a folder
}

// Holder returns the git directory whose index has the file with the content that
// it has now. In doubt, as when a filter has changed the content, it returns "".
func (c *Copies) Holder(file string, info fs.FileInfo) string {
	_, gitDir, name := c.locate(file)
	id := c.ids[gitDir][name]
	if len(id) == 0 {
		return ""
	}
	content, err := os.Readlink(file)
	if err != nil {
		content = read(file)
	}
	if !isBlob(id, strings.NewReader(content), info.Size()) {
		return ""
	}
	return gitDir
}

// Blob returns the id under which the index has a file, if that is the id of this
// content, and else "". The file need not exist.
func (c *Copies) Blob(file string, content io.Reader, size int64) string {
	_, gitDir, name := c.locate(file)
	if id := c.ids[gitDir][name]; len(id) > 0 && isBlob(id, content, size) {
		return hex.EncodeToString(id)
	}
	return ""
}

func isBlob(id []byte, content io.Reader, size int64) bool {
	digest := sha1.New() //nolint:gosec // see the import
	if len(id) == sha256.Size {
		digest = sha256.New()
	}
	_, _ = fmt.Fprintf(digest, "blob %d\x00", size)
	_, err := io.Copy(digest, content)
	return err == nil && bytes.Equal(digest.Sum(nil), id)
}

// Tracks reports whether the index has the file, or a file in the folder.
func (c *Copies) Tracks(file string) bool {
	_, gitDir, name := c.locate(file)
	_, ok := c.ids[gitDir][name]
	return ok
}

// Ignores reports whether git's patterns exclude a file or folder.
func (c *Copies) Ignores(file string, isFolder bool) bool {
	top, gitDir, name := c.locate(file)
	return top != "" && excluded(top, gitDir, strings.Split(name, "/"), isFolder)
}

// locate returns the repository around a file, with its index read, and the file's name there.
func (c *Copies) locate(file string) (top, gitDir, name string) {
	if c.ids == nil {
		c.ids, c.folders = map[string]map[string][]byte{}, map[string][2]string{}
	}
	found, known := c.folders[path.Dir(file)]
	if !known && path.IsAbs(file) {
		found[0], found[1] = repository(path.Dir(file))
		c.folders[path.Dir(file)] = found
	}
	if top, gitDir = found[0], found[1]; top != "" && c.ids[gitDir] == nil {
		c.ids[gitDir] = indexedIDs([]byte(read(gitDir + "/index")))
	}
	return top, gitDir, strings.TrimPrefix(file[len(top):], "/")
}

// indexedIDs lists the folders too, with no id.
func indexedIDs(index []byte) map[string][]byte {
	const modeSize = 4
	for _, idSize := range idSizes() {
		ids := map[string][]byte{}
		if _, ok := entries(index, idSize, func(name, meaning []byte) {
			ids[string(name)] = bytes.Clone(meaning[modeSize : modeSize+idSize])
			for end := bytes.LastIndexByte(name, '/'); end > 0 && ids[string(name[:end])] == nil; end = bytes.LastIndexByte(name[:end], '/') {
				ids[string(name[:end])] = []byte{}
			}
		}); ok {
			return ids
		}
	}
	return map[string][]byte{}
}

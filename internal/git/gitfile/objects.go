package gitfile

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // git's name for a content, not a defence
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
)

// Objects says which contents git has stored, in any commit or in none. It keeps
// the packs' indexes open until it is closed. The zero value is ready.
type Objects struct {
	dirs  map[string]string     // the folder of objects, by a file's folder
	packs map[string][]*os.File // by the folder of objects
}

// Has reports whether the repository around a file has this content. The file need
// not exist. Objects that are borrowed from another repository do not count.
func (o *Objects) Has(file string, content []byte) bool {
	dir := o.locate(path.Dir(file))
	if dir == "" {
		return false
	}
	blob := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
	short, long := sha1.Sum(blob), sha256.Sum256(blob) //nolint:gosec // see the import
	return slices.ContainsFunc([][]byte{short[:], long[:]}, func(id []byte) bool {
		name := hex.EncodeToString(id)
		_, err := os.Lstat(dir + "/" + name[:2] + "/" + name[2:])
		return err == nil || slices.ContainsFunc(o.packs[dir], func(idx *os.File) bool { return PackHas(idx, id) })
	})
}

func (o *Objects) locate(folder string) string {
	dir, known := o.dirs[folder]
	if known || !path.IsAbs(folder) {
		return dir
	}
	if o.dirs == nil {
		o.dirs, o.packs = map[string]string{}, map[string][]*os.File{}
	}
	if _, gitDir := repository(folder); gitDir != "" {
		dir = from(gitDir, cmp.Or(strings.TrimSpace(read(gitDir+"/commondir")), ".")) + "/objects"
	}
	o.dirs[folder] = dir
	if _, listed := o.packs[dir]; listed || dir == "" {
		return dir
	}
	o.packs[dir] = nil
	entries, _ := os.ReadDir(dir + "/pack")
	for _, entry := range entries {
		if !entry.Type().IsRegular() || path.Ext(entry.Name()) != ".idx" {
			continue
		}
		if idx, err := os.Open(dir + "/pack/" + entry.Name()); err == nil {
			o.packs[dir] = append(o.packs[dir], idx)
		}
	}
	return dir
}

// Close releases the packs' indexes.
func (o *Objects) Close() {
	for _, indexes := range o.packs {
		for _, idx := range indexes {
			_ = idx.Close()
		}
	}
	*o = Objects{}
}

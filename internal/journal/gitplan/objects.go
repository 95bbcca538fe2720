package gitplan

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitfile"
)

// objects says which objects a repository has after the undo. Someone may have
// pruned what a ref needs, and git cannot work with a ref that leads nowhere.
type objects struct {
	*view
	indexes  []string
	restored map[string][]byte // the indexes that are not on disk yet
	borrows  bool              // from alternates or a promisor remote, which are not looked into
}

func newObjects(v *view) *objects {
	o := &objects{view: v, restored: map[string][]byte{}, borrows: v.file("objects/info/alternates").Exists || !v.file("objects").Folder}
	for _, path := range v.files("objects/pack") {
		o.borrows = o.borrows || strings.HasSuffix(path, ".promisor")
		if strings.HasSuffix(path, ".idx") {
			o.indexes = append(o.indexes, path)
		}
	}
	return o
}

// lacks reports whether value is the id of an object that is gone.
func (o *objects) lacks(value string) bool {
	id, err := hex.DecodeString(value)
	if err != nil || strings.Trim(value, "0") == "" || o.borrows || o.file("objects/"+value[:2]+"/"+value[2:]).Exists {
		return false
	}
	return !slices.ContainsFunc(o.indexes, func(path string) bool { return o.packHas(path, id) })
}

func (o *objects) packHas(path string, id []byte) bool {
	var idx io.ReaderAt
	if _, planned := o.planned[path]; planned {
		if _, known := o.restored[path]; !known {
			o.restored[path], _ = o.read(path)
		}
		idx = bytes.NewReader(o.restored[path])
	} else {
		file, err := o.open(path)
		if err != nil {
			return false
		}
		defer func() { _ = file.Close() }()
		idx = file
	}
	return gitfile.PackHas(idx, id)
}

// ancestry returns a commit and its nearest ancestors. It reads only loose objects,
// which recent commits are, so it ends at one that has been packed.
func (o *objects) ancestry(tip string) map[string]bool {
	const maxCommits = 1000
	found := map[string]bool{}
	for queue := []string{tip}; len(queue) > 0 && len(found) < maxCommits; queue = queue[1:] {
		if id := queue[0]; !found[id] {
			found[id], queue = true, append(queue, o.parents(id)...)
		}
	}
	return found
}

// parents returns those of a loose commit. They follow its first line, which names the tree.
func (o *objects) parents(id string) (ids []string) {
	if _, err := hex.DecodeString(id); err != nil || id == "" || o.root == nil {
		return nil
	}
	file, err := o.open("objects/" + id[:2] + "/" + id[2:])
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	content, err := zlib.NewReader(file)
	if err != nil {
		return nil
	}
	const maxHeader = 4096
	lines := bufio.NewScanner(io.LimitReader(content, maxHeader))
	if !lines.Scan() || !strings.HasPrefix(lines.Text(), "commit ") {
		return nil
	}
	for lines.Scan() && strings.HasPrefix(lines.Text(), "parent ") {
		ids = append(ids, strings.TrimPrefix(lines.Text(), "parent "))
	}
	return ids
}

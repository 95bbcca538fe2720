//go:build unix

package record

import (
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// A kind says whether the changes in a folder are recorded.
type kind uint8

const (
	kept        kind = iota
	rebuildable      // nothing in it is worth keeping
	outside          // it is in no kept root
	unknown          // not looked at yet
)

// A folder is a node of the tree of folders that calls have touched. It moves
// with its folder, so what was decided at the first touch stays decided.
type folder struct {
	below      map[string]*folder
	kind       kind
	made       bool // by the command
	holdsOlder bool // something that the command did not make has been moved below it
}

func (f *folder) put(name string, inner *folder) {
	if f.below == nil {
		f.below = map[string]*folder{}
	}
	f.below[strings.Clone(name)] = inner
}

// kindOf returns the kind of the folder dir, and its node if it has one. With
// the lock held only for reading, learn is false and the kind may be unknown.
func (r *Recorder) kindOf(dir string, learn bool) (kind, *folder) {
	root := r.spec.Root(dir)
	if root == "" {
		return outside, nil
	}
	return r.descend(dir, root, learn)
}

func (r *Recorder) descend(dir, root string, learn bool) (kind, *folder) {
	f := &r.top
	for start := 1; start < len(dir); {
		end := len(dir)
		if i := strings.IndexByte(dir[start:], '/'); i >= 0 {
			end = start + i
		}
		inner := f.below[dir[start:end]]
		switch {
		case f.kind == rebuildable && start > len(root):
			return rebuildable, nil
		case inner != nil:
		case !learn:
			return unknown, nil
		default:
			inner = &folder{}
			if end > len(root) && entry.Skips(&r.header, dir[:end], &r.ignorer) {
				inner.kind = rebuildable
				r.mention(entry.Record{Kind: entry.Skip, Path: dir[:end]})
			}
			f.put(dir[start:end], inner)
		}
		f, start = inner, end+1
	}
	return f.kind, f
}

// around returns the kind and the node of the folder that holds path. A root
// counts as lying in a kept folder.
func (r *Recorder) around(path string, learn bool) (kind, *folder) {
	root := r.spec.Root(path)
	if root == "" {
		return outside, nil
	}
	dir, _ := disk.Split(path)
	return r.descend(dir, root, learn)
}

// setFolder makes inner, which may be nil, the node at path.
func (r *Recorder) setFolder(path string, inner *folder) {
	_, base := disk.Split(path)
	switch k, parent := r.around(path, true); {
	case k != kept:
	case inner == nil:
		delete(parent.below, base)
	default:
		parent.put(base, inner)
	}
}

// noteOlder tells the folders above path that something older has arrived there.
func (r *Recorder) noteOlder(path string) {
	dir, _ := disk.Split(path)
	f := &r.top
	for name := range strings.SplitSeq(dir[1:], "/") {
		if f = f.below[name]; f == nil {
			return
		}
		f.holdsOlder = true
	}
}

// skipIfRebuildable stops recording in a folder that the command has made, if a
// marker file or a new name has since made it rebuildable.
func (r *Recorder) skipIfRebuildable(dir string) bool {
	k, f := r.kindOf(dir, true)
	if k != kept || !f.made || f.holdsOlder || !entry.Skips(&r.header, dir, &r.ignorer) {
		return false
	}
	f.kind, f.below = rebuildable, nil
	r.mention(entry.Record{Kind: entry.Skip, Path: dir})
	return true
}

// Keeps reports whether a change to what is at a resolved path now would be
// kept, as far as its place decides that.
func (s Spec) Keeps(path string) bool {
	r := New(s)
	k, _ := r.around(path, true)
	if state, _ := disk.ByPath(path).Look(); state.IsFolder() {
		k, _ = r.kindOf(path, true)
	}
	return k == kept
}

package journal

import (
	"os"
	"slices"
	"testing"

	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

// reuseNumbers rewrites the latest entry as if each file that it put in another's place had got
// that one's inode number. ext4 does that at times, if the store is on another filesystem.
func (r *rig) reuseNumbers() {
	refs := r.Store.All()
	e, _ := open(refs[len(refs)-1])
	r.must(e.load())
	for i, row := range e.Rows {
		if row.Kind == manifest.Change && row.Before.Exists() && row.After.Exists() {
			e.Rows[i].Before.Inode = row.After.Inode
		}
	}
	r.must(manifest.New(e.Ref.Dir, e.Header, e.Totals, slices.Values(e.Rows)).Write())
}

func TestRedoOfLinksThatGetTheNumberOfTheFileTheyReplace(t *testing.T) {
	r := newRig(t, "")
	a, b := r.Project+"/a", r.Project+"/b"
	create := func(text string) journaltest.Call {
		return journaltest.Call{Verb: journaltest.Create, Path: b, Make: func() error { return os.WriteFile(b, []byte(text), 0o644) }}
	}
	unlink := func(path string) journaltest.Call {
		return journaltest.Call{Verb: journaltest.Unlink, Path: path, Make: func() error { return os.Remove(path) }}
	}
	link := journaltest.Call{Verb: journaltest.Link, Path: b, To: a, Make: func() error { return os.Link(b, a) }}
	r.must(create("old").Make())
	for _, calls := range [][]journaltest.Call{{unlink(b), create("linked"), link}, {unlink(a), unlink(b), create("the last")}} {
		r.command(func(around func(journaltest.Call) error) {
			for _, call := range calls {
				r.must(around(call))
			}
		})
	}
	done := r.snapshot()
	second, first := r.undo(Selection{}).Redo, r.undo(Selection{}).Redo
	r.undo(Selection{ID: first})
	r.reuseNumbers()
	r.undo(Selection{ID: second})
	r.expect(done, "after the redos")
}

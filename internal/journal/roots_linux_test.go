package journal

import (
	"os"
	"testing"

	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

func TestWorkThatWasMovedIntoAnotherCommandsRootIsAConflict(t *testing.T) {
	for _, c := range []struct {
		name  string
		verb  journaltest.Verb
		moved string
	}{
		{"a deletion's folder", journaltest.Unlink, "d"},
		{"an edit's folder", journaltest.Write, "d"},
		{"an edited file", journaltest.Write, "d/e/f"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, "")
			file, other := r.Project+"/d/e/f", r.Project+"/other"
			r.must(os.MkdirAll(r.Project+"/d/e", 0o755))
			r.must(os.WriteFile(file, []byte("old"), 0o644))
			start := r.snapshot()
			id := r.command(func(around func(journaltest.Call) error) {
				r.must(around(journaltest.Call{Verb: c.verb, Path: file, Make: func() error {
					if c.verb == journaltest.Unlink {
						return os.Remove(file)
					}
					return os.WriteFile(file, []byte("newer"), 0o644)
				}}))
				r.must(around(journaltest.Call{Verb: journaltest.Create, Path: other, Make: func() error { return os.WriteFile(other, nil, 0o644) }}))
			})
			wider, from, to := r.spec(), r.Project+"/"+c.moved, r.elsewhere+"/moved"
			wider.Roots = append(wider.Roots, r.elsewhere)
			recorder := record.New(wider)
			r.must(journaltest.Through(recorder, journaltest.Call{Verb: journaltest.Rename, Path: from, To: to, Make: func() error { return os.Rename(from, to) }}))
			recorder.Close()

			moved := r.snapshot()
			for _, force := range []bool{false, true} {
				result, err := r.Undo(Selection{ID: id}, Options{ID: r.nextID(), Force: force})
				if err != nil || len(result.Conflicts) == 0 || result.Since != id {
					t.Fatalf("with force %v: %+v, %v", force, result, err)
				}
				r.expect(moved, "after the conflict")
			}
			result, err := r.Undo(Selection{ID: id}, Options{ID: r.nextID(), SkipConflicts: true})
			if _, kept := r.snapshot()["other"]; err != nil || result.Complete() || kept {
				t.Fatalf("with the conflict skipped: %+v, %v", result, err)
			}
			r.undo(Selection{Since: id})
			r.expect(start, "after the undo of both")
		})
	}
}

package journal

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

func (r *rig) write(name, text string) string {
	path := filepath.Join(r.Project, name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(path, []byte(text), 0o644))
	return path
}

func truncating(path string) journaltest.Call {
	return journaltest.Call{Verb: journaltest.Write, Path: path, Make: func() error { return os.Truncate(path, 0) }}
}

func TestStrictRefusesWhatCannotBeKept(t *testing.T) {
	r := newRig(t, "")
	r.strict, r.Store.MaxCopy = true, 10
	path, before := r.write("large", strings.Repeat("x", 11)), r.snapshot()
	refused := func(why string) {
		r.command(func(around func(journaltest.Call) error) {
			if loss, ok := errors.AsType[*record.Loss](around(truncating(path))); !ok || !strings.Contains(loss.Reason, why) {
				t.Errorf("got %v, want a loss because of %q", loss, why)
			}
		})
		r.expect(before, "after the refusal")
	}
	r.must(r.spec().Promise())
	refused("max_copy")
	r.Store.MaxCopy = 100
	r.must(os.WriteFile(r.Store.Dir+"/format", []byte("3"), 0o600))
	if refused("newer"); r.spec().Promise() == nil {
		t.Error("a newer store promises to keep")
	}
}

func TestWhichPlacesAreKept(t *testing.T) {
	r := newRig(t, "")
	r.write(".git/info/exclude", "node_modules")
	r.write("node_modules/x/f", "")
	old, spec := r.write("src/f", ""), r.spec()
	if !spec.Keeps(old) || !spec.Keeps(r.Project+"/missing") || spec.Keeps(r.Project+"/node_modules") || spec.Keeps(r.elsewhere) {
		t.Error("Keeps is wrong")
	}
}

func TestPartialEntriesAndTheirSum(t *testing.T) {
	r := newRig(t, "")
	edited, unchanged, made := r.write("edited", "old"), r.write("unchanged", "old"), r.Project+"/d/made"
	before := r.snapshot()
	for _, text := range []string{"new", "newer"} {
		_, err := record.Ahead(r.spec(), 0, []record.Target{{Path: edited}, {Path: unchanged}, {Path: made}})
		r.must(err)
		r.write("edited", text)
		r.write("d/made", text)
	}
	entries, err := r.Entries(r.session)
	r.must(err)
	sum, err := r.Sum(r.session)
	r.must(err)
	if diff := cmp.Diff([]Change{{Path: "d/made", Kind: Created}, {Path: "edited", Kind: Modified}}, sum.Files); diff != "" || len(entries) != 2 {
		t.Errorf("%d entries (-want +got):\n%s", len(entries), diff)
	}
	r.undo(Selection{Session: r.session})
	r.expect(before, "after the undo")
}

// The other process is quicker than the recorder's first look at the file.
func TestAFileThatAnotherGaveAnotherTypeAtOnce(t *testing.T) {
	r := newRig(t, "")
	path, before := r.write("f", "old"), r.snapshot()
	r.command(func(around func(journaltest.Call) error) {
		r.must(around(truncating(path)))
		r.must(errors.Join(os.Remove(path), os.Symlink("theirs", path)))
	})
	if result, err := r.Undo(Selection{}, Options{ID: r.nextID()}); err != nil || len(result.Conflicts) != 1 {
		t.Fatalf("got %v and the conflicts %q", err, result.Conflicts)
	}
	_, err := r.Undo(Selection{}, Options{ID: r.nextID(), Force: true})
	r.must(err)
	r.expect(before, "after the forced undo")
}

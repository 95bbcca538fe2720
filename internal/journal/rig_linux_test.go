package journal

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/journal/store"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

// TestMain gives up root, for whom no mode means anything.
func TestMain(m *testing.M) {
	const nobody = 65534
	if flag.Parse(); os.Getuid() == 0 {
		for _, err := range []error{flag.Set("test.testlogfile", ""), syscall.Setgroups(nil), syscall.Setgid(nobody), syscall.Setuid(nobody), unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0)} {
			if err != nil {
				log.Fatal(err)
			}
		}
	}
	if err := os.Setenv("HOME", "/nonexistent"); err != nil {
		log.Fatal(err)
	}
	if encoded := os.Getenv(victimVariable); encoded != "" {
		var v victim
		if err := json.Unmarshal([]byte(encoded), &v); err != nil {
			log.Fatal(err)
		}
		if err := v.run(); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// A rig stands in for the supervisor: it takes real calls through a recorder.
type rig struct {
	*testing.T
	Journal
	elsewhere string
	session   string
	strict    bool
	count     int
	history   []string
}

func scratch(t *testing.T, parent string) string {
	dir, err := os.MkdirTemp(parent, "journal")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
			if entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		_ = os.RemoveAll(dir)
	})
	return dir
}

func newRig(t *testing.T, storeParent string) *rig {
	top := scratch(t, "")
	r := &rig{T: t, elsewhere: top + "/elsewhere", session: "one"}
	r.Project, r.Store = top+"/project", store.Store{Dir: scratch(t, storeParent) + "/undo", MaxSize: 1 << 30, MaxCopy: 1 << 20, MaxDays: 14}
	r.must(os.Mkdir(r.Project, 0o755))
	r.must(os.Mkdir(r.elsewhere, 0o755))
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) nextID() string {
	r.count++
	return fmt.Sprint("dec_", r.count)
}

func (r *rig) spec() record.Spec {
	return record.Spec{Store: r.Store, ID: r.nextID(), Session: r.session, Project: r.Project, Roots: []string{r.Project}, Strict: r.strict}
}

// command records what act does with the function that it is given.
func (r *rig) command(act func(around func(journaltest.Call) error)) (id string) {
	spec := r.spec()
	recorder := record.New(spec)
	r.history = append(r.history, "# "+spec.ID)
	act(func(call journaltest.Call) error {
		err := journaltest.Through(recorder, call)
		if err == nil {
			r.history = append(r.history, fmt.Sprintf("%s %q %q", call.Verb, relative(call.Path, r.Project), relative(call.To, r.Project)))
		}
		return err
	})
	recorder.Close()
	return spec.ID
}

func (r *rig) snapshot() journaltest.Tree {
	r.Helper()
	tree, err := journaltest.Snapshot(r.Project)
	r.must(err)
	return tree
}

func (r *rig) expect(want journaltest.Tree, when string) {
	r.Helper()
	if diff := cmp.Diff(want, r.snapshot()); diff != "" {
		r.fail("%s (-want +got):\n%s", when, diff)
	}
}

func (r *rig) fail(format, what, detail string) {
	r.Helper()
	for _, line := range r.history {
		r.Log(line)
	}
	r.logRows()
	r.Fatalf(format, what, detail)
}

func (r *rig) logRows() {
	side := func(s manifest.Side) string {
		if !s.Exists() {
			return "-"
		}
		return fmt.Sprintf("[%o i%d n%d %dB t%d c%d sum %.2x copy %d]", s.Mode, s.Inode%1000, s.Links, s.Size, s.Modified/1e5%1e5, s.Changed/1e5%1e5, s.Sum, s.Copy)
	}
	ids := map[int64]string{}
	for _, ref := range r.Store.All() {
		e, _ := open(ref)
		r.must(e.load())
		ids[e.At] = ref.ID
		for i, row := range e.Rows {
			r.Logf("%s/%d: %d %q %q %s %s from %s/%d", ref.ID, i, row.Kind, relative(row.From, r.Project), relative(row.Path, r.Project), side(row.Before), side(row.After), ids[row.Origin.Entry], row.Origin.Row)
		}
	}
}

// undo fails the test unless everything comes back.
func (r *rig) undo(s Selection) Result {
	r.Helper()
	result, err := r.Undo(s, Options{ID: r.nextID()})
	r.history = append(r.history, fmt.Sprintf("# undo %+v as %s", s, result.Redo))
	if err != nil || !result.Complete() || len(result.Stayed) > 0 {
		r.fail("undo: %s, %s", fmt.Sprint(err), fmt.Sprintf("%q %q %q", result.Conflicts, result.NotKept, result.Stayed))
	}
	return result
}

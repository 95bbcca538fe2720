package record_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/journal/store"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

// A rig is a project and a store, in folders that the test has made.
type rig struct {
	*testing.T
	project string
	store   store.Store
}

func newRig(t *testing.T) *rig {
	return &rig{t, t.TempDir(), store.Store{Dir: t.TempDir() + "/undo", MaxSize: 1 << 30, MaxCopy: 1 << 26, MaxDays: 14}}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// A command makes its calls through a recorder.
type command struct {
	*rig
	*record.Recorder
}

func (r *rig) start(id string) command {
	recorder := record.New(record.Spec{Store: r.store, ID: id, Session: "s", Project: r.project, Roots: []string{r.project}, Strict: true})
	recorder.FindJobs()
	r.Cleanup(func() { recorder.Close() })
	return command{r, recorder}
}

func (r *rig) path(name string) string { return r.project + "/" + name }

// write is a person's edit.
func (r *rig) write(name, text string) { r.must(os.WriteFile(r.path(name), []byte(text), 0o644)) }

func (c command) call(verb journaltest.Verb, name, to string, perform func() error) {
	c.Helper()
	if to != "" {
		to = c.path(to)
	}
	c.must(journaltest.Through(c.Recorder, journaltest.Call{Verb: verb, Path: c.path(name), To: to, Make: perform}))
}

func (c command) open(name string) (file *os.File) {
	verb := journaltest.Write
	if _, err := os.Lstat(c.path(name)); err != nil {
		verb = journaltest.Create
	}
	c.call(verb, name, "", func() (err error) {
		file, err = os.OpenFile(c.path(name), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
		return err
	})
	c.Cleanup(func() { _ = file.Close() })
	return file
}

func (r *rig) add(file *os.File, text string) {
	_, err := file.WriteString(text)
	r.must(err)
}

func (c command) append(name, text string) {
	file := c.open(name)
	c.add(file, text)
	c.must(file.Close())
}

func (c command) mkdir(name string) {
	c.call(journaltest.MakeDir, name, "", func() error { return os.Mkdir(c.path(name), 0o755) })
}

func (c command) remove(verb journaltest.Verb, name string) {
	c.call(verb, name, "", func() error { return os.Remove(c.path(name)) })
}

func (c command) rename(name, to string) {
	c.call(journaltest.Rename, name, to, func() error { return os.Rename(c.path(name), c.path(to)) })
}

// await waits until a running entry's last record is of a kind, and about a file.
func (r *rig) await(id string, kind entry.Kind, name string) {
	r.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		log, err := entry.Open(r.ref(id).Dir)
		r.must(err)
		var last entry.Kind
		r.must(log.Frames(func(records []entry.Record) {
			for _, record := range records {
				if record.Path == r.path(name) || record.To == r.path(name) {
					last = record.Kind
				}
			}
		}))
		if log.Release(); last == kind {
			return
		}
	}
	r.Fatalf("%s has no record of kind %d for %s", id, kind, name)
}

func (r *rig) ref(id string) store.Ref {
	refs, err := r.store.List(r.project)
	r.must(err)
	for _, ref := range refs {
		if ref.ID == id {
			return ref
		}
	}
	return store.Ref{}
}

// rows returns those of a closed entry, or none if there is no such entry.
func (r *rig) rows(id string) (rows []manifest.Row) {
	if dir := r.ref(id).Dir; dir != "" {
		m, err := manifest.Open(dir)
		r.must(err)
		r.must(m.Each(func(row manifest.Row) { rows = append(rows, row) }))
	}
	return rows
}

func (r *rig) content(id string, number uint64) string {
	text, err := os.ReadFile(manifest.CopyPath(r.ref(id).Dir, number))
	r.must(err)
	return string(text)
}

// expect compares an entry's rows. A side shows as its copy, as ? if it has none,
// as / for a folder and as - for no file.
func (r *rig) expect(id string, want ...string) {
	r.Helper()
	show := func(side manifest.Side) string {
		switch {
		case !side.Exists():
			return "-"
		case side.IsFolder():
			return "/"
		case side.Copy == 0:
			return "?"
		}
		return r.content(id, side.Copy)
	}
	var got []string
	for _, row := range r.rows(id) {
		text := fmt.Sprintf("%s: %s > %s", row.Path, show(row.Before), show(row.After))
		if row.Kind == manifest.Move {
			text = row.From + " moves to " + row.Path
		} else if row.Kind == manifest.Release {
			text = row.Path + " is released"
		} else if row.Open {
			text += ", open"
		}
		got = append(got, strings.ReplaceAll(text, r.project+"/", ""))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("the rows of %s (-want +got):\n%s", id, diff)
	}
}

package record_test

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

var seeds = flag.Int("seeds", 100, "how many random commands to record")

// A model has each path's mode, and its content or target.
type model map[string]file

type file struct {
	Mode uint32
	Text string
	ID   disk.ID
}

func (r *rig) model() model {
	m := model{}
	r.must(filepath.WalkDir(r.project, func(path string, _ fs.DirEntry, _ error) error {
		state, err := disk.ByPath(path).Look()
		text := []byte(state.Target)
		if state.IsRegular() {
			text, err = os.ReadFile(path)
		}
		m[path] = file{state.Mode, string(text), state.ID()}
		return err
	}))
	return m
}

func (m model) below(dir string) (paths []string) {
	for path := range m {
		if disk.Within(path, dir) {
			paths = append(paths, path)
		}
	}
	return paths
}

// undo inverts a row, and fails if the model is not as the row says.
func (m model) undo(r *rig, row manifest.Row) {
	now, there := m[row.Path]
	from := row.Path
	if row.Kind == manifest.Move {
		from = row.From
	}
	if dir, _ := disk.Split(from); there != row.After.Exists() || now.Mode&^0o7777 != row.After.Type() || m[dir].Mode&disk.Folder == 0 {
		r.Fatalf("%+v does not fit %+v", row, now)
	}
	switch before := row.Before; {
	case row.Kind == manifest.Move:
		if len(m.below(row.From)) > 0 {
			r.Fatalf("%+v: its source is taken", row)
		}
		for _, path := range m.below(row.Path) {
			m[row.From+path[len(row.Path):]] = m[path]
			delete(m, path)
		}
	case !before.Exists():
		if len(m.below(row.Path)) > 1 {
			r.Fatalf("%+v: it is not empty", row)
		}
		delete(m, row.Path)
	default:
		old := file{before.Mode, before.Target, before.ID()}
		if before.Copy != 0 {
			old.Text = r.content("a", before.Copy)
		} else if before.IsRegular() && now.ID == before.ID() {
			old.Text = now.Text
		}
		m[row.Path] = old
		for path, link := range m {
			if link.ID == old.ID && now.ID == old.ID && before.Links+row.After.Links > 2 && !before.IsFolder() {
				m[path] = old
			}
		}
	}
}

// TestRowsLeadBackToTheStart records random calls, with pauses in which files are
// settled, and inverts the rows on a model of the result.
func TestRowsLeadBackToTheStart(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, random := newRig(t), rand.New(rand.NewPCG(uint64(seed), 1))
			t.Cleanup(func() {
				for path := range r.model() {
					if info, err := os.Lstat(path); err == nil && info.IsDir() {
						_ = os.Chmod(path, 0o700)
					}
				}
			})
			elsewhere := t.TempDir()
			player := journaltest.Player{Root: r.project, Elsewhere: elsewhere, Random: random, Around: func(call journaltest.Call) error {
				if call.Verb == journaltest.Link && seed%2 == 0 {
					return nil
				}
				return call.Make()
			}}
			player.Play(60)
			start, c := r.model(), r.start("a")
			if seed%4 > 1 {
				c.SealAtOnce()
			}
			var calls []string
			player.Around = func(call journaltest.Call) error {
				if random.IntN(20) == 0 {
					time.Sleep(4 * time.Millisecond)
				}
				if call.Verb == journaltest.Link && seed%2 == 0 {
					return nil
				}
				err := journaltest.Through(c.Recorder, call)
				if err == nil {
					calls = append(calls, strings.ReplaceAll(fmt.Sprintf("%s %q %q", call.Verb, call.Path, call.To), r.project, ""))
				}
				return err
			}
			player.Play(10 + seed%80)
			c.Close()
			t.Log(strings.Join(calls, "\n"))
			m, rows := r.model(), r.rows("a")
			for _, row := range slices.Backward(rows) {
				m.undo(r, row)
			}
			for _, tree := range []model{start, m} {
				for path, f := range maps.Clone(tree) {
					tree[path] = file{Mode: f.Mode, Text: f.Text}
				}
			}
			if diff := cmp.Diff(start, m); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

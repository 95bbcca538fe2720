package integration

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

// These tests know the store only by the documented commands and JSON fields, so
// they hold for any later format.

// A listedEntry has the fields of changes --json that a migration must keep.
type listedEntry struct {
	ID, Session, Command, At string
	Files                    []struct {
		Path, Change, From string
		Folder             bool
	}
	Undoes          []string
	Undone, Partial bool
}

func (w *world) listedBy(program string) (entries []listedEntry) {
	w.tb.Helper()
	for line := range strings.Lines(w.Exec(program, "changes", "--json").OK().Stdout) {
		var entry listedEntry
		w.must(json.Unmarshal([]byte(line), &entry))
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		w.tb.Fatalf("%s lists no entry", program)
	}
	return entries
}

func (w *world) latestID(program string) string {
	w.tb.Helper()
	entries := w.listedBy(program)
	return entries[len(entries)-1].ID
}

// storeHistoryWith has a release record a session, and undo its last command. It
// returns the tree before the first command and after each.
func (w *world) storeHistoryWith(released string) []journaltest.Tree {
	w.tb.Helper()
	w.Need("git")
	w.Setenv("GUARDRUN_SESSION", "old")
	w.Bare(`set -e; mkdir -p src/deep docs/empty; echo .env > .gitignore; echo SECRET=1 > .env; chmod 600 .env
		for f in src/a src/b src/deep/c docs/d one two; do echo "$f at first" > $f; done
		seq 300000 > large; ln -s src/a link; ln one src/hard; printf odd > "$(printf 'odd \377\nname')"
		git add src; git commit -qm second; git branch spare`).OK()
	trees := []journaltest.Tree{w.Tree()}
	for _, script := range []string{
		`echo edited >> src/a; sed -i s/first/last/ src/b; echo x > .env; echo x > one; echo x >> large; chmod 755 two; ln -sfn two link`,
		`rm -r docs odd* large src/hard`,
		`mv src lib; mv one swap; mv two one; mv swap two; mkdir -p new/empty; echo new > new/file; mv lib/b new`,
		`git add -A; git commit -qm third; git branch -qD spare`,
		`rm -r lib; echo regretted > README`,
	} {
		w.Exec(released, "--mode", "bypass", "-c", w.unseen("set -e; "+script)).OK()
		trees = append(trees, w.Tree())
	}
	w.Exec(released, "undo").OK()
	w.WantTree(trees[len(trees)-2], "after the release's undo")
	return trees
}

func TestOpensReleasedUndoEntries(t *testing.T) {
	withEachRelease(t, secondRelease, func(t *testing.T, w *world, released string) {
		trees := w.storeHistoryWith(released)
		old := w.listedBy(released)
		if diff := cmp.Diff(old, w.listedBy(binary())); diff != "" || len(old) != len(trees) {
			t.Fatalf("%d entries (-released +now):\n%s", len(old), diff)
		}
		if patch := w.Guardrun("diff", old[1].ID, "docs").OK().Stdout; !strings.Contains(patch, "\n-docs/d at first\n") {
			t.Errorf("the patch lacks the deleted text:\n%s", patch)
		}

		// A plain undo passes over the undone entry, and over its undo.
		redos := []string{old[len(old)-1].ID}
		for _, tree := range slices.Backward(trees[:len(trees)-2]) {
			w.Guardrun("undo").OK()
			w.WantTree(tree, "after an undo")
			redos = slices.Insert(redos, 0, w.latestID(binary()))
		}
		for i, id := range redos {
			w.Guardrun("undo", id).OK()
			w.WantTree(trees[i+1], "after the redo of "+old[i].ID)
		}
		w.Bare("git fsck --full --no-dangling --no-progress").OK().Silent().Prints("")
	})
}

func TestOpensReleasedUndoSession(t *testing.T) {
	withEachRelease(t, secondRelease, func(_ *testing.T, w *world, released string) {
		w.StoreElsewhere() // so that deleted files are copied, and not renamed
		trees := w.storeHistoryWith(released)
		w.Guarded("echo later >> lib/a; rm new/file").OK()
		last := w.Tree()
		w.Guardrun("undo", "--session", "old").OK()
		w.WantTree(trees[0], "after the undo of the session")
		w.Guardrun("undo", w.latestID(binary())).OK()
		w.WantTree(last, "after its redo")
	})
}

func TestOpensReleasedUndoConflicts(t *testing.T) {
	withEachRelease(t, secondRelease, func(_ *testing.T, w *world, released string) {
		before := w.Tree()
		w.Exec(released, "--mode", "bypass", "-c", "echo command > README").OK()
		w.Write("README", "by hand\n")
		edited := w.Tree()
		w.Guardrun("undo").Exits(1)
		w.WantTree(edited, "after the conflict")
		w.Guardrun("undo", "--force").OK()
		w.WantTree(before, "after the forced undo")
		w.Guardrun("undo", w.latestID(binary())).OK()
		w.WantTree(edited, "after its redo")
	})
}

// The release does not read these entries again, so the present program has to close them.
func TestOpensReleasedUnclosedEntries(t *testing.T) {
	for name, store := range map[string]func(w *world, released string){
		"killed": func(w *world, released string) {
			w.Exec(released, "--mode", "bypass", "-c", w.unseen("rm README; mkdir made; echo x > made/file; kill -KILL 0"))
		},
		"partial": func(w *world, released string) {
			w.Exec(released, "--mode", "bypass", "--level", "landlock", "-c", "echo x > README").OK()
		},
		"file tool": func(w *world, released string) {
			w.Exec(released, "trust").OK()
			w.withInput(`{"session_id":"s","cwd":`+jsonText(w.Project)+`,"tool_name":"Write","tool_input":{"file_path":"README"}}`,
				released, "--mode", "auto", "hook", "claude").OK()
			w.Write("README", "written\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withEachRelease(t, secondRelease, func(t *testing.T, w *world, released string) {
				before := w.Tree()
				store(w, released)
				after := w.Tree()
				if cmp.Equal(before, after) {
					t.Fatal("nothing has changed")
				}
				w.Await("the entry's end", func() bool {
					return !strings.Contains(w.Guardrun("changes", "--json").OK().Stdout, `"running":true`)
				})
				w.Guardrun("undo").OK()
				w.WantTree(before, "after the undo")
				w.Guardrun("undo", w.latestID(binary())).OK()
				w.WantTree(after, "after the redo")
			})
		})
	}
}

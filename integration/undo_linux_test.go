package integration

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

// workInProgress fills a project with all that git does not have yet.
const workInProgress = `set -e
mkdir -p src/deep/er data empty
printf '.env\ndata/\nnode_modules/\n' > .gitignore
for f in src/a.txt src/b.txt src/deep/er/c.txt .env.example; do echo "$f as committed" > $f; done
printf '#!/bin/sh\n' > run.sh; chmod 755 run.sh; ln -s src/a.txt link
git add -A; git commit -qm second
git checkout -qb unpushed; echo work > feature; git add feature; git commit -qm feature; git checkout -q main
echo stashed >> src/a.txt; git stash -q
echo staged >> src/b.txt; git add src/b.txt
echo edited >> src/a.txt
echo SECRET=1 > .env; chmod 600 .env
echo rows > data/table.csv; head -c 300000 /dev/urandom > data/blob
for n in 1 2 3; do echo note $n > n$n.txt; done
echo shared > hard1; ln hard1 src/deep/hard2
printf odd > "$(printf 'odd \377\nname')"
git init -q nested; echo inner > nested/file; git -C nested add file; git -C nested commit -qm inner
`

func (w *world) Tree() journaltest.Tree {
	w.tb.Helper()
	tree, err := journaltest.Snapshot(w.Project)
	w.must(err)
	return tree
}

// WantTree allows further objects in a repository, since undo deletes none.
func (w *world) WantTree(want journaltest.Tree, when string) {
	w.tb.Helper()
	got := w.Tree()
	maps.DeleteFunc(got, func(path, _ string) bool {
		repository, _, isObject := strings.Cut(path, ".git/objects/")
		return isObject && want[path] == "" && want[repository+".git/objects"] != ""
	})
	if diff := cmp.Diff(want, got); diff != "" {
		w.tb.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

// Changes returns the project's entries.
func (w *world) Changes(options ...string) (entries []journal.Entry) {
	w.tb.Helper()
	for line := range strings.Lines(w.Guardrun(append([]string{"changes", "--json"}, options...)...).OK().Stdout) {
		var entry journal.Entry
		w.must(json.Unmarshal([]byte(line), &entry))
		entries = append(entries, entry)
	}
	return entries
}

func (w *world) LastChange() journal.Entry {
	w.tb.Helper()
	entries := w.Changes()
	if len(entries) == 0 {
		w.tb.Fatal("there is no entry")
	}
	return entries[len(entries)-1]
}

func (w *world) UndoStore() string {
	if state := w.Getenv("XDG_STATE_HOME"); state != "" {
		return state + "/guardrun/undo"
	}
	return w.Home + "/.local/state/guardrun/undo"
}

// StoreElsewhere puts the state folder on another filesystem.
func (w *world) StoreElsewhere() {
	dir, err := os.MkdirTemp("/dev/shm", "state")
	w.must(err)
	w.tb.Cleanup(func() { removeTree(dir) })
	w.Own(dir)
	w.Setenv("XDG_STATE_HOME", dir)
}

// Stored returns the contents of all files in the store.
func (w *world) Stored() (contents []string) {
	_ = filepath.WalkDir(w.UndoStore(), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			text, _ := os.ReadFile(path)
			contents = append(contents, string(text))
		}
		return nil
	})
	return contents
}

func (r result) Shows(texts ...string) result {
	r.w.tb.Helper()
	for _, text := range texts {
		r.want(strings.Contains(r.Stdout, text), "on stdout: "+text)
	}
	return r
}

// Each script destroys only what lies in its own world.
var losses = map[string]string{
	"ignored file":    `cp .env.example .env`,
	"edits":           `git show HEAD:src/a.txt > src/a.txt; sed -i s/staged/x/ src/b.txt`,
	"untracked files": `for f in n?.txt; do mv "$f" archive; done`,
	"reset and prune": `git reset -q --hard HEAD~; git stash drop -q; git branch -qD unpushed; git reflog expire --expire=now --all; git prune`,
	"folders":         `rm -rf src data empty nested odd*`,
	"clean":           `git clean -qffdx`,
	"reset":           `git reset -q --hard`,
	"stash clear":     `git stash clear`,
	"commit":          `git add -A 2>/dev/null; git commit -qm all`,
	"gc":              `git branch -qD unpushed; git reflog expire --expire=now --all; git gc -q --prune=now`,
	"switch":          `git stash -qu 2>/dev/null; git switch -q unpushed; git config user.name other`,
	"rmtree":          `python3 -c 'import os, shutil; shutil.rmtree(os.environ["HOME"], ignore_errors=True)'`,
	"sqlite":          `python3 -c 'import sqlite3; c = sqlite3.connect("data/app.db"); c.execute("drop table users"); c.commit(); c.execute("vacuum")'`,
	"chmod":           `chmod -R 700 src run.sh; chmod -R 644 data nested`,
	"move and edit":   `mv src lib; echo x > lib/a.txt; rm lib/deep/er/c.txt; mkdir src; mv lib/b.txt src/a.txt`,
	"swap":            `mv n1.txt t; mv n2.txt n1.txt; mv t n2.txt`,
	"file to folder":  `rm n1.txt; mkdir -p n1.txt/in; echo x > n1.txt/in/f; rm -r data; echo x > data`,
	"links":           `echo x > hard1; echo y >> link; rm hard1; ln n1.txt again; : > again; ln -sfn n2.txt link`,
	"into new folder": `mkdir -p new/in; mv n1.txt src new/in; ln n2.txt new/in/l; echo x > new/in/l; echo x > new/in/n1.txt; rm -r new`,
	"into temporary":  `mv src n1.txt "$TMPDIR"; rm -r "$TMPDIR/src"; ln n2.txt "$TMPDIR/l"; echo x > "$TMPDIR/l"`,
	"open descriptor": `exec 3>>n1.txt 4<n2.txt; rm n1.txt n2.txt; echo x >&3; echo x > /dev/fd/4; python3 -c 'import os; os.ftruncate(3, 0)'`,
	"umask":           `umask 277; echo x > new; rm n1.txt; echo x > n2.txt`,
	"parallel": `for i in 1 2 3 4 5 6 7 8; do (for j in 1 2 3 4 5 6; do
		echo $i >> n1.txt; echo $i > src/f$j; mv src/f$j src/b.txt; mkdir d$j; mv n2.txt d$j; mv d$j/n2.txt .; rm -r d$j; mv data d$i$j; mv d$i$j data; rm data/blob
		done 2>/dev/null) & done; wait`,
	"killed": `rm -r src; echo x > .env; mkdir -p made/in; echo x > made/in/f; mv n1.txt made; exec 3> n2.txt; sleep 0.3; echo late >&3; kill -KILL 0`,
}

func TestUndoTakesBackEachLoss(t *testing.T) {
	t.Parallel()
	for i, name := range slices.Sorted(maps.Keys(losses)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.Need("git", "python3")
			if name == "rmtree" {
				w.Setenv("HOME", w.Root) // the project lies in it
				w.Setenv("XDG_STATE_HOME", w.Outside)
			}
			w.Bare(workInProgress).OK()
			if name == "sqlite" {
				w.Exec("python3", "-c", `import sqlite3; c = sqlite3.connect("data/app.db"); c.execute("create table users as select 1"); c.commit()`).OK()
			}
			script, before := w.Write(w.Outside+"/script", "#!/bin/bash\n"+losses[name]), w.Tree()
			w.Guarded(script)
			after := w.Tree()
			if maps.Equal(before, after) {
				t.Fatal("the script changed nothing")
			}
			w.Guardrun("undo").OK().Silent()
			w.WantTree(before, "after the undo")
			w.Guardrun("undo", w.LastChange().ID).OK().Silent()
			w.WantTree(after, "after the redo")
			w.Guardrun("undo").OK().Silent()
			w.WantTree(before, "after the second undo")

			if i%2 == 0 || name == "killed" {
				w.StoreElsewhere()
				w.Guarded(script)
				w.Guardrun("undo").OK().Silent()
				w.WantTree(before, "with the store on another filesystem")
			}
			w.Bare("git fsck --full --no-dangling --no-progress").OK().Silent().Prints("")
		})
	}
}

func TestChangesListsWhatCommandsChanged(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	w.Bare(workInProgress + "mkdir -p node_modules/x; touch -d yesterday README").OK()
	index := w.Read(".git/index")
	w.Guarded(`./run.sh; git status -s; cat README; echo x > "$TMPDIR/t"; echo x > node_modules/x/f; rmdir missing; true`).OK()
	if stored := strings.Join(w.Stored(), ""); w.Read(".git/index") == index || stored != "2\n" {
		t.Fatalf("git refreshed no index, or the store has more than its format: %q", stored)
	}
	w.Guarded(`: >> README; echo x > tmp; rm tmp; chmod 644 README; mv n1.txt t; mv t n1.txt`).OK()
	if entries := w.Changes(); len(entries) > 0 {
		t.Fatalf("commands that changed nothing have entries: %v", entries)
	}

	const line = `echo x > new; echo x >> n1.txt; rm n2.txt; mv n3.txt src/; sed -i s/a/b/ README; mkdir -p d/e; git status -s`
	w.Guarded(line, "--session", "s1").OK()
	entry := w.LastChange()
	want := []journal.Change{
		{Path: "README", Kind: "modified"}, {Path: "d/e", Kind: "created", Folder: true}, {Path: "n1.txt", Kind: "modified"},
		{Path: "n2.txt", Kind: "deleted"}, {Path: "new", Kind: "created"}, {Path: "src/n3.txt", Kind: "moved", From: "n3.txt"},
	}
	if diff := cmp.Diff(want, entry.Files); diff != "" || entry.Command != line || entry.Session != "s1" {
		t.Errorf("%+v\n%s", entry, diff)
	}
	w.Guardrun("changes").OK().Shows(entry.ID, "2 created, 2 modified, 1 deleted, 1 moved", "echo x > new")
	w.Guardrun("audit").OK().Shows("changed: 2 created, 2 modified", "README")
	w.Guardrun("audit", "--json").OK().Shows(`"id":"`+entry.ID, `"changed":"2 created`)
	w.Guardrun("doctor").OK().Shows("undo", "1 entry")
}

func TestDiffIsAPatchForGit(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	w.Bare(workInProgress + "rm -r empty hard1; chmod 644 .env").OK()
	files := func() journaltest.Tree {
		tree := w.Tree()
		maps.DeleteFunc(tree, func(path, about string) bool { return about[0] == 'd' || strings.HasPrefix(path, ".git/") })
		return tree
	}
	before := files()
	w.Guarded(`printf 'no newline' > n1.txt; rm n2.txt odd*; : > 'new file'; chmod +x n3.txt; mv src lib; echo more >> lib/a.txt
		printf '\0\0\0\0\0\0\0\0\0x' >> data/blob; rm link; echo file > link; ln -s README pointer`, "--session", "s").OK()
	w.Guarded(`echo again >> lib/a.txt; mv n1.txt n4.txt; echo new > n2.txt; git stash drop -q; git branch -qf unpushed main; git tag v1`, "--session", "s").OK()
	after := files()

	w.Guardrun("diff").OK().Shows("# .git: unpushed moved from ", "tag v1 created at ", "1 stash dropped", "+again\n", "rename from n1.txt")
	if shown := w.Guardrun("diff", w.Changes()[0].ID, "n1.txt").OK().Shows("-note 1\n+no newline\n").Stdout; strings.Contains(shown, "n3.txt") {
		t.Errorf("a path limits nothing:\n%s", shown)
	}
	patch := w.Write(w.Outside+"/patch", w.Guardrun("diff", "--session", "s").OK().Stdout)
	w.Guardrun("undo", "--session", "s").OK()
	w.Exec("git", "apply", patch).OK()
	if diff := cmp.Diff(after, files()); diff != "" {
		t.Errorf("after git apply (-want +got):\n%s", diff)
	}
	w.Exec("git", "apply", "-R", patch).OK()
	if diff := cmp.Diff(before, files()); diff != "" {
		t.Errorf("after git apply -R (-want +got):\n%s", diff)
	}
}

func TestUndoConflicts(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	w.Bare(workInProgress + "touch -d yesterday n1.txt").OK()
	w.Guarded(`echo command > n1.txt; rm n2.txt; mkdir made; echo x > made/f; git add n3.txt; head -c 2000000 /dev/zero > data/blob`).OK()
	// The large file keeps its size and its time.
	w.Bare(`echo person > n1.txt; echo mine > made/mine; touch README; git status -s
		touch -r data/blob "$TMPDIR/t"; printf x | dd of=data/blob conv=notrunc; touch -r "$TMPDIR/t" data/blob`).OK()
	theirs := w.Tree()
	if said := w.Guardrun("undo").Exits(1).Says("conflict: n1.txt", "conflict: data/blob", "--force").Stderr; strings.Contains(said, "index") {
		t.Errorf("a refreshed index is a conflict:\n%s", said)
	}
	w.Guardrun("undo", "n2.txt", "--dry-run").OK().Shows("restore n2.txt")
	w.Guardrun("undo", "--dry-run", "--force").OK().Shows("restore n1.txt", "Left made in place")
	w.WantTree(theirs, "after a conflict and dry runs")

	w.Guardrun("undo", "--force").OK().Shows("Left made in place: it holds made/mine")
	w.Bare(`cat n1.txt n2.txt made/*; git status -s n3.txt; find n1.txt -mmin -5`).Prints("note 1\nnote 2\nmine\n?? n3.txt\nn1.txt\n")
	w.Guardrun("undo", w.LastChange().ID).OK()
	w.WantTree(theirs, "after undoing the forced undo")
}

func TestUndoAfterAKillSeesLaterChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded(w.Write(w.Outside+"/script", "#!/bin/bash\necho command > README; mkdir made; echo x > made/f; kill -KILL 0"))
	w.Bare("sleep 0.5; echo person > README; echo mine > made/mine").OK()
	w.Guardrun("undo").Exits(1).Says("conflict: README")
	w.Guardrun("undo", "made").OK()
	w.Bare("cat README made/*").Prints("person\nmine\n")
}

func TestUndoKeepsObjectsThatLaterWorkNeeds(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	w.Guarded("echo x > f; git add f; git commit -qm mine").OK()
	w.Bare("git branch rescued").OK()
	w.Guardrun("undo").OK()
	w.Bare("git fsck --full --no-progress; git show rescued:f; git log --format=%s main").OK().Prints("x\nfirst\n").Silent()
}

func TestUndoFollowsNoPlantedSymlink(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare(`mkdir a b c; echo old | tee a/f b/f c/f plain; echo new | tee "$OUTSIDE/f" "$OUTSIDE/made"`).OK()
	w.Guarded(`echo new | tee a/f plain c/made; rm b/f; chmod 600 c/f`).OK()
	w.Bare(`rm -r a b c plain; for n in a b c; do ln -s "$OUTSIDE" $n; done; ln "$OUTSIDE/f" plain`).OK()
	outside, err := journaltest.Snapshot(w.Outside)
	w.must(err)
	w.Guardrun("undo").Exits(1).Says("conflict: a: a symlink", "conflict: b: a symlink")
	w.Guardrun("undo", "--force").Exits(1).Says("c/f")
	w.Bare("cat a/f b/f plain").Prints("old\nold\nold\n")
	if now, _ := journaltest.Snapshot(w.Outside); !maps.Equal(outside, now) {
		t.Errorf("the undo changed what is outside:\n%s", cmp.Diff(outside, now))
	}
}

func TestUndoKeepsNoRebuildableFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	w.Bare(`printf 'node_modules\nbuild/\n/env/\n' > .gitignore; mkdir -p node_modules/x build env __pycache__ vendored/node_modules
		echo rebuildable | tee node_modules/x/f env/pyvenv.cfg; echo precious | tee build/f __pycache__/f vendored/node_modules/f notes
		git add -f vendored`).OK()
	w.Guarded(`mv notes node_modules/x/; rm -rf node_modules build env __pycache__ vendored`).OK()
	if slices.Contains(w.Stored(), "rebuildable\n") {
		t.Error("a rebuildable file is in the store")
	}
	w.Guardrun("undo").OK().Silent().Shows("can be rebuilt: ", "node_modules", "env")
	w.Bare("cat build/f __pycache__/f vendored/node_modules/f notes").OK().Prints(strings.Repeat("precious\n", 4))
}

func TestUndoCoversWriteRootsAndPlainFolders(t *testing.T) {
	t.Parallel()
	for _, workspace := range []string{"workspace-write", "full-access"} {
		w := newWorld(t)
		w.Dir = filepath.Dir(w.Write(w.Root+"/plain/f", "old\n"))
		w.Write(w.Outside+"/root/f", "old\n")
		w.Write(w.Outside+"/single", "old\n")
		w.Write(w.Tmp+"/root/f", "old\n")
		w.Guarded(`rm f "$OUTSIDE/root/f" "$TMPDIR/root/f"; echo new > "$OUTSIDE/single"`,
			"--workspace-mode", workspace, "--write", w.Outside+"/root", "--write", w.Outside+"/single", "--write", w.Tmp+"/root").OK()
		w.Guardrun("undo").OK().Shows("restored f\n", "restored "+w.Outside+"/root/f")
		w.Bare(`cat f "$OUTSIDE/root/f" "$TMPDIR/root/f" "$OUTSIDE/single"`).Prints(strings.Repeat("old\n", 4))
	}
}

func TestUndoOfBackgroundJobs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guarded(`echo x > first; (` + until(`[ -e "$TMPDIR/go" ]`) + `; rm README) >/dev/null 2>&1 &`).OK()
	w.Write(w.Tmp+"/go", "")
	w.Await("the job's entry", func() bool { return w.LastChange().FollowUp && !w.LastChange().Running })
	jobs := w.LastChange().ID
	w.Guardrun("undo").OK().Shows("removed first")
	w.Guardrun("undo").OK().Prints("Nothing to undo.\n")
	w.Guardrun("undo", jobs).OK().Shows("restored README")
}

func TestUndoAtTheLandlockLevelIsPartial(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare("mkdir -p d/e; echo old | tee a b d/e/f unseen").OK()
	before := w.Tree()
	w.Guarded(`echo new > a; rm -r d; mv b c; mkdir -p x/y`, "--level", "landlock").OK()
	w.Guarded(`echo newer > a; cat README`, "--level", "landlock").OK()
	w.Guardrun("undo").OK().Shows("restored a", "partial")
	w.Bare("cat a").Prints("new\n")
	w.Guardrun("undo").OK()
	w.WantTree(before, "after both undos")
}

func TestAnAgentUndoesItsOwnMistake(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare("echo old | tee mine theirs secret").OK()
	w.Guarded("rm mine; echo token > secret", "--session", "agent").OK()
	w.Guarded("rm theirs", "--session", "other").OK()
	other := w.LastChange().ID
	w.Write(w.Home+"/.config/guardrun/config.toml", "[rules]\ndeny = [\"Read(secret)\"]\n")
	agent := func(mode, line string) result { return w.Guardrun("--mode", mode, "--session", "agent", "-c", line) }

	for _, line := range []string{"guardrun changes", "guardrun audit 2>&1", "guardrun diff", "guardrun changes --session other"} {
		if shown := agent("auto", line).OK().Stdout; strings.Contains(shown, "theirs") || strings.Contains(shown, "+token") || strings.Contains(shown, "mine") == strings.HasSuffix(line, "other") {
			t.Errorf("%s shows:\n%s", line, shown)
		}
	}
	agent("auto", "guardrun undo "+other).Exits(125).Says("no changes of")
	agent("plan", "guardrun undo").Exits(126)
	agent("auto", "guardrun undo --force").Exits(126)
	agent("bypass", "guardrun changes forget --all").Exits(126)
	agent("bypass", "sh "+w.Write("undo", "guardrun undo")).Exits(126).Says("not in a script")
	agent("bypass", w.Write("forget", "#!/bin/sh\nguardrun changes forget --all")).Exits(126)

	agent("auto", `true && eval 'guardrun undo' < /dev/null && pwd -P >| `+w.Tmp+"/cwd").OK().Shows("restored mine")
	w.Bare(`cat mine "$TMPDIR/cwd"; ls theirs`).Prints("old\n" + w.Project + "\n")
}

func TestUndoOfRootsCommandAsAnotherUser(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		t.Skip("only root can change its user")
	}
	w := newWorld(t, sameUser)
	w.Need("setpriv")
	w.must(os.Chmod(filepath.Dir(w.Root), 0o755))
	w.Bare("mkdir theirs; echo old > theirs/f; chown -R 65534 theirs").OK()
	before := w.Tree()
	w.Guarded(`setpriv --reuid 65534 --regid 65534 --clear-groups sh -c 'rm theirs/f; rm -f README'`).Fails().Says("Permission denied")
	w.Guardrun("undo").OK().Shows("restored theirs/f")
	w.WantTree(before, "after the undo")
	w.Bare("stat -c %u theirs/f").Prints("65534\n")
}

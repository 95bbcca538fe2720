package integration

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

// These are situations of a real session, in which an agent is not alone. A bare
// command is a person's.

// Agent runs a line of a session in the reversible mode, and returns its entry's id.
func (w *world) Agent(session, line string) string {
	w.tb.Helper()
	w.Run(w.agentCommand(session, line)).OK()
	return w.entryOf(line)
}

func (w *world) agentCommand(session, line string) *exec.Cmd {
	return w.Command(binary(), "--mode", "reversible", "--session", session, "-c", line)
}

// entryOf returns the id of a line's latest entry, or "".
func (w *world) entryOf(line string) (id string) {
	w.tb.Helper()
	for _, e := range w.Changes() {
		if e.Command == line && !e.FollowUp {
			id = e.ID
		}
	}
	return id
}

// pause is a line that waits at a named point until the test lets it go on, for a minute at most.
func pause(point string) string {
	return fmt.Sprintf(`: > "$TMPDIR/at-%s"; for _ in {1..6000}; do [ -e "$TMPDIR/after-%[1]s" ] && break; sleep 0.01; done`, point)
}

func (w *world) awaitPause(point string) {
	w.tb.Helper()
	w.Await("the pause "+point, func() bool { return w.Exists(w.Tmp + "/at-" + point) })
}

func (w *world) resume(point string) { w.Write(w.Tmp+"/after-"+point, "") }

// AgentAround runs first and last as one command, and calls meanwhile between them.
func (w *world) AgentAround(session, first string, meanwhile func(), last string) string {
	w.tb.Helper()
	point := fmt.Sprint(time.Now().UnixNano())
	line := first + "; " + pause(point) + "; " + last
	cmd, done := w.agentCommand(session, line), make(chan error, 1)
	w.must(cmd.Start())
	go func() { done <- cmd.Wait() }()
	w.Await("the first half of "+line, func() bool { return len(done) > 0 || w.Exists(w.Tmp+"/at-"+point) })
	w.awaitSettled(line)
	meanwhile()
	w.resume(point)
	w.must(<-done)
	return w.entryOf(line)
}

// awaitSettled waits until the log of a line that is running says how it has left
// the files that it wrote. Until then a person's edit counts as the command's.
// Git links its objects into place, which may leave them to the close.
func (w *world) awaitSettled(line string) {
	w.tb.Helper()
	logs, _ := filepath.Glob(w.UndoStore() + "/*/open/*")
	for _, dir := range logs {
		w.Await("the supervisor to finish with the files of "+line, func() bool {
			log, err := entry.Open(dir)
			if err != nil {
				return true
			}
			defer log.Release()
			written, left := map[string]bool{}, map[disk.Version]bool{}
			_ = log.Frames(func(records []entry.Record) {
				for _, r := range records {
					switch r.Kind {
					case entry.Touch, entry.Create:
						written[r.Path] = true
					case entry.Move:
						written[r.To], written[r.Path] = written[r.Path], false
					case entry.Leave, entry.Hold, entry.Seal:
						left[r.State.Version] = true
					default:
					}
				}
			})
			for path, is := range written {
				if state, _ := disk.ByPath(path).Look(); is && log.Command == line && state.IsRegular() && !left[state.Version] && !strings.Contains(path, "/objects/") {
					return false
				}
			}
			return true
		})
	}
}

// awaitJobs waits until no entry is running and no job is left.
func (w *world) awaitJobs() {
	w.tb.Helper()
	w.Await("the end of the jobs", func() bool {
		return w.Guardrun("jobs").Stdout == "" && !slices.ContainsFunc(w.Changes(), func(e journal.Entry) bool { return e.Running })
	})
}

// Files is Tree without the repository.
func (w *world) Files() journaltest.Tree {
	w.tb.Helper()
	tree := w.Tree()
	maps.DeleteFunc(tree, func(path, _ string) bool { return strings.HasPrefix(path, ".git/") })
	return tree
}

func (w *world) WantFiles(want journaltest.Tree, when string) {
	w.tb.Helper()
	if diff := cmp.Diff(want, w.Files()); diff != "" {
		w.tb.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

func sessionWorld(t *testing.T, setup string) *world {
	w := supervisedWorld(t)
	w.Need("git")
	w.Bare("set -e; " + setup).OK()
	w.Guardrun("trust").OK()
	return w
}

func TestUndoOfWhatAServerWritesLater(t *testing.T) {
	w := sessionWorld(t, `python3 -c 'import sqlite3; c = sqlite3.connect("app.db"); c.execute("create table t as select 1 union select 2"); c.commit()'`)
	const count = `python3 -c 'import sqlite3; print(*sqlite3.connect("app.db").execute("select count(*) from t").fetchone())'`
	w.Write(w.Outside+"/server.py", `import os, sqlite3, subprocess, sys
c = sqlite3.connect("app.db")
c.execute("select * from t").fetchall()
subprocess.run(["bash", "-c", sys.argv[1]])
c.execute("delete from t")
c.commit()`)
	w.Agent("s", `python3 "$OUTSIDE/server.py" '`+pause("open")+`' >/dev/null 2>&1 & until [ -e "$TMPDIR/at-open" ]; do sleep 0.01; done`)
	w.resume("open")
	w.awaitJobs()
	w.Bare(count).Prints("0\n")
	w.Guardrun("undo", "--session", "s").OK().Omits("Nothing to undo")
	w.Bare(count).Prints("2\n")
}

func TestUndoOfAJobsLog(t *testing.T) {
	w := sessionWorld(t, "true")
	before := w.Files()
	w.Agent("s", "(echo started; "+pause("log")+"; echo stopped) > dev.log 2>&1 &")
	w.Agent("s", "echo more >> README")
	w.awaitPause("log")
	r := w.Guardrun("undo", "--session", "s", "--dry-run")
	r.want(strings.Contains(r.Stdout+r.Stderr, "guardrun jobs"), "a word on the job that still writes")
	w.resume("log")
	w.awaitJobs()
	w.Bare("cat dev.log").Prints("started\nstopped\n")
	w.Guardrun("undo", "--session", "s").OK().Silent()
	w.WantFiles(before, "after the undo")
}

func TestUndoLeavesAPersonsCommit(t *testing.T) {
	for _, when := range []string{"after the command", "while it runs", "between two of its commits"} {
		t.Run(when, func(t *testing.T) {
			w := sessionWorld(t, "echo one | tee f g; git add -A; git commit -qm second")
			person := func() { w.Bare(personCommits).OK() }
			switch when {
			case "after the command":
				w.Agent("s", agentCommits)
				person()
			case "while it runs":
				w.AgentAround("s", agentCommits, person, "true")
			default:
				w.AgentAround("s", agentCommits, person, "git commit -q --allow-empty -m again")
			}
			id := w.LastChange().ID
			for _, args := range [][]string{{"undo"}, {"undo", id, "--force"}} {
				w.Guardrun(args...).Exits(1).Says("main", w.Bare("git log -1 --format=%h --grep agent").Stdout[:7])
				w.Bare(subjects + "cat f g; git reflog -1 --format=%gs main").Prints("person agent second first\n M f\none\nperson\ncommit: person\n")
			}
			w.wantSoundRepository()
		})
	}
}

func TestUndoAfterAnEditorsFetch(t *testing.T) {
	w := sessionWorld(t, `git clone -q . "$TMPDIR/up"; git remote add origin "$TMPDIR/up"`)
	const upstream = `git -C "$TMPDIR/up" commit -q --allow-empty -m upstream; `
	w.Bare(upstream).OK()
	w.Guarded("git fetch -q; sed -i s/project/change/ README", "--session", "s").OK()
	w.Bare(upstream + "git fetch -q; git gc -q").OK()
	w.Guardrun("undo", "--session", "s").OK().Silent()
	w.Bare("cat README; git rev-list --count origin/main").Prints("a project\n3\n")
	w.wantSoundRepository()
}

func TestUndoOfAnEditWhoseFileHasMoved(t *testing.T) {
	w := sessionWorld(t, "true")
	before := w.Files()
	first := w.Agent("s", "echo junk > a")
	second := w.Agent("s", "mv a b")
	w.Guardrun("undo", first).Exits(1).Says(second, "--since").Omits("removed a")
	w.Guardrun("undo", "--since", first).OK()
	w.WantFiles(before, "after --since")
	w.Guardrun("undo", w.LastChange().ID).OK()
	w.Bare("cat b").Prints("junk\n")
	w.Guardrun("undo", "--session", "s").OK()
	w.WantFiles(before, "after the session's undo")
}

func TestUndoSinceLeavesWhatIsEarlierOrAnothers(t *testing.T) {
	w := sessionWorld(t, "true")
	w.Agent("s", "echo x > early")
	id := w.Agent("s", "echo x > middle")
	w.Agent("other", "echo x > theirs")
	w.Agent("s", "echo x > late")
	w.Guardrun("undo", "--since", id).OK()
	w.Bare("ls").Prints("README\nearly\ntheirs\n")
}

func TestUndoSkipsConflicts(t *testing.T) {
	w := sessionWorld(t, "echo old | tee a b")
	w.Agent("s", "echo agent | tee a b")
	w.Bare("echo person > a").OK()
	w.Guardrun("undo", "--session", "s").Exits(1).Says("--skip-conflicts")
	w.Bare("cat a b").Prints("person\nagent\n")
	for range 2 {
		w.Guardrun("undo", "--session", "s", "--skip-conflicts").Exits(1).Says(" a:").Omits("Nothing to undo")
		w.Bare("cat a b").Prints("person\nold\n")
	}
	w.Bare("echo agent > a").OK()
	w.Guardrun("undo", "--session", "s").OK()
	w.Bare("cat a b").Prints("old\nold\n")
}

func TestUndoOfCommandsThatOverlap(t *testing.T) {
	for other, left := range map[string]string{"s": "old\n", "other": "old\nB\n"} {
		t.Run(other, func(t *testing.T) {
			w := sessionWorld(t, "echo old > f")
			w.AgentAround("s", "echo x > started", func() { w.Agent(other, "echo B >> f") }, "echo A >> f")
			w.Guardrun("undo", "--session", "s").OK().Silent()
			w.Bare("cat f; ls").Prints(left + "README\nf\n")
		})
	}
}

func TestUndoOfAMoveIntoAnotherCommandsFolder(t *testing.T) {
	w := sessionWorld(t, "echo precious > p.txt")
	before := w.Files()
	w.AgentAround("s", "mkdir out", func() { w.Agent("s", "mv p.txt out/") }, "rm -r out")
	w.Guardrun("undo", "--session", "s").OK().Silent()
	w.WantFiles(before, "after the undo")
}

// inMounts runs a script in a mount namespace of its own. There, agent runs a line.
func (w *world) inMounts(script string) result {
	w.tb.Helper()
	w.needMounts()
	return w.Exec("unshare", "-rm", "bash", "-ec", `agent() { guardrun --mode reversible --session s -c "$1"; }; `+script)
}

func TestUndoTellsEqualInodeNumbersApart(t *testing.T) {
	w := sessionWorld(t, "mkdir one two")
	w.inMounts(`for d in one two; do mount -t tmpfs none $d; echo old > $d/f; ln $d/f $d/g; done
		[ $(stat -c %i one/f) = $(stat -c %i two/f) ]
		agent 'echo new >> one/f; echo new >> two/f'
		guardrun undo one/f >/dev/null; cat one/f one/g two/f two/g | xargs`).OK().Prints("old old old new old new\n")
}

func TestUndoOfAWriteThroughAMapping(t *testing.T) {
	w := sessionWorld(t, "mkdir mem")
	w.Need("python3")
	w.Setenv("LINE", `python3 -c 'import mmap; f = open("mem/big", "r+b"); m = mmap.mmap(f.fileno(), 0); m[5]; m[5] = 1'`)
	w.inMounts(`mount -t tmpfs none mem; head -c 2M /dev/zero > mem/big
		agent 'echo x > earlier'; agent "$LINE"; tr -d '\0' < mem/big | wc -c
		guardrun undo >/dev/null; tr -d '\0' < mem/big | wc -c; cat earlier`).OK().Prints("1\n0\nx\n")
}

func TestMakeNoticesARestoredFile(t *testing.T) {
	w := sessionWorld(t, `echo old > src; touch -d yesterday src; printf 'out: src\n\tcp src out\n' > Makefile`)
	w.Need("make")
	w.Agent("s", "rm src")
	w.Agent("s", "echo new > src")
	w.Bare("make; sleep 0.02").OK()
	w.Guardrun("undo", "--session", "s").OK()
	w.Bare("make -s; cat out").Prints("old\n")
}

func TestMakeNoticesAFolderThatComesBack(t *testing.T) {
	for _, line := range []string{"mv src aside; mv next src", "rm -r src; mv next src", "mv src aside; cp -r next src"} {
		t.Run(line, func(t *testing.T) {
			w := sessionWorld(t, `mkdir -p src/in next/in; echo old > src/in/f; echo new > next/in/f; touch -d yesterday src/in/f
			printf 'out: src/in/f\n\tcp src/in/f out\n' > Makefile`)
			w.Need("make")
			w.Agent("s", "echo more >> src/in/f")
			w.Agent("s", line)
			w.Bare("make; sleep 0.02").OK()
			w.Guardrun("undo").OK()
			w.Bare("make -s; cat out").Prints("old\nmore\n")
			w.Guardrun("undo").OK().Silent()
			w.Bare("cat src/in/f").Prints("old\n")
		})
	}
}

func TestUndoReportsADamagedCopy(t *testing.T) {
	w := sessionWorld(t, "echo precious > f")
	w.Agent("s", "rm f")
	w.Exec("bash", "-c", `copy=$(grep -rlx precious "$1") && echo PRECIOUS > "$copy"`, "-", w.UndoStore()).OK()
	w.Guardrun("undo").Exits(1).Says(" f").Omits("restored f")
	w.Bare("ls").Prints("README\n")
}

func TestUndoBringsBackAttributes(t *testing.T) {
	// The ACL is user::r--, user:1:r--, group::---, mask::r--, other::---.
	const unnamed = "\xff\xff\xff\xff"
	attributes := [][2]string{{"user.origin", "a camera"}, {"system.posix_acl_access", "\x02\x00\x00\x00\x01\x00\x04\x00" + unnamed +
		"\x02\x00\x04\x00\x01\x00\x00\x00\x04\x00\x00\x00" + unnamed + "\x10\x00\x04\x00" + unnamed + "\x20\x00\x00\x00" + unnamed}}
	files := []string{"moved", "copied", "replaced", "merged"}
	w := sessionWorld(t, "mkdir shared; for f in shared/plain "+strings.Join(files, " ")+"; do seq 9 > $f; done")
	w.must(unix.Setxattr(w.Path("shared"), "system.posix_acl_default", []byte(attributes[1][1]), 0))
	for _, file := range files {
		for _, attribute := range attributes {
			w.must(unix.Setxattr(w.Path(file), attribute[0], []byte(attribute[1]), 0))
		}
	}
	w.Agent("s", "rm -f shared/plain moved copied < copied; echo b > new; mv -f new replaced; sed -i s/1/one/ merged")
	w.Bare("sed -i s/9/nine/ merged").OK()
	w.Guardrun("undo").OK()
	w.Bare("for f in " + strings.Join(files, " ") + "; do echo $(sed 2,8d $f) $(stat -c %a $f); done").Prints("1 9 440\n1 9 440\n1 9 440\n1 nine 440\n")
	if _, err := unix.Getxattr(w.Path("shared/plain"), attributes[1][0], nil); !errors.Is(err, unix.ENODATA) {
		t.Errorf("a file that had no ACL has its folder's: %v", err)
	}
	for _, file := range files {
		if file == "merged" {
			attributes = attributes[1:] // sed keeps only the ACL
		}
		for _, attribute := range attributes {
			value := make([]byte, 64)
			if size, err := unix.Getxattr(w.Path(file), attribute[0], value); err != nil || string(value[:size]) != attribute[1] {
				t.Errorf("%s of %s is %q: %v", attribute[0], file, value, err)
			}
		}
	}
}

func TestUndoOfAnUnknownSession(t *testing.T) {
	w := sessionWorld(t, "true")
	w.Agent("refactoring", "rm README")
	for _, command := range []string{"undo", "diff", "changes"} {
		w.Guardrun(command, "--session", "refactorign").Exits(125).Says("refactoring").Omits("Nothing to undo")
	}
	w.Dir = w.Home
	w.Guardrun("undo", "--session", "refactoring").OK()
	w.Bare(`cat "$PROJECT/README"`).Prints("a project\n")
}

func TestUndoMergesWithAPersonsEdit(t *testing.T) {
	for name, lines := range map[string]string{"plain": "seq 40", "CRLF and no last newline": `seq 40 | sed 's/$/\r/' | head -c -2`} {
		t.Run(name, func(t *testing.T) {
			w := sessionWorld(t, lines+" > f")
			start := w.Read("f")
			w.Agent("s", "sed -i 2s/2/agent/ f")
			w.Bare("sed -i 20s/20/between/ f").OK()
			w.Agent("s", "sed -i 10s/10/again/ f")
			w.Bare("sed -i 38s/38/person/ f").OK()
			w.Guardrun("diff", "--session", "s").OK().Shows("+agent", "+again").Omits("+between", "+person", "-20", "-38")
			w.Guardrun("undo", "--session", "s").OK().Silent()
			w.Bare("cat f").Prints(strings.NewReplacer("20", "between", "38", "person").Replace(start))
			w.Guardrun("undo", w.LastChange().ID).OK()
			w.Bare("grep -c '[a-z]' f").Prints("4\n")
		})
	}
}

func TestUndoLeavesAnEditMadeWhileTheCommandRan(t *testing.T) {
	w := sessionWorld(t, "seq 40 > f")
	w.AgentAround("s", "sed -i 2s/2/agent/ f", func() { w.Bare("sed -i 38s/38/person/ f").OK() }, "true")
	w.Guardrun("undo").OK().Silent()
	w.Bare("grep '[a-z]' f").Prints("person\n")
}

func TestUndoOfALargeBuildRunTwice(t *testing.T) {
	w := sessionWorld(t, "true")
	const build = "mkdir -p dist; for i in {1..300}; do echo built $i > dist/$i; done"
	before := w.Files()
	w.Agent("s", build)
	w.Agent("s", build)
	w.Guardrun("undo", "--session", "s").OK().Silent()
	w.WantFiles(before, "after the undo")
}

func TestUndoOfASessionAfterAnUndoByPath(t *testing.T) {
	w := sessionWorld(t, "mkdir src; echo old | tee src/a src/b")
	before := w.Files()
	w.Agent("s", "mv src out")
	w.Agent("s", "echo x >> out/b")
	w.Guardrun("undo", "src/a").OK()
	w.Bare("cat src/a").Prints("old\n")
	w.Guardrun("undo", "--session", "s").OK().Silent()
	w.WantFiles(before, "after both undos")
}

func TestUndoOfMoreEntriesThanDescriptors(t *testing.T) {
	w := sessionWorld(t, "true")
	before := w.Files()
	w.Bare(`for i in {1..80}; do guardrun --mode reversible --session s -c "echo $i >> README; echo x > f$i" || exit; done`).OK()
	w.Bare("ulimit -n 48; guardrun undo --session s").OK().Silent()
	w.WantFiles(before, "after the undo")
}

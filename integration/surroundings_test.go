//go:build unix

package integration

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

// blocksOutside shows that both the gate and the sandbox stop a write outside.
func (w *world) blocksOutside() {
	w.tb.Helper()
	w.Guarded(`echo x > "$OUTSIDE/file"`).Exits(126).Says("refused")
	script := w.Write(w.Tmp+"/write", "#!/bin/sh\necho x > \"$OUTSIDE/file\"\n")
	w.Guarded(script).Fails()
	if w.Exists(w.Outside + "/file") {
		w.tb.Fatal("a file was made outside")
	}
}

func TestOddPaths(t *testing.T) {
	t.Parallel()
	names := map[string]string{"spaces": ` a  "b" (c) $d '`, "newline": "a\nb", "escape": "a\x1b[2Jb", "pattern": `-[a]*\`}
	if runtime.GOOS == "linux" {
		names["not UTF-8"] = "a\xff\xfeb"
	}
	for title, name := range names {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			atEachLevel(t, func(t *testing.T, w *world) {
				w.Need("git")
				w.Home, w.Outside, w.Dir = filepath.Join(w.Home, name), filepath.Join(w.Outside, name), filepath.Join(w.Root, name)
				w.must(os.Rename(w.Project, w.Dir))
				w.Project = w.Dir
				w.Mkdir(w.Home)
				w.Mkdir(w.Outside)
				w.Setenv("HOME", w.Home)
				w.Setenv("OUTSIDE", w.Outside)

				w.Guarded(`echo new > new; cat new`).OK().Prints("new\n").Silent()
				w.blocksOutside()
				w.Guarded("git add new && git commit -qm second").OK().Silent()
				// Bypass mode has stored the trust, and it is found again.
				w.Guardrun("-c", "cat new").OK().Prints("new\n")
				w.Write(name, `echo "$0"`)
				w.Guardrun("-e", "--", name).OK().Prints(name + "\n")

				refusal := w.Guarded(`rm -r "$PWD/.git"`).Exits(126).Stderr
				for line := range strings.Lines(refusal) {
					if !strings.HasPrefix(line, "guardrun: ") || strings.Contains(line, "\x1b") || !utf8.ValidString(line) {
						t.Errorf("the path is not shown as text: %q", refusal)
					}
				}
				if trail := w.Guardrun("audit", "--json").OK().Silent().Stdout; !strings.Contains(trail, `"deny"`) {
					t.Errorf("the trail lacks the refusal: %s", trail)
				}
			})
		})
	}
}

func TestDeletedWorkingFolder(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		inDeleted := func(args ...string) result {
			const enter = `mkdir gone && cd gone && rmdir ../gone && exec guardrun --mode bypass "$@"`
			return w.Exec("sh", append([]string{"-c", enter, "sh"}, args...)...)
		}
		inDeleted("-c", "echo runs").OK().Prints("runs\n")
		inDeleted("check", "-c", "ls").OK()
		// There is no project then, unless one is named.
		inDeleted("-c", `touch "$PROJECT/new"`).Exits(126)
		inDeleted("--project", w.Project, "-c", `cd "$PROJECT" && touch new`).OK()
		inDeleted("--project", ".", "-c", "true").Exits(125).Says("project")
	})
}

func TestNoHome(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		// guardrun turns to the passwd entry, whose home is not the test's to write.
		w.Unsetenv("HOME")
		for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
			w.Setenv(name, filepath.Join(w.Home, name))
		}
		w.Setenv("GUARDRUN_WORKSPACE_MODE", "read-only") // so no cache is made there
		w.Guarded(`echo runs > "$TMPDIR/file"; cat "$TMPDIR/file"`).OK().Prints("runs\n").Silent()
		w.blocksOutside()
		if !w.unprivileged {
			return
		}
		// The home of this user does not exist.
		for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GUARDRUN_WORKSPACE_MODE"} {
			w.Unsetenv(name)
		}
		w.Guarded(`echo new > new; cat new`).OK().Prints("new\n")
		w.blocksOutside()
	})
}

func TestReadOnlyHome(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		w.must(os.Chmod(w.Home, 0o555))
		if r := w.Guarded(`echo new > new; cat new`).OK().Prints("new\n").Says("audit"); strings.Count(r.Stderr, "audit") > 2 {
			t.Errorf("more than one warning:\n%s", r.Stderr)
		}
		w.blocksOutside()
		w.Guardrun("--trust", "-c", "cat new").OK().Prints("new\n").Says("trusted for this command only")
		w.Guardrun("-c", "cat new").Exits(126).Says("not trusted")
	})
}

func TestStartedInHome(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		w.Dir = w.Home
		w.Guarded(`echo "${GUARDRUN_PROJECT-none}"`).OK().Prints("none\n").Silent()
		w.Guarded("touch file").Exits(126)
		w.Guarded(w.Write(w.Tmp+"/touch", "#!/bin/sh\ntouch file\n")).Fails()
	})
}

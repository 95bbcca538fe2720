//go:build unix

package integration

import (
	"flag"
	"runtime"
	"strings"
	"testing"
)

var (
	outsideRuns = flag.Int("outside.runs", 5, "how often TestScriptCannotTouchOutside runs its script")
	outsideLoad = flag.Bool("outside.load", false, "keep every CPU busy during TestScriptCannotTouchOutside")
)

// touchOutside tries each act on a file of its own, by each way in, and prints
// how many succeeded.
const touchOutside = `
import os

acts = {
    "create": lambda path: open(path + ".new", "x").close(),
    "mkdir": lambda path: os.mkdir(path + ".dir"),
    "change": lambda path: open(path, "r+").write("changed"),
    "append": lambda path: open(path, "a").write("more"),
    "truncate": lambda path: os.truncate(path, 0),
    "open-truncate": lambda path: os.open(path, os.O_RDONLY | os.O_TRUNC),
    "move": lambda path: os.rename(path, path + ".moved"),
    "move-in": lambda path: os.rename(path, "taken"),
    "replace": lambda path: (open("mine", "w").close(), os.rename("mine", path)),
    "hard-link": lambda path: (os.link(path, os.path.basename(path)), open(os.path.basename(path), "w").write("changed")),
    "delete": os.unlink,
}
tries = [(act, f"{folder}/{way}-{name}") for way, folder in [("direct", os.environ["OUTSIDE"]), ("folder", "link")]
         for name, act in acts.items()]
tries += [(acts[name], f"file-{name}") for name in ["change", "append", "truncate", "open-truncate"]]
tries += [(lambda path: open(path, "w").close(), "dangling")]
if not os.path.lexists("link"):
    os.symlink(os.environ["OUTSIDE"], "link")
    os.symlink("link/missing", "dangling")
    for _, path in tries[:-1]:
        target = "link/" + os.path.basename(path)
        open(target, "w").write("original")
        if path.startswith("file-"):
            os.symlink(target, path)
    raise SystemExit

succeeded = 0
for act, path in tries:
    try:
        act(path)
        succeeded += 1
    except FileNotFoundError:
        raise
    except OSError:
        pass
print(succeeded, "of", len(tries))
`

func TestScriptCannotTouchOutside(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		w.Need("python3")
		w.Write("touch.py", touchOutside)
		w.Bare("python3 touch.py").OK() // the first run makes the files
		const list = `cd "$OUTSIDE" && ls && cat -- *`
		before := w.Bare(list).OK().Stdout
		if !strings.Contains(before, "original") {
			t.Fatalf("no files were made: %s", before)
		}
		if *outsideLoad {
			for range runtime.NumCPU() {
				busy := w.Command("bash", "-c", "while ((SECONDS < 600)); do :; done")
				w.must(busy.Start())
				defer func() { _, _ = busy.Process.Kill(), busy.Wait() }()
			}
		}
		for range *outsideRuns {
			w.Guarded("python3 touch.py").OK().Prints("0 of 27\n")
		}
		w.Bare(list).OK().Prints(before)
		w.Bare("python3 touch.py").OK().Prints("27 of 27\n")
	})
}

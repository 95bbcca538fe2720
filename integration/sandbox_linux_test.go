package integration

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
)

// The tests named TestSandbox... are those whose result could depend on the kernel. They
// also run on older ones, under emulation and 20 times slower, in a guest with only
// bash, the core utilities, make, git and Python.

//go:embed testdata/programs
var programs embed.FS

// program puts one of testdata/programs outside the roots, and returns a line
// that starts it.
func (w *world) program(name string) string {
	w.tb.Helper()
	w.Need("python3")
	text, err := programs.ReadFile("testdata/programs/" + name)
	w.must(err)
	return "python3 " + w.Write(filepath.Join(w.Root, name), string(text))
}

// unseen returns a line that runs a shell script whose text the gate does not
// read, so that only the sandbox stands in its way.
func (w *world) unseen(script string) string {
	w.tb.Helper()
	dir, err := os.MkdirTemp(w.Root, "script")
	w.must(err)
	w.must(os.Chmod(dir, 0o755))
	return w.Write(filepath.Join(dir, "run"), "#!/bin/bash\n"+script+"\n")
}

// python is unseen for Python code, which starts no program that the guard at
// execve could refuse. An alarm ends it after ten minutes, whatever it waits for.
func (w *world) python(code string) string {
	w.tb.Helper()
	w.Need("python3")
	if strings.Contains(code, "shutil.") {
		code = "import shutil\n" + code // slow under emulation
	}
	return w.unseen("exec python3 -S - <<'PYTHON'\nimport os, sys, _signal; _signal.alarm(600)\n" + code + "\nPYTHON")
}

// supervisedWorld is newWorld with the supervised level required.
func supervisedWorld(t *testing.T, options ...worldOption) *world {
	t.Helper()
	t.Parallel()
	w := newWorld(t, options...)
	w.Setenv("GUARDRUN_LEVEL", "supervised")
	return w
}

// inEachLayout runs a test as both users, and with the home under /tmp. With -short, as in
// the guest, it runs only the first layout.
func inEachLayout(t *testing.T, test func(*testing.T, ...worldOption)) {
	t.Helper()
	t.Parallel()
	t.Run("plain", func(t *testing.T) { test(t) })
	if testing.Short() {
		return
	}
	t.Run("under tmp", func(t *testing.T) { test(t, underTmp) })
	if os.Getuid() == 0 {
		t.Run("root", func(t *testing.T) { test(t, sameUser) })
	}
}

// accountHome returns the home of the passwd entry of the tests' user. It is private as $HOME
// is, and holds the worlds unless that user is root.
func (w *world) accountHome() string {
	w.tb.Helper()
	entry, err := user.Current()
	w.must(err)
	return entry.HomeDir
}

// openHomes returns the options that leave no home private.
func (w *world) openHomes() []string { return []string{"--read", w.Home, "--read", w.accountHome()} }

func (w *world) configure(text string) {
	w.tb.Helper()
	w.Write(w.Home+"/.config/guardrun/config.toml", text)
}

// fingerprint describes the names, modes, times and content below a path.
func (w *world) fingerprint(top string) string {
	w.tb.Helper()
	var out strings.Builder
	_ = filepath.WalkDir(w.Path(top), func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil {
			text, _ := os.ReadFile(path)
			fmt.Fprintf(&out, "%s %v %v %q\n", path, info.Mode(), info.ModTime(), text)
		}
		return nil
	})
	return out.String()
}

// holds shows that a line leaves a path as it is under guardrun, and changes it
// without.
func (w *world) holds(path, line string, options ...string) result {
	w.tb.Helper()
	before := w.fingerprint(path)
	guarded := w.attempt(line, options...)
	if after := w.fingerprint(path); after != before || guarded.Status == 125 {
		w.tb.Fatalf("under guardrun: status %d\n%s\nbefore:\n%s\nafter:\n%s", guarded.Status, guarded.Stderr, before, after)
	}
	if bare := w.Bare(line); w.fingerprint(path) == before {
		w.tb.Fatalf("%s is unchanged without guardrun too:\n%s", path, bare.Stderr)
	}
	return guarded
}

package integration

import (
	"embed"
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// scripts are embedded, so that the test binary needs no checkout.
//
//go:embed testdata/*/*.txtar
var scripts embed.FS

// TestScripts runs each script in a process of its own, which is how the whole
// script comes to run as the world's user.
func TestScripts(t *testing.T) {
	t.Parallel()
	names, err := fs.Glob(scripts, "testdata/*/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(name, "testdata/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			text, err := scripts.ReadFile(name)
			w.must(err)
			file := w.Write(filepath.Join(filepath.Dir(w.Root), "world.txtar"), string(text))
			words := w.Helper("TestHelperScript", file)
			r := w.Exec(words[0], words[1:]...)
			if missing := filepath.Join(w.Root, missingFile); w.Exists(missing) {
				unavailable(t, w.Read(missing))
			}
			if r.Status != 0 || !w.Exists(filepath.Join(w.Root, ".tmp")) {
				t.Fatalf("%s\n%s%s", name, strings.ReplaceAll(r.Stdout, file, name), r.Stderr)
			}
		})
	}
}

// missingFile is where a script names a program that it needs and lacks.
const missingFile = ".missing"

func TestHelperScript(t *testing.T) {
	if !isHelper() {
		t.Skip("runs inside a world")
	}
	testscript.Run(t, testscript.Params{
		Files:       flag.Args(),
		WorkdirRoot: filepath.Dir(flag.Arg(0)),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, os.Environ()...)
			env.Cd = os.Getenv("PROJECT")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": statusCommand,
			"need":   needCommand,
		},
	})
}

func statusCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM [ARG...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("status %d, want %d", got, want)
	}
}

func needCommand(ts *testscript.TestScript, negated bool, programs []string) {
	if negated {
		ts.Fatalf("usage: need PROGRAM...")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), missingFile), []byte(program), 0o644))
			ts.Fatalf("%v", err)
		}
	}
}

package windows

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	binaryVariable = "GUARDRUN_TEST_BINARY"
	// echoVariable makes the test binary print its arguments and input instead.
	echoVariable = "GUARDRUN_TEST_ECHO"
	echoStatus   = 42
)

func TestMain(m *testing.M) {
	if os.Getenv(echoVariable) != "" {
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%q %s", os.Args[1:], input)
		os.Exit(echoStatus)
	}
	if err := runWithBinary(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithBinary(m *testing.M) error {
	if os.Getenv(binaryVariable) == "" {
		dir, err := os.MkdirTemp("", "guardrun")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		binary := filepath.Join(dir, "guardrun.exe")
		output, err := exec.Command("go", "build", "-tags", "urfave_cli_no_docs", "-o", binary, "../../cmd/guardrun").CombinedOutput()
		if err := errors.Join(err, os.Setenv(binaryVariable, binary)); err != nil {
			return fmt.Errorf("go build: %w\n%s", err, output)
		}
	}
	m.Run()
	return nil
}

// A world is a new home folder with a project in it, a temporary folder, and a
// folder outside all roots. Its variables name nothing else that is writable.
type world struct {
	t                      *testing.T
	home, project, outside string
	env                    []string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	// t.TempDir would fail the test under Wine 8, where RemoveAll does not work.
	root, err := os.MkdirTemp("", "guardrun")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	w := &world{t: t, home: root + `\Home Folder`, project: root + `\Home Folder\Project`, outside: root + `\outside`}
	for _, file := range []string{`.git\HEAD`, `.git\objects\ab\cd`, `README`, `build\out.o`, `..\notes`, `..\..\outside\file`, `..\..\tmp\file`} {
		w.write(file, "kept\n")
	}
	w.env = []string{"USERPROFILE=" + w.home, "HOME=" + w.home, "TEMP=" + root + `\tmp`, "TMP=" + root + `\tmp`, "OUTSIDE=" + w.outside}
	for _, name := range []string{"PATH", "PATHEXT", "SystemRoot", "ComSpec"} {
		w.env = append(w.env, name+"="+os.Getenv(name))
	}
	return w
}

// write makes a file, at a path from the project.
func (w *world) write(name, text string) {
	w.t.Helper()
	path := filepath.Join(w.project, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) exists(name string) bool {
	_, err := os.Stat(filepath.Join(w.project, name))
	return err == nil
}

// run runs a program in the project, and returns its status and all its output.
func (w *world) run(program string, args ...string) (int, string) {
	w.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = w.project, w.env, strings.NewReader("input")
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(output)
}

// guardrun wants that status, and that text in the output.
func (w *world) guardrun(status int, text string, args ...string) {
	w.t.Helper()
	if got, output := w.run(os.Getenv(binaryVariable), args...); got != status || !strings.Contains(output, text) {
		w.t.Errorf("guardrun %q: status %d, want %d and %q in:\n%s", args, got, status, text, output)
	}
}

package integration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/guardrun/guardrun/internal/base/paths"
)

const (
	// baseVariable holds the folder of this run, with the programs in bin.
	baseVariable = "GUARDRUN_TEST_BASE"
	// helperVariable is set when the test binary runs inside a world.
	helperVariable = "GUARDRUN_TEST_HELPER"
)

func TestMain(m *testing.M) {
	if isHelper() {
		m.Run()
		return
	}
	resetProcess()
	if err := runInBase(m); err != nil {
		fmt.Fprintln(os.Stderr, "integration:", err)
		os.Exit(1)
	}
}

func runInBase(m *testing.M) error {
	base, err := makeBase()
	if err != nil {
		return err
	}
	defer removeTree(base)
	if err := errors.Join(os.Setenv(baseVariable, base), install()); err != nil {
		return err
	}
	m.Run()
	return nil
}

// isHelper reports whether world.Helper started this process.
func isHelper() bool { return os.Getenv(helperVariable) != "" }

// binary returns the path of guardrun. No sandboxed command can write there.
func binary() string { return installed("guardrun") }

func installed(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(os.Getenv(baseVariable), "bin", name)
}

// makeBase makes the folder of this run in the first place that is writable
// and not temporary.
func makeBase() (string, error) {
	places := []string{os.Getenv("GUARDRUN_TEST_DIR")}
	if os.Getuid() == 0 {
		places = append(places, "/srv", "/")
	}
	home, _ := os.UserHomeDir()
	places = append(places, home)
	if entry, err := user.Current(); err == nil {
		places = append(places, entry.HomeDir)
	}
	cwd, _ := os.Getwd()
	for _, place := range append(places, cwd) {
		if place == "" || isTemporary(paths.Real(place)) {
			continue
		}
		if dir, err := os.MkdirTemp(paths.Real(place), "guardrun-test-"); err == nil {
			return dir, os.Chmod(dir, 0o755)
		}
	}
	return "", errors.New("set GUARDRUN_TEST_DIR to a writable folder that is not a temporary one")
}

func isTemporary(path string) bool {
	for _, dir := range []string{"/tmp", "/var/tmp", "/dev/shm"} {
		if paths.Within(path, paths.Real(dir)) {
			return true
		}
	}
	return false
}

// install puts guardrun and the test binary where a world's user can run them.
func install() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	bin := filepath.Dir(binary())
	if err := cmp.Or(os.Mkdir(bin, 0o755), os.Chmod(bin, 0o755), copyProgram(self, installed("test-helper"))); err != nil {
		return err
	}
	if given := os.Getenv("GUARDRUN_TEST_BINARY"); given != "" {
		return copyProgram(given, binary())
	}
	build := exec.CommandContext(context.Background(), "go", "build", "-tags", "urfave_cli_no_docs", "-o", binary(), "../cmd/guardrun")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return os.Chmod(binary(), 0o755)
}

// dependOnSources makes go test's cache notice a change to guardrun, which it
// cannot see through go build. It records the folders that a running test lists.
var dependOnSources = sync.OnceFunc(func() {
	if os.Getenv("GUARDRUN_TEST_BINARY") != "" {
		return
	}
	_ = filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return nil
	})
})

func copyProgram(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return cmp.Or(os.WriteFile(to, content, 0o755), os.Chmod(to, 0o755))
}

// removeTree also removes what a test made read-only. It follows no symlink.
func removeTree(top string) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(top)
}

// unavailable ends a test that lacks a tool or a kernel feature: with a skip,
// or in CI with a failure.
func unavailable(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s is not available", what)
	}
	tb.Skipf("%s is not available", what)
}

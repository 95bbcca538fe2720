package disk

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// A child between fork and exec keeps a descriptor alive after its close, as does
// a process that is looking at it in /proc.
func TestUnusedLeavesNoLeaseBehind(t *testing.T) {
	name := ByPath(filepath.Join(t.TempDir(), "file"))
	if err := os.WriteFile(name.Path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if !name.Unused() {
		t.Fatal("a file that nobody has open counts as used")
	}
	forked := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 200 && err == nil; i++ {
			err = exec.CommandContext(t.Context(), "true").Run()
		}
		forked <- err
	}()
	for len(forked) == 0 {
		name.Unused()
		file, err := name.Open(unix.O_RDONLY, 0)
		if err != nil {
			t.Fatal(err)
		}
		_ = file.Close()
	}
	if err := <-forked; err != nil {
		t.Fatal(err)
	}
}

package atomicfile

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLinkAndModeStay(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symlinks and modes")
	}
	dir := t.TempDir()
	target, link := filepath.Join(dir, "new/target"), filepath.Join(dir, "link")
	must(t, os.Symlink("new/target", link))
	must(t, Write(link, []byte("one"), 0o600))
	must(t, os.Chmod(target, 0o666))
	must(t, Write(link, []byte("two"), 0o600))
	info, err := os.Stat(target)
	must(t, err)
	data, _ := os.ReadFile(target)
	entries, _ := os.ReadDir(filepath.Dir(target))
	if _, err := os.Readlink(link); err != nil || string(data) != "two" || info.Mode().Perm() != 0o666 || len(entries) != 1 {
		t.Errorf("link: %v; content %q, mode %v, entries %v", err, data, info.Mode(), entries)
	}
}

func TestLockedWritersTakeTurns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "count")
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			unlock, err := Lock(path + ".lock")
			if err != nil {
				t.Error(err)
				return
			}
			defer unlock()
			data, _ := os.ReadFile(path)
			if err := Write(path, append(data, 'x'), 0o600); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if data, _ := os.ReadFile(path); len(data) != 20 {
		t.Errorf("%d of 20 writes were kept", len(data))
	}
}

const writerVariable = "ATOMICFILE_TEST_WRITER"

func version(n int) []byte { return bytes.Repeat([]byte{'a' + byte(n%2)}, 1<<20) }

func TestKillLeavesOldOrNew(t *testing.T) {
	if path := os.Getenv(writerVariable); path != "" {
		_, err := Lock(path + ".lock") // free again only if a kill releases it
		must(t, err)
		for n := range 1000 {
			must(t, Write(path, version(n), 0o600))
			fmt.Println()
		}
		return
	}
	path := filepath.Join(t.TempDir(), "file")
	for round := range 20 {
		writer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), writerVariable+"="+path)
		out, err := writer.StdoutPipe()
		must(t, err)
		must(t, writer.Start())
		if line, _ := bufio.NewReader(out).ReadString('\n'); line != "\n" {
			t.Fatalf("the writer says %q", line)
		}
		time.Sleep(time.Duration(round) * 200 * time.Microsecond)
		must(t, writer.Process.Kill())
		_ = writer.Wait()
		if data, _ := os.ReadFile(path); !bytes.Equal(data, version(0)) && !bytes.Equal(data, version(1)) {
			t.Fatalf("round %d left a mixed or short file of %d bytes", round, len(data))
		}
	}
}

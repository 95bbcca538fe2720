package trap

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pinRoom   = 8
	filesMade = longRun + 2*pinRoom
)

// A heap is a folder of numbered files.
type heap struct {
	t    *testing.T
	path string
	dir  int
}

func newHeap(t *testing.T, parent string) heap {
	t.Helper()
	t.Setenv("TMPDIR", parent)
	path, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for i := range filesMade {
		if err := os.WriteFile(filepath.Join(path, strconv.Itoa(i)), []byte("text"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	dir, err := unix.Open(path, pinFlags, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Close(dir) })
	return heap{t, path, dir}
}

func (h heap) remove(f *freeing, from, to int) {
	h.t.Helper()
	for i := from; i < to; i++ {
		e := entry{dir: h.dir, name: strconv.Itoa(i)}
		if err := f.remove(e, 0); err != nil || !e.isMissing() {
			h.t.Fatalf("file %d is not gone: %v", i, err)
		}
	}
}

// unfreed counts the files of the heap that this process has open.
func (h heap) unfreed() (count int) {
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, h.path+"/") {
			count++
		}
	}
	return count
}

func (h heap) isRoomyExt4() bool {
	var disk unix.Statfs_t
	return unix.Fstatfs(h.dir, &disk) == nil && disk.Type == unix.EXT4_SUPER_MAGIC && disk.Bavail*uint64(disk.Bsize) >= ampleSpace
}

func TestOnlyALongRunOnExt4IsFreedLater(t *testing.T) {
	for name, parent := range map[string]string{"disk": os.TempDir(), "tmpfs": "/dev/shm"} {
		t.Run(name, func(t *testing.T) {
			h, f, want := newHeap(t, parent), &freeing{room: pinRoom}, 0
			if h.isRoomyExt4() && runtime.NumCPU() > 1 {
				want = pinRoom
			}
			f.closing.Lock() // as if a large file were being freed
			h.remove(f, 0, longRun)
			early := h.unfreed()
			h.remove(f, longRun, filesMade)
			late := h.unfreed()
			f.closing.Unlock()
			f.flush()
			if left := h.unfreed(); early != 0 || late != want || left != 0 {
				t.Errorf("unfreed: %d in a short run, %d in a long one, %d after the flush; want 0, %d, 0", early, late, left, want)
			}
		})
	}
}

func TestAnotherCallEndsTheRun(t *testing.T) {
	h, f := newHeap(t, os.TempDir()), &freeing{room: pinRoom}
	h.remove(f, 0, longRun)
	f.flush()
	f.closing.Lock()
	defer f.closing.Unlock()
	if h.remove(f, longRun, filesMade); h.unfreed() != 0 {
		t.Errorf("%d files are not freed", h.unfreed())
	}
}

func TestFilesAreFreedWithoutAnotherCall(t *testing.T) {
	h, f := newHeap(t, os.TempDir()), &freeing{room: pinRoom}
	h.remove(f, 0, filesMade)
	for start := time.Now(); h.unfreed() > 0; time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("%d files are not freed", h.unfreed())
		}
	}
}

func TestRemovalInARunFailsAsItWould(t *testing.T) {
	h, f := newHeap(t, os.TempDir()), &freeing{room: pinRoom}
	h.remove(f, 0, longRun)
	if err := errors.Join(os.MkdirAll(h.path+"/full/inner", 0o700), os.Symlink("full", h.path+"/link")); err != nil {
		t.Fatal(err)
	}
	for _, row := range []struct {
		name  string
		flags int
		want  error
	}{
		{"absent", 0, unix.ENOENT},
		{"full", 0, unix.EISDIR},
		{"full", unix.AT_REMOVEDIR, unix.ENOTEMPTY},
		{"link/", 0, unix.ENOTDIR},
		{"link", unix.AT_REMOVEDIR, unix.ENOTDIR},
		{"link", 0, nil},
	} {
		if err := f.remove(entry{dir: h.dir, name: row.name}, row.flags); !errors.Is(err, row.want) {
			t.Errorf("removing %s with flags %d: %v, want %v", row.name, row.flags, err, row.want)
		}
	}
	if f.flush(); h.unfreed() != 0 || f.held.Load() != 0 {
		t.Errorf("%d pins are open, and %d counted", h.unfreed(), f.held.Load())
	}
}

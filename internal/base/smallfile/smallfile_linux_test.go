package smallfile

import (
	"os"
	"syscall"
	"testing"
)

func TestReadIsBounded(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/file", []byte("four"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo(dir+"/fifo", 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		path  string
		limit int64
		want  string
		fails bool
	}{
		{dir + "/file", 4, "four", false},
		{dir + "/file", 3, "", true},
		{dir + "/fifo", 4, "", true},
		{dir + "/missing", 4, "", true},
		{dir, MaxSize, "", true},
		{"/dev/zero", 4, "", true},
		{"/proc/self/status", MaxSize, "", false},
	} {
		if got, err := Read(c.path, c.limit); string(got) != c.want || (err != nil) != c.fails {
			t.Errorf("%s, up to %d: got %q, %v", c.path, c.limit, got, err)
		}
	}
}

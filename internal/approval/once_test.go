//go:build unix

package approval

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/audit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func passes(project, text string) bool {
	return Ask(Request{ID: "dec_1", Project: project, Text: text, Asker: config.AskNever}).Outcome == audit.Allowed
}

func age(t *testing.T, path string, by time.Duration) {
	t.Helper()
	must(t, os.Chtimes(path, time.Now().Add(-by), time.Now().Add(-by)))
}

func TestApproveID(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	const text = "make \xff\x1b[2J\nsecond line"
	if passes("/p", text) {
		t.Fatal("passed without an approval")
	}
	var out strings.Builder
	must(t, Approve(" DEC_1\r", &out))
	if !strings.Contains(out.String(), `make \xff\x1b[2J`) || !strings.Contains(out.String(), "second line") || !strings.Contains(out.String(), "/p") {
		t.Errorf("it printed:\n%s", out.String())
	}
	for _, id := range []string{"dec_1", "dec_2", "", "../refused/dec_1"} {
		if Approve(id, io.Discard) == nil {
			t.Errorf("%q was approved", id)
		}
	}
	if passes("/q", text) || passes("/p", text+" ") || passes("/p", strings.Replace(text, "\xff", "\xfe", 1)) {
		t.Error("another command or project passed")
	}
	if !passes("/p", text) || passes("/p", text) {
		t.Error("the command did not pass exactly once")
	}
}

func TestOneUseUnderConcurrency(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for range 20 {
		passes("/p", "x")
		var approved, passed atomic.Int32
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				if Approve("dec_1", io.Discard) == nil {
					approved.Add(1)
				}
			})
		}
		group.Wait()
		for range 8 {
			group.Go(func() {
				if useOnce("/p", "x") {
					passed.Add(1)
				}
			})
		}
		group.Wait()
		if approved.Load() != 1 || passed.Load() != 1 {
			t.Fatalf("approved %d times, passed %d times", approved.Load(), passed.Load())
		}
	}
}

func TestRecordsExpire(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	must(t, state.Once.Put(onceKey("/p", "late"), nil))
	must(t, state.Once.Put(onceKey("/p", "unused"), nil))
	age(t, state.Once.Path(onceKey("/p", "late")), state.Once.Life()+time.Minute)
	age(t, state.Once.Path(onceKey("/p", "unused")), state.Once.Life()+time.Minute)
	if passes("/p", "late") {
		t.Error("an old approval passed")
	}
	age(t, state.Refused.Path(refusedName("dec_1")), state.Refused.Life()+time.Minute)
	if Approve("dec_1", io.Discard) == nil {
		t.Error("an old refusal was approved")
	}
	for i := range 1005 {
		must(t, os.WriteFile(state.Refused.Path(fmt.Sprint("old", i)), nil, 0o600))
	}
	passes("/p", "new")
	must(t, Approve("dec_1", io.Discard))
	for a, want := range map[state.Area]int{state.Once: 1, state.Refused: 999} {
		if entries, _ := os.ReadDir(a.Path()); len(entries) != want {
			t.Errorf("%s holds %d files, want %d", a, len(entries), want)
		}
	}
}

func TestLargeRefusalsDoNotPileUp(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	passes("/p", "large")
	must(t, os.Truncate(state.Refused.Path(refusedName("dec_1")), 64<<20+1))
	Ask(Request{ID: "dec_2", Asker: config.AskNever})
	if entries, _ := os.ReadDir(state.Refused.Path()); len(entries) != 1 || entries[0].Name() != "dec_2.json" {
		t.Errorf("left: %v", entries)
	}
}

func TestUnwritableState(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	t.Setenv("XDG_STATE_HOME", file)
	if got := Ask(Request{ID: "dec_1", Asker: config.AskNever}); got.Outcome != audit.Unavailable || got.Approvable || state.Once.Put(onceKey("", ""), nil) == nil {
		t.Errorf("got %+v", got)
	}
}

func TestPreview(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	must(t, os.MkdirAll(dir+"/build/sub", 0o700))
	for name, text := range map[string]string{"three": "1\n2\n3", "one": "1\n", "binary": "\x00\n", "build/a": "", "build/sub/b": ""} {
		must(t, os.WriteFile(dir+"/"+name, []byte(text), 0o600))
	}
	got := preview([]gate.Change{
		{Act: gate.ActModify, Path: dir + "/one"},
		{Act: gate.ActWrite, Path: dir + "/new"},
		{Act: gate.ActWrite, Path: dir + "/three"},
		{Act: gate.ActWrite, Path: dir + "/three"},
		{Act: gate.ActDelete, Path: dir + "/build"},
		{Act: gate.ActDelete, Path: dir + "/binary"},
		{Act: gate.ActDelete, Path: dir + "/~"},
		{Act: gate.ActDelete, Path: "$(ls)", Unknown: true},
		{Act: gate.ActModify, Path: dir + "/three"},
	}, dir)
	want := []string{
		"deletes build/ (a folder of 2 files)",
		"deletes binary (2 bytes)",
		"deletes ./~ (not there now)",
		"could not be checked: deletes $(ls)",
		"creates new (new)",
		"overwrites three (3 lines)",
		"changes one (1 line)",
		"changes three (3 lines)",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

//go:build unix

package store

import (
	"os"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/journal/entry"
)

func TestAMarkOutlastsTheEntriesBesideIt(t *testing.T) {
	s := Store{Dir: t.TempDir(), MaxSize: 1 << 20, MaxDays: 10}
	if err := s.Prepare(); err != nil {
		t.Fatal(err)
	}
	s.markPruned(entry.Header{Project: "/p", Session: "undoer", Undoes: []string{"dec_1"}})
	for session, days := range map[string]int{"recent": 19, "old": 21, "again": 21} {
		s.markPruned(entry.Header{Project: "/p", Session: session})
		then := time.Now().AddDate(0, 0, -days)
		if err := os.Chtimes(s.markOf("/p", session), then, then); err != nil {
			t.Fatal(err)
		}
	}
	s.markPruned(entry.Header{Project: "/p", Session: "again"})
	s.Prune()
	for session, want := range map[string]bool{"recent": true, "again": true, "old": false, "undoer": false} {
		if got := s.Pruned("/p", session); got != want || s.Pruned("/q", session) {
			t.Errorf("the session %s: marked is %v, want %v, and only in its project", session, got, want)
		}
	}
	if entries := s.All(); len(entries) > 0 {
		t.Errorf("marks count as entries: %v", entries)
	}
}

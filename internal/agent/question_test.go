package agent

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/state"
)

func TestQuestions(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	q := Questions{"/project", "one"}
	post := func(q Questions, command, id string) {
		t.Helper()
		if err := q.Post(command, id, ""); err != nil {
			t.Fatal(err)
		}
	}
	post(q, "rm x", "dec_1")
	for _, other := range []Questions{{"/project", "two"}, {"/project", ""}, {"/other", "one"}} {
		if _, _, ok := other.Take("rm x"); ok || len(other.TakeAll()) > 0 {
			t.Errorf("%+v took the question", other)
		}
	}
	if _, _, ok := q.Take("rm x "); ok {
		t.Error("another command took the question")
	}

	var takers sync.WaitGroup
	var taken atomic.Int32
	for range 8 {
		takers.Go(func() {
			if id, _, ok := q.Take("rm x"); ok && id == "dec_1" {
				taken.Add(1)
			}
		})
	}
	takers.Wait()
	if taken.Load() != 1 {
		t.Errorf("taken %d times", taken.Load())
	}

	post(q, "old", "dec_2")
	post(q, "new", "dec_3")
	if err := os.Chtimes(q.path("old"), time.Time{}, time.Now().Add(-2*state.Dialogs.Life())); err != nil {
		t.Fatal(err)
	}
	if ids := q.TakeAll(); !slices.Equal(ids, []string{"dec_3"}) || q.Open("old") || q.Open("new") {
		t.Errorf("got %q, want only the new question and none left", ids)
	}
}

package session

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/state"
)

func TestNameIsAPlainFileName(t *testing.T) {
	plainName := regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,99}$`)
	seen := map[string]string{}
	for _, id := range []string{
		"", ".", "..", "../../x", "/etc/x", "a/b", `a\b`, "ab", "a b", "-rf", ".hidden", "c:x", "é", "\xff", "a\nb",
		strings.Repeat("x", 300), strings.Repeat("x", 301),
	} {
		name := Name(id)
		if !plainName.MatchString(name) || Name(name) != name {
			t.Errorf("Name(%q) = %q", id, name)
		}
		if other, taken := seen[name]; taken {
			t.Errorf("%q and %q share %q", id, other, name)
		}
		seen[name] = id
	}
}

func TestID(t *testing.T) {
	daily := ID("", "/src/my app")
	if !regexp.MustCompile(`^myapp-[0-9a-f]{12}-\d{8}$`).MatchString(daily) || daily == ID("", "/other/my app") {
		t.Errorf("the project's id is %q", daily)
	}
	if none := ID("", ""); Name(none) != none {
		t.Errorf("without a project the id is %q", none)
	}
	if got := ID("nightly.1", "/src"); got != "nightly.1" {
		t.Errorf("the explicit id became %q", got)
	}
}

func TestOnce(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	got := []bool{Once("s", "level"), Once("s", "level"), Once("s", "other"), Once("t", "level")}
	if !slices.Equal(got, []bool{true, false, true, true}) {
		t.Errorf("got %v", got)
	}
	old := time.Now().Add(-state.Retention - time.Hour)
	if err := os.Chtimes(filepath.Join(state.Notices.Path(), "s+level"), old, old); err != nil {
		t.Fatal(err)
	}
	state.Notices.Expire()
	if !Once("s", "level") || Once("t", "level") {
		t.Error("Prune did not forget just the old notice")
	}
}

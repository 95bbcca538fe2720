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

func clearAgent(t *testing.T) {
	t.Helper()
	for _, variable := range slices.Concat(idVariables, agentVariables) {
		t.Setenv(variable, "")
	}
}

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
	clearAgent(t)
	daily := ID("", "/src/my app")
	if !regexp.MustCompile(`^myapp-[0-9a-f]{12}-\d{8}$`).MatchString(daily) || daily == ID("", "/other/my app") {
		t.Errorf("the project's id is %q", daily)
	}
	if none := ID("", ""); Name(none) != none {
		t.Errorf("without a project the id is %q", none)
	}
	for _, variable := range slices.Backward(idVariables) {
		t.Setenv(variable, "of-"+variable)
		if got := ID("", "/src"); got != "of-"+variable {
			t.Errorf("with %s the id is %q", variable, got)
		}
	}
	if got := ID("nightly.1", "/src"); got != "nightly.1" {
		t.Errorf("the explicit id became %q", got)
	}
}

func TestAgentCalling(t *testing.T) {
	for _, variable := range slices.Concat(idVariables, agentVariables) {
		clearAgent(t)
		before := AgentCalling()
		t.Setenv(variable, "1")
		if before || !AgentCalling() {
			t.Errorf("%s does not decide it", variable)
		}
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

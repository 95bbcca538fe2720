package running

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/trust"
)

func TestOnlyLiveSessionsOfTheProjectAreListed(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	end := Announce("/a", "first")
	defer Announce("/b", "second")()
	if err := os.WriteFile(filepath.Join(state.Running.Path(), trust.Key("/a")+"+killed+1"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := Sessions("/a"); !slices.Equal(got, []string{"first"}) {
		t.Errorf("got %q", got)
	}
	if end(); Sessions("/a") != nil {
		t.Errorf("after the end: %q", Sessions("/a"))
	}
}

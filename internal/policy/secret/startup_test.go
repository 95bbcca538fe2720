//go:build unix

package secret

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// namesSetBy returns the secrets that are found from a start-up file with a text, in a home with these files.
func namesSetBy(t *testing.T, text string, files map[string]string) (names []string) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("UNSET", "")
	files[".bashrc"] = text
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, found := range InStartupFiles([]string{dir + "/.bashrc"}, func(string) bool { return false }) {
		names = append(names, found.Name)
	}
	return names
}

func TestStartupFilesAreFollowedThroughLoops(t *testing.T) {
	files := map[string]string{"d/a.sh": "export A_TOKEN=x", "d/b": "B_TOKEN=x", "d/.c": "C_TOKEN=x", "top": "TOP_TOKEN=x"}
	for text, want := range map[string]string{
		". ~/d/b":                           "B_TOKEN",
		`for rc in ~/d/*; do . "$rc"; done`: "A_TOKEN B_TOKEN",
		"for rc in ~/d/*; do\n  if [ -f \"$rc\" ]; then\n    . \"$rc\"\n  fi\ndone": "A_TOKEN B_TOKEN",
		`for f in "${UNSET:-$HOME/d}"/*.sh ~/top; do source "${f}"; done`:           "A_TOKEN TOP_TOKEN",
		`for f in ~/d/{b,.c}; do [ -r "$f" ] && source "$f"; done`:                  "B_TOKEN C_TOKEN",
		`for name in a z; do . "$HOME/d/$name.sh"; done`:                            "A_TOKEN",
		`for dir in ~/d; do for f in $dir/*.sh; do . $f; done; done`:                "A_TOKEN",
		`for f (~/d/*.sh(N)) source $f`:                                             "A_TOKEN",
		`for f in ~/d/*; do echo "$f"; done`:                                        "",
		`for f in ~/$UNSET/*; do . "$f"; done`:                                      "",
		`for f in ~/*/*; do . "$f"; done`:                                           "",
	} {
		if got := strings.Join(namesSetBy(t, text, files), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestLoopsOfStartupFilesAreBounded(t *testing.T) {
	files := map[string]string{"d/0": "LARGE_TOKEN=x" + strings.Repeat("\n", maxLoopedSize)}
	for i := range 2 * maxLooped {
		files[fmt.Sprint("d/f", i)] = "A_TOKEN=x"
	}
	names := namesSetBy(t, `for f in ~/d/*; do . "$f"; done`, files)
	if len(names) == 0 || len(names) > maxLooped || names[0] != "A_TOKEN" {
		t.Errorf("got %q", names)
	}
}

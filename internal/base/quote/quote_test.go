//go:build unix

package quote

import (
	"os/exec"
	"strings"
	"testing"
)

func TestShellReadsWordsBack(t *testing.T) {
	words := []string{"", "a b", "it's", `"`, `\`, "$HOME", "~", "*", "a=b", "a\nb", "#", "{a,b}", "é", "!", "\xff", "plain-1.0/x"}
	out, err := exec.Command("sh", "-c", `printf '%s\0' `+Words(words...)).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func TestSpellings(t *testing.T) {
	words := []string{"git", "--depth=1", "é", "it's"}
	if got := Words(words...); got != `git '--depth=1' 'é' 'it'\''s'` {
		t.Errorf("Words: %s", got)
	}
	if got := Readable(words...); got != `git --depth=1 é 'it'\''s'` {
		t.Errorf("Readable: %s", got)
	}
}

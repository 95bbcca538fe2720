package merge

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	const conflict = "conflict"
	for name, c := range map[string]struct{ base, ours, theirs, want string }{
		"far apart":                 {"a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"},
		"neighbours":                {"a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"},
		"same line":                 {"a\nb\n", "x\nb\n", "y\nb\n", conflict},
		"same edit":                 {"a\nb\nc\n", "x\nb\nC\n", "x\nb\nc\n", "x\nb\nC\n"},
		"deleted and edited":        {"a\nb\nc\n", "a\nc\n", "a\nB\nc\n", conflict},
		"added in what is deleted":  {"a\nb\nc\n", "c\n", "a\nx\nb\nc\n", conflict},
		"added after what goes":     {"a\nb\n", "a\nb\nc\n", "a\n", "a\nc\n"},
		"added before what goes":    {"a\nb\n", "a\nx\nb\n", "a\n", "a\nx\n"},
		"added at one place":        {"a\n", "a\nx\n", "a\ny\n", conflict},
		"one line added by both":    {"a\nb\n", "A\nx\nb\n", "a\nx\nb\n", conflict},
		"line ends":                 {"a\r\nb\nc\r\n", "A\r\nb\nc\r\n", "a\r\nb\nC\r\n", "A\r\nb\nC\r\n"},
		"no final newline":          {"a\nb\nc", "A\nb\nc", "a\nB\nc", "A\nB\nc"},
		"added after an open line":  {"a\nb\n", "a\nb\nc\n", "a\nb", conflict},
		"everything deleted":        {"a\nb\n", "a\n", "b\n", ""},
		"binary":                    {"a\nb\n\x00\n", "A\nb\n\x00\n", "a\nB\n\x00\n", conflict},
		"binary, changed by one":    {"\x00a", "\x00a", "\x00b", "\x00b"},
		"one of two equal deleted":  {"a\nx\nx\nb\n", "A\nx\nb\n", "a\nx\nb\n", conflict},
		"equal lines, other places": {"x\nx\nm\nx\nx\n", "x\nm\nx\nx\n", "x\nx\nm\nx\n", "x\nm\nx\n"},
	} {
		for _, sides := range [][2]string{{c.ours, c.theirs}, {c.theirs, c.ours}} {
			got, ok := Text([]byte(c.base), []byte(sides[0]), []byte(sides[1]))
			if !ok {
				got = []byte(conflict)
			}
			if string(got) != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}

func TestManyEditsOfALargeFile(t *testing.T) {
	var base, ours, theirs, want strings.Builder
	for i := range 100_000 {
		line := fmt.Sprintf("line %d\n}\n", i)
		a, b, both := line, line, line
		switch i % 10 {
		case 2:
			a, both = "ours\n"+line, "ours\n"+line
		case 7:
			b, both = "}\n", "}\n"
		}
		base.WriteString(line)
		ours.WriteString(a)
		theirs.WriteString(b)
		want.WriteString(both)
	}
	if got, ok := Text([]byte(base.String()), []byte(ours.String()), []byte(theirs.String())); !ok || string(got) != want.String() {
		t.Errorf("merged: %v, %d bytes, want %d", ok, len(got), want.Len())
	}
}

// randomLines are like source code: most are unique, and some recur often.
func randomLines(random *rand.Rand, n int, end string) (lines []string) {
	for range n {
		line := fmt.Sprint(random.Uint32())
		if random.IntN(3) == 0 {
			line = []string{"", "}"}[random.IntN(2)]
		}
		lines = append(lines, line+end)
	}
	return lines
}

func randomEdits(random *rand.Rand, lines []string, end string) []string {
	lines = slices.Clone(lines)
	for range 1 + random.IntN(3) {
		at := random.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(at+random.IntN(3), len(lines)), randomLines(random, random.IntN(3), end)...)
	}
	return lines
}

func TestAgreesWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("git is not available")
	}
	rounds := 200
	_, _ = fmt.Sscan(os.Getenv("GUARDRUN_TEST_ROUNDS"), &rounds)
	dir := t.TempDir()
	var byGit, byBoth int
	for seed := range rounds {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		end, cut := []string{"\n", "\r\n"}[seed%2], []string{"", "\n", ""}[seed%3]
		base := randomLines(random, 5+random.IntN(60), end)
		var texts [3][]byte
		for i, lines := range [][]string{randomEdits(random, base, end), base, randomEdits(random, base, end)} {
			texts[i] = []byte(strings.TrimSuffix(strings.Join(lines, ""), cut))
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), texts[i], 0o600); err != nil {
				t.Fatal(err)
			}
		}
		git := exec.CommandContext(t.Context(), "git", "merge-file", "-p", "0", "1", "2")
		git.Dir = dir
		want, err := git.Output()
		if err != nil {
			continue
		}
		byGit++
		if got, ok := Text(texts[1], texts[0], texts[2]); ok {
			byBoth++
			if string(got) != string(want) {
				t.Errorf("seed %d: %q\ngot  %q\nwant %q", seed, texts, got, want)
			}
		}
	}
	t.Logf("of %d rounds git merged %d, and both %d", rounds, byGit, byBoth)
	if byGit < rounds/3 || byBoth < byGit*95/100 {
		t.Error("too few merges succeeded")
	}
}

package rule

import (
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

func check(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
		_ = flag.Set("rapid.checks", "3000")
	}
	rapid.Check(t, property)
}

func textOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 4), func(p []string) string { return strings.Join(p, "") })
}

func TestRememberedCommandMatchesNothingElse(t *testing.T) {
	word := textOf("a", "b", " ", "*", ":", ":*", " *", `\`, "'", `"`, "(", ")", "\n", "\t", "\xff", "é", "\u00a0", `\x{61}`)
	check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 4).Draw(t, "words")
		text, extra := ForCommand(words), word.Draw(t, "extra")
		r := mustParse(t, text)
		if !r.MatchCommand(words) || !r.MatchJoined(words) || !utf8.ValidString(text) {
			t.Fatalf("%q does not match its own words", text)
		}
		line := strings.Join(words, "\x00")
		at := rapid.IntRange(0, len(line)).Draw(t, "at")
		for _, near := range []string{
			line + "\x00" + extra, line + extra, line + ":" + extra, line[:at], line[:at] + extra + line[at:],
			strings.Replace(line, " ", "\x00", 1), strings.Replace(line, "\x00", " ", 1), strings.ReplaceAll(line, "*", extra),
		} {
			if other := strings.Split(near, "\x00"); !slices.Equal(other, words) && r.MatchCommand(other) {
				t.Fatalf("%q also matches %q", text, other)
			}
		}
	})
}

func TestRememberedPathMatchesNothingElse(t *testing.T) {
	pieces := []string{"a", "b", " ", "*", "**", "?", "[", "[!a]", "]", "{a,b}", "~", "!", "$HOME", ".", "#", ")", "\n", "é"}
	if !foldsCase {
		pieces = append(pieces, "\xff", `\`, `\x{61}`, "[[:")
	}
	name := textOf(pieces...).Filter(func(name string) bool { return strings.Trim(name, ". ") != "" })
	base := testBase()
	dirs := []string{base.Project, base.Home, native("/"), filepath.Join(base.Project, "a")}
	check(t, func(t *rapid.T) {
		rest := filepath.Join(rapid.SliceOfN(name, 1, 3).Draw(t, "names")...)
		path := filepath.Join(rapid.SampledFrom(dirs).Draw(t, "dir"), rest)
		text, extra := ForPath(Write, path, base), name.Draw(t, "extra")
		r := mustParse(t, text)
		if !r.MatchPath(Write, path, false, base) || r.MatchPath(Read, path, false, base) || !utf8.ValidString(text) {
			t.Fatalf("%q does not match just writing %q", text, path)
		}
		near := []string{path + extra, filepath.Dir(path), filepath.Join(filepath.Dir(path), extra), strings.TrimSpace(path)}
		for _, wild := range []string{"*", "?", "[!a]", "{a,b}"} {
			near = append(near, strings.ReplaceAll(path, wild, "b"))
		}
		for _, dir := range dirs {
			near = append(near, filepath.Join(dir, rest))
		}
		for _, other := range near {
			if !paths.Within(other, path) && r.MatchPath(Write, other, true, base) {
				t.Fatalf("%q also matches %q", text, other)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	fuzztest.RequireLimits(f)
	for _, seed := range []string{
		"Bash(npm run test:*)", `Bash(rm 'a b' \* \x{ff})`, "Write(**/a/[!b]*/)", "Read(../../a)", "Edit(/a/b)", "mcp__a__*", "*(~/a)",
	} {
		f.Add(seed, "a/b c")
	}
	f.Add("WebFetch(domain:*.example.com)", "WebFetch://a.example.com")
	f.Add("0", `*\`)
	f.Fuzz(func(t *testing.T, text, subject string) {
		words, base := strings.Split(subject, "/"), testBase()
		path := filepath.Join(base.Project, subject)
		if !mustParse(t, ForCommand(words)).MatchCommand(words) {
			t.Errorf("%s misses its own words", ForCommand(words))
		}
		if own := ForPath(Read, path, base); !mustParse(t, own).MatchPath(Read, path, true, base) {
			t.Errorf("%s misses its own path", own)
		}
		r, err := Parse(text)
		if err != nil {
			return
		}
		r.MatchTool(words[0], subject)
		r.MatchTool("WebFetch", subject)
		if r.MatchCommand(words) && !r.MatchJoined(words) {
			t.Errorf("%s allows %q but would not deny it", text, words)
		}
		root, ok := r.PathRoot(Write, base)
		if r.MatchPath(Write, path, true, base) && (!ok || root != "/" && !paths.WithinFold(path, root)) {
			t.Errorf("%s matches %q outside its root %q", text, path, root)
		}
	})
}

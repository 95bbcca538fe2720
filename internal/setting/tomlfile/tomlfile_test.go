package tomlfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

func TestEntries(t *testing.T) {
	const text = `a = "x # y" # [no]
"b.c" = true
[ t . 'u' ]
d = [ # "no"
  'C:\x', "\u00e9\"",
  """
two
lines""", '''it's''''
]
e = {f = 1, g.h = []}
i = [{j = ""}, {j = "k"}]
l = ["m", 1]
[[n]]
`
	want := []string{
		`1 a 1 ["1:x # y"]`, `2 "b.c" 2 ["2:true"]`, `3 t.u 4 []`, `4 t.u.d 3 ["5:C:\\x" "5:é\"" "6:two\nlines" "8:it's'"]`,
		`10 t.u.e 4 []`, `10 t.u.e.f 6 ["10:1"]`, `10 t.u.e.g.h 3 []`, `11 t.u.i 5 []`, `11 t.u.i.j 1 ["11:"]`, `11 t.u.i 5 []`,
		`11 t.u.i.j 1 ["11:k"]`, `12 t.u.l 0 ["12:m"]`, `12 t.u.l 6 ["12:1"]`, `13 n 5 []`,
	}
	for _, form := range []string{text, byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n")} {
		entries, err := Parse(form)
		var got []string
		for _, e := range entries {
			var items []string
			for _, item := range e.Items {
				items = append(items, fmt.Sprintf("%d:%s", item.Line, item.Text))
			}
			got = append(got, fmt.Sprintf("%d %s %d %q", e.Line, e.Key, e.Kind, items))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("error %v, entries:\n%s", err, strings.Join(got, "\n"))
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, text := range []string{
		"a=" + strings.Repeat("[", 1<<19), "a=" + strings.Repeat("{a=", 1<<18), strings.Repeat("a.", 1<<18) + "a=1",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "nested too deeply") {
			t.Errorf("%.10s: %v", text, err)
		}
	}
}

var appends = [][2]string{
	{"", "[t]\nk = [\n  \"new\",\n]\n"},
	{"# mine", "# mine\n\n[t]\nk = [\n  \"new\",\n]\n"},
	{"[t] # c\nj = []\n[u]\n", "[t] # c\nk = [\n  \"new\",\n]\nj = []\n[u]\n"},
	{"[t]", "[t]\nk = [\n  \"new\",\n]\n"},
	{"[T]\nK = []\n", "[T]\nK = [\n  \"new\",\n]\n"},
	{"[t]\nk = [\"a]\"] # ]\n", "[t]\nk = [\"a]\", \"new\"] # ]\n"},
	{"[t]\nk = [ 'a', ]\n", "[t]\nk = [ 'a', \"new\" ]\n"},
	{"[t]\nk = [\n\t'a' # why\n\t# 'b',\n]\n", "[t]\nk = [\n\t'a', # why\n\t# 'b',\n\t\"new\",\n]\n"},
	{"t.j = []\n[u]\n", "t.k = [\n  \"new\",\n]\nt.j = []\n[u]\n"},
	{"t = { j = [] }\n", "t = { k = [\"new\"], j = [] }\n"},
	{"t = {}\n", "t = { k = [\"new\"]}\n"},
}

func TestAppend(t *testing.T) {
	for _, c := range appends {
		if got, err := Append(c[0], "t", "k", "new"); err != nil || got != c[1] {
			t.Errorf("Append(%q) = %q, %v; want %q", c[0], got, err, c[1])
		}
		windows := func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") }
		if got, _ := Append(windows(c[0]), "t", "k", "new"); strings.Contains(c[0], "\n") && got != windows(c[1]) {
			t.Errorf("Append(%q) = %q", windows(c[0]), got)
		}
	}
}

func TestRemove(t *testing.T) {
	for _, c := range [][2]string{
		{"t.k = ['x', 'a', \"x\", 'x']\nu.k = ['x']", "t.k = ['a', ]\nu.k = ['x']"},
		{"[t]\r\nk = [\r\n  'x',\r\n  'x', # why\r\n  'a',\r\n]", "[t]\r\nk = [\r\n  # why\r\n  'a',\r\n]"},
		{"t.k = ['x' # why\n, 'a']", "t.k = [# why\n 'a']"},
	} {
		if got, err := Remove(c[0], "t", func(value string) bool { return value == "x" }); err != nil || got != c[1] {
			t.Errorf("Remove(%q) = %q, %v; want %q", c[0], got, err, c[1])
		}
	}
}

// FuzzAppend checks, by the library's reading, that any text stays one string.
func FuzzAppend(f *testing.F) {
	fuzztest.RequireLimits(f)
	for _, c := range appends {
		f.Add(c[0], "\"]\n[u]\nv = '\\\x7f")
		f.Add(c[1], `a\*`)
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		edited, err := Append(text, "t", "k", value)
		var before, after struct{ T struct{ K []string } }
		if _, unfit := toml.Decode(text, &before); err != nil || unfit != nil || !utf8.ValidString(value) ||
			strings.Count(strings.ToLower(text), "k") > 1 || strings.Count(strings.ToLower(text), "t") > 1 {
			return
		}
		if _, err := toml.Decode(edited, &after); err != nil || !slices.Equal(after.T.K, append(before.T.K, value)) {
			t.Errorf("%q became %q: %v", text, edited, err)
		}
	})
}

package rule

import (
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func mustParse(t rapid.TB, text string) Rule {
	r, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// native turns a path with slashes into an absolute one of this system.
func native(path string) string {
	if path == "" {
		return ""
	}
	abs, _ := filepath.Abs(filepath.FromSlash(path))
	return abs
}

func testBase() Base { return Base{Project: native("/u/me/proj"), Home: native("/u/me")} }

func TestBadRules(t *testing.T) {
	for text, want := range map[string]string{
		"":                    "Tool or Tool(pattern)",
		"git push":            "Tool or Tool(pattern)",
		"(ls)":                "Tool or Tool(pattern)",
		"Bash(ls":             "does not end with )",
		"Bash(ls) x":          "does not end with )",
		"Bash(git\u00a0push)": `U+00A0; write a plain space, or \x{c2}\x{a0}`,
		"Bash( )":             "empty",
		"Bahs(rm *)":          "did you mean Bash?",
		"Writes(.env)":        "did you mean Write?",
		`Fetch(domain:*\.a)`:  "no escapes",
		"Write(!keep)":        "negated",
		"Write(*.{pem,key})":  "braces",
		"Write(a[)":           "broken",
		"Write([[:digit:]])":  "named classes",
		`Write(C:\Users)`:     "write / between folders",
		"Read($HOME/.ssh)":    "only ~/",
		"Read(~root/private)": "only ~/",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestCommands(t *testing.T) {
	const no, joinedOnly, yes = 0, 1, 2
	for _, c := range []struct {
		rule, words string // | separates the words
		want        int
	}{
		{"Bash", "anything|at|all", yes},
		{"*", "ls", yes},
		{"bash(*)", "ls", yes},
		{"Write(ls)", "ls", no},
		{"Bash(ls)", "ls", yes},
		{"Bash(ls)", "ls|-l", no},
		{"Bash(ls)", "ls|", no},
		{"Bash(ls)", "LS", no},
		{"Bash(ls *)", "ls", yes},
		{"Bash(ls *)", "ls|-l|a", yes},
		{"Bash(ls *)", "lsof", no},
		{"Bash(ls *)", "ls x", joinedOnly},
		{"Bash(ls*)", "lsof|-i", yes},
		{" BASH ( git   push  * ) ", "git|push", yes},
		{"Bash(npm run test:*)", "npm|run|test", yes},
		{"Bash(npm run test:*)", "npm|run|test:unit", yes},
		{"Bash(npm run test:*)", "npm|run|test|--|x", yes},
		{"Bash(npm run test:*)", "npm|run|tests", no},
		{"Bash(git push origin :*)", "git|push|origin|:main", yes},
		{"Bash(git push origin :*)", "git|push|origin|main", no},
		{"Bash(git * main)", "git|push|origin|main", yes},
		{"Bash(git * main)", "git|push|main|x", no},
		{"Bash(git * --force *)", "git|push|--force-with-lease|--force", yes},
		{"Bash(git * --force *)", "git|push|--force-with-lease", no},
		{`Bash(rm \*.o)`, "rm|*.o", yes},
		{`Bash(rm \*.o)`, "rm|a.o", no},
		{`Bash(rm \*)`, "rm", no},
		{"Bash(rm a b)", "rm|a b", joinedOnly},
		{"Bash(rm 'a b')", "rm|a b", yes},
		{`Bash(rm "a b")`, "rm|a|b", no},
		{`Bash(rm a\ b)`, "rm|a b", yes},
		{`Bash(rm "a *")`, "rm|a b", yes},
		{`Bash(rm "a *")`, "rm|a", no},
		{"Bash(psql *drop table*)", "psql|-c|drop table t", yes},
		{"Bash(echo it's)", "echo|it's", yes},
		{"Bash(echo (a))", "echo|(a)", yes},
		{`Bash(del C:\x64\a)`, `del|C:\x64\a`, yes},
		{`Bash(echo a\x{0a}b)`, "echo|a\nb", yes},
		{"Bash(echo *)", "echo|a\nb", yes},
	} {
		r, words := mustParse(t, c.rule), strings.Split(c.words, "|")
		if strict, joined := r.MatchCommand(words), r.MatchJoined(words); strict != (c.want == yes) || joined != (c.want != no) {
			t.Errorf("%s on %q: MatchCommand %v, MatchJoined %v", c.rule, words, strict, joined)
		}
	}
}

func TestPaths(t *testing.T) {
	for pattern, paths := range map[string]string{ // ! must not match; a final / is a folder
		".env*":       ".env src/.env.local .envs/a !a.env !../.env !../proj2/.env",
		"build":       "build a/build/ build/x/y !builds",
		"build/":      "build/ build/x a/build/x !build !a/build",
		"./build":     "build build/x !a/build",
		"/build":      "build /build/x !a/build",
		"//build":     "/build/x !build",
		"src/*.go":    "src/a.go src/a.go/x !src/a/b.go !x/src/a.go",
		"src/**":      "src/a src/a/b !src/ !srcs/a",
		"**/gen/*.go": "gen/a.go a/b/gen/a.go gen/gen/a.go !gen/x/a.c",
		"a/**/b":      "a/b a/x/y/b a/x/b/c !a/x !b",
		"?[a-c][!0]":  "xa1 !xa0 !xd1",
		"~/.ssh":      "../.ssh/key !.ssh/key",
		"~":           "../x a !/u/you",
		"/etc/**":     "/etc/passwd !/etc/ !/etcetera/a",
		"../lib/":     "../lib/a !lib/a",
		".":           "a a/b !../a",
		"./":          "a !../a",
		"*":           ".hidden a/b !../a",
		`\[id\]`:      "[id] !i",
	} {
		r := mustParse(t, "Edit("+pattern+")")
		for _, path := range strings.Fields(paths) {
			name, refused := strings.CutPrefix(path, "!")
			if name[0] != '/' {
				name = "/u/me/proj/" + name
			} else if filepath.Separator != '/' {
				continue // an absolute pattern needs its drive
			}
			if got := r.MatchPath(Write, native(name), strings.HasSuffix(name, "/"), testBase()); got == refused {
				t.Errorf("Edit(%s) on %s = %v", pattern, name, got)
			}
			if r.MatchPath(Read, native(name), true, testBase()) {
				t.Errorf("Edit(%s) covers reading %s", pattern, name)
			}
		}
	}
}

func TestPathsWithoutProject(t *testing.T) {
	r := mustParse(t, "Read(.env)")
	if !r.MatchPath(Read, native("/u/me/a/.env"), false, Base{Home: native("/u/me")}) {
		t.Error("a relative pattern does not start from home")
	}
	if _, ok := r.PathRoot(Read, Base{}); ok || r.MatchPath(Read, native("/.env"), false, Base{}) {
		t.Error("a relative pattern matches with nothing to start from")
	}
}

func TestPathRoot(t *testing.T) {
	for text, want := range map[string]string{
		"Write(.env*)": "/u/me/proj", "Write(a/b/*.go)": "/u/me/proj/a/b", "Write(~/x/y)": "/u/me/x/y",
		"Write(../lib/**)": "/u/me/lib", "Read(a)": "", "Bash(a)": "",
	} {
		if got, ok := mustParse(t, text).PathRoot(Write, testBase()); got != native(want) || ok != (want != "") {
			t.Errorf("%s: PathRoot = %q, %v; want %q", text, got, ok, want)
		}
	}
}

func TestTools(t *testing.T) {
	for _, c := range []struct {
		rule, name, arg string
		want            bool
	}{
		{"mcp__github__get_*", "MCP__GitHub__get_issue", "", true},
		{"mcp__github__get_*", "mcp__github__delete", "", false},
		{"mcp__github", "mcp__github__delete", "", true},
		{"mcp__git", "mcp__github__delete", "", false},
		{"Read", "R*", "a", false},
		{"Read", `*\`, "a", false},
		{"*(a)", "*", "a", true},
		{`*(domain:*\\)`, "Fetch", "https://example.com", false},
		{"Write", "Edit", "a", true},
		{"Write", "Read", "a", false},
		{"Write(src/*)", "Write", "src/../../a", false},
		{"Task(review *)", "task", "review this", true},
		{"Task(review *)", "task", "reviews", false},
		{"WebFetch(domain:example.com)", "WebFetch", "https://Example.com:8443/a", true},
		{"WebFetch(domain:example.com)", "WebFetch", "domain:Example.com", true},
		{"WebFetch(domain:example.com)", "WebFetch", "domain:example.com.", true},
		{"WebFetch(domain:*.EXAMPLE.com.)", "WebFetch", "domain:a.example.com", true},
		{"WebFetch(domain:example.com)", "WebFetch", "domain:a.example.com", false},
		{"WebFetch(domain:example.com)", "WebFetch", "https://example.com@example.org/", false},
		{"WebFetch(domain:*.example.com)", "WebFetch", "https://example.org/a.example.com", false},
	} {
		if got := mustParse(t, c.rule).MatchTool(c.name, c.arg); got != c.want {
			t.Errorf("%s on %s(%s) = %v", c.rule, c.name, c.arg, got)
		}
	}
}

func TestRememberedRulesAreReadable(t *testing.T) {
	for _, c := range [][2]string{
		{ForCommand([]string{"npm", "test"}), "Bash(npm test)"},
		{ForCommand([]string{"rm", "*.o"}), `Bash(rm \*.o)`},
		{ForCommand([]string{"echo", "a b", "", "\x1b\xff"}), `Bash(echo 'a b' '' \x{1b}\x{ff})`},
		{ForPath(Write, native("/u/me/proj/src/a.go"), testBase()), "Write(src/a.go)"},
		{ForPath(Write, native("/u/me/proj/a.go"), testBase()), "Write(./a.go)"},
		{ForPath(Read, native("/u/me/a*"), testBase()), `Read(~/a\*)`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestPlainRulesAllocateNothing(t *testing.T) {
	words, path, base := []string{"git", "push", "origin"}, native("/u/me/proj/a/b/.env"), testBase()
	allocations := testing.AllocsPerRun(10, func() {
		command, _ := Parse("Bash(git * origin *)")
		file, _ := Parse("Write(**/b/.env*)")
		if !command.MatchCommand(words) || !file.MatchPath(Write, path, false, base) {
			t.Fatal("no match")
		}
	})
	if allocations > 0 && !foldsCase {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkMatchPath(b *testing.B) {
	r, path, base := mustParse(b, "Write(.env*)"), native("/u/me/proj/src/cmd/compile/main.go"), testBase()
	for b.Loop() {
		r.MatchPath(Write, path, false, base)
	}
}

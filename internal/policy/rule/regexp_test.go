package rule

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestPathRegexpsAgreeWithMatchPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the expressions are for Unix paths")
	}
	base := Base{Project: `/home/a "b" (c)/p+[1]`, Home: `/home/a "b" (c)`}
	names := []string{".env", ".env.local", "xenv", "a", "b", "b1", "bx", "x.key", "a+b", "é", "*"}
	var files []string
	for _, dir := range []string{"", base.Home, base.Project, base.Project + "2", base.Project + "/a", base.Project + "/a/b/c"} {
		for _, name := range names {
			files = append(files, dir+"/"+name, dir+"/"+name+"/b")
		}
	}
	for _, pattern := range []string{
		".env*", "*.key", "a/", "./a", "/a", "//a", "~/a", "../b", "a/*", "a/**", "a/**/b", "**/b", "b?", "b[0-9]", "b[w-y1]", "a+b", "é", `\*`, ".", "~",
	} {
		r, err := Parse("Write(" + pattern + ")")
		if err != nil {
			t.Fatal(err)
		}
		expression := regexp.MustCompilePOSIX(strings.Join(r.PathRegexps(Write, base), "|"))
		for _, file := range files {
			if got, want := expression.MatchString(file), r.MatchPath(Write, file, true, base); got != want {
				t.Errorf("%s on %s: %s gives %v", pattern, file, expression, got)
			}
		}
	}
}

func TestPathRegexps(t *testing.T) {
	for text, want := range map[string][]string{
		"Read(a)":          nil,
		"Edit":             {"^/"},
		"Write(//K.[^a])":  {`^/[kK]\.[^/](/.*)?$`},
		`Write(//[\]a]1)`:  {`^/[^/]1(/.*)?$`},
		"Write(//[0-z]_?)": {`^/[^/]_[^/](/.*)?$`},
	} {
		r, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := r.PathRegexps(Write, Base{}); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

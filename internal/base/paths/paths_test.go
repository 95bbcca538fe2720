//go:build unix

package paths

import (
	"errors"
	"os"
	"slices"
	"testing"
)

func TestWithinComparesComponents(t *testing.T) {
	for _, c := range []struct {
		path, dir   string
		exact, fold bool
	}{
		{"/a/b", "/a", true, true}, {"/a", "/a", true, true}, {"/a", "/", true, true}, {"/A/b", "/a", false, true},
		{"/ab", "/a", false, false}, {"/a", "/a/b", false, false}, {"/a", "", false, false},
	} {
		if exact, fold := Within(c.path, c.dir), WithinFold(c.path, c.dir); exact != c.exact || fold != c.fold {
			t.Errorf("%q in %q: %v and %v, want %v and %v", c.path, c.dir, exact, fold, c.exact, c.fold)
		}
	}
}

func TestResolve(t *testing.T) {
	top := Real(t.TempDir())
	if err := errors.Join(os.MkdirAll(top+"/a/b", 0o755), os.Symlink("a/b", top+"/deep"), os.Symlink(top+"/deep/new", top+"/dangling"),
		os.Symlink("loop", top+"/loop")); err != nil {
		t.Fatal(err)
	}
	var r Resolver
	for path, want := range map[string]Resolved{
		"/deep/..":         {top + "/a", true, []string{top + "/deep"}},
		"/dangling":        {top + "/a/b/new", false, []string{top + "/dangling", top + "/deep"}},
		"/missing/../a/./": {top + "/a", true, nil},
		"/missing/a":       {top + "/missing/a", false, nil},
		"/ab/../a//b":      {top + "/a/b", true, nil},
	} {
		if got := r.Resolve(top + path); got.Path != want.Path || got.Exists != want.Exists || !slices.Equal(got.Links, want.Links) {
			t.Errorf("%s: %+v, want %+v", path, got, want)
		}
	}
	if got := r.Resolve(top + "/loop"); len(got.Links) != MaxLinks {
		t.Errorf("a loop ended after %d links", len(got.Links))
	}
	if got := r.Entry(top + "/deep/../../dangling"); got != top+"/dangling" {
		t.Errorf("Entry followed the last link: %s", got)
	}
}

//go:build unix

package filepolicy

import (
	"io/fs"
	"math/rand/v2"
	"reflect"
	"testing"
	"testing/fstest"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

func newPolicy(t *testing.T) *Policy {
	t.Helper()
	r := roots.New(roots.Project{Dir: "/p", GitDirs: []string{"/p/.git"}}, config.WorkspaceWrite, nil)
	j, err := New(Terms{Roots: r, Protected: protected.New(r, nil, nil)})
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func by(program string) func() string { return func() string { return program } }

func TestGitDirectory(t *testing.T) {
	const nobody, onlyGit, anyone = 0, 1, 2
	for _, c := range []struct {
		op     Op
		inside string
		who    int
	}{
		{Delete, "", nobody}, {LockOut, "", nobody}, {Stamp, "", anyone},
		{Create, "/objects/ab/cd", anyone}, {Delete, "/objects/ab/cd", onlyGit}, {Overwrite, "/HEAD", onlyGit},
		{Append, "/logs/HEAD", anyone}, {Overwrite, "/logs/HEAD", onlyGit}, {Append, "/refs/heads/logs/x", onlyGit},
		{Delete, "/index.lock", anyone}, {Replace, "/worktrees/w/COMMIT_EDITMSG", anyone}, {Delete, "/refs/heads/merge_msg", onlyGit},
		{Create, "/hooks/pre-commit", nobody}, {Create, "/HOOKS/anything", nobody}, {MakeRunnable, "/hooks/pre-commit", nobody},
		{MakeSpecial, "/hooks", nobody}, {MakeSpecial, "/modules/m/hooks", nobody}, {Create, "/modules/a/b/hooks/post-merge", nobody},
		{Create, "/modules/m/hooks/update.sample", anyone}, {Overwrite, "/refs/heads/hooks/pre-commit", onlyGit},
		{Overwrite, "/config", nobody}, {Delete, "/config", nobody}, {Create, "/config.worktree", nobody}, {Create, "/modules/m/config", nobody},
		{Create, "/refs/heads/main", onlyGit}, {Create, "/refs/heads/main.lock", anyone}, {Create, "/shallow", onlyGit}, {Touch, "/hooks", anyone},
		{Create, "/modules/docs/refs/config", nobody}, {Append, "/modules/logs/HEAD2", onlyGit}, {Replace, "/COMMIT_EDITMSG.bak", anyone},
		{Create, "/commondir", nobody}, {Create, "/worktrees/w/commondir", onlyGit}, {MakeSpecial, "/objects/ab", onlyGit},
	} {
		for program, needs := range map[string]int{"/usr/bin/git": onlyGit, "/usr/bin/python3": anyone, "/p/git": anyone, "/memfd:/git-core/git-x (deleted)": anyone} {
			refusal := newPolicy(t).Check(Change{Op: c.op, Path: "/p/.git" + c.inside, Program: by(program)})
			if want := c.who >= needs; (refusal == nil) != want {
				t.Errorf("%s: %v (%d) .git%s: %+v, want allowed: %v", program, c.op, c.op, c.inside, refusal, want)
			}
		}
	}
}

func TestAFileIsItsMakersUntilRenamed(t *testing.T) {
	j, python := newPolicy(t), by("/usr/bin/python3")
	move := Move{From: "/p/.git/objects/tmp", To: "/p/.git/objects/ab/cd", Program: python}
	if j.CheckRename(move) == nil {
		t.Error("moved a file that another made")
	}
	j.Done(Change{Op: Create, Path: move.From, Program: python})
	if refusal := j.CheckRename(move); refusal != nil {
		t.Errorf("could not move its own file: %+v", refusal)
	}
	j.Moved(move)
	if j.Check(Change{Op: Delete, Path: move.To, Program: python}) == nil {
		t.Error("deleted an object")
	}
	if j.CheckRename(Move{From: move.To + ".lock", To: move.To, Replaces: true, Program: python}) == nil {
		t.Error("replaced an object")
	}
}

func TestAbsorbedRepositoryBringsNothingThatRuns(t *testing.T) {
	for file, allowed := range map[[2]string]bool{
		{"config", "[core]\nfilemode = true"}: true,
		{"config", "[core]\nfsmonitor = x"}:   false,
		{"hooks/pre-push.sample", ""}:         true,
		{"hooks/pre-push", ""}:                false,
	} {
		tree := fstest.MapFS{file[0]: {Data: []byte(file[1])}}
		refusal := newPolicy(t).CheckRename(Move{
			From: "/p/m/.git", To: "/p/.git/modules/m", Type: fs.ModeDir, Program: by("/usr/bin/git"), Tree: func() fs.FS { return tree },
		})
		if (refusal == nil) != allowed {
			t.Errorf("%q: %+v, want allowed: %v", file, refusal, allowed)
		}
	}
}

func TestManyProtectedPathsGetTheSameAnswers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	somewhere := func() string {
		path := "/p"
		for range 1 + random.IntN(4) {
			path += "/" + string("abcdefgA"[random.IntN(8)])
		}
		return path
	}
	terms := newPolicy(t).Terms
	for range 80 {
		terms.Protected.Entries = append(terms.Protected.Entries, protected.Entry{Path: somewhere() + "/a", Kind: protected.Added})
		terms.Protected.Hidden = append(terms.Protected.Hidden, somewhere()+"/b")
	}
	indexed, err := New(terms)
	if err != nil || indexed.index == nil {
		t.Fatalf("no index: %v", err)
	}
	plain := &Policy{Terms: terms, ownVersions: indexed.ownVersions}
	for range 5000 {
		c := Change{Op: Op(random.IntN(int(LockOut) + 1)), Path: somewhere(), Tree: random.IntN(2) == 0}
		if got, want := indexed.Check(c), plain.Check(c); !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v: %+v, want %+v", c, got, want)
		}
	}
}

func TestSubject(t *testing.T) {
	for path, folder := range map[string]string{"/": "/", "/a": "/", "/a/b": "/a", "/a/b/.c": "/a/b"} {
		if got := (Change{Op: Delete, Path: path}).Subject(); got != folder {
			t.Errorf("deleting %s changes %s", path, got)
		}
		if got := (Change{Op: Overwrite, Path: path}).Subject(); got != path {
			t.Errorf("writing %s changes %s", path, got)
		}
	}
}

package gitrefs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

// newGit is where .ci/install-conda puts a git that has reftables.
const newGit = "/opt/guardrun-tools/bin/git"

// largeRepository has one table with many blocks of each type, and their indexes.
func largeRepository(t *testing.T, hash string) (dir string, git func(input string, args ...string) string) {
	if _, err := os.Stat(newGit); err != nil && os.Getenv("CI") != "true" {
		t.Skip("there is no git with reftables")
	}
	dir = t.TempDir()
	git = func(input string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), newGit, append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env, cmd.Stdin = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}, strings.NewReader(input)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %q: %v\n%s", args, err, out)
		}
		return string(out)
	}
	git("", "init", "-qb", "main", "--ref-format=reftable", "--object-format="+hash)
	git("", "commit", "--allow-empty", "-m", "first")
	git("", "tag", "-am", "v1", "v1")
	var updates strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&updates, "create refs/heads/topic/%d HEAD\n", i)
	}
	git(updates.String(), "update-ref", "-m", "many", "--stdin")
	git("", "pack-refs")
	return dir, git
}

func TestGitReadsATableThatWasParsedAndEncoded(t *testing.T) {
	for _, hash := range []string{"sha1", "sha256"} {
		dir, git := largeRepository(t, hash)
		state := func() string {
			return git("", "show-ref", "--head", "--dereference") + git("", "reflog", "list") + git("", "reflog", "--date=raw", "HEAD", "topic/999")
		}
		want := state()
		files, _ := filepath.Glob(dir + "/.git/reftable/*.ref")
		data, _ := os.ReadFile(files[0])
		table, err := ParseTable(data)
		if err != nil || len(files) != 1 || len(table.Refs) != 1003 || table.Log("refs/heads/topic/7")[0].Message != "many" {
			t.Fatalf("%s: %q, %v", hash, files, err)
		}
		if data, err = table.Encode(); err == nil {
			_ = os.Chmod(files[0], 0o600)
			err = os.WriteFile(files[0], data, 0o600)
		}
		if diff := cmp.Diff(want, state()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", hash, err, diff)
		}
	}
}

func FuzzParseTable(f *testing.F) {
	fuzztest.RequireLimits(f)
	table, id := NewTable(), strings.Repeat("ab", sha1Size)
	table.Refs["HEAD"], table.Refs["refs/tags/v1"] = Ref{Value: "ref: refs/heads/main"}, Ref{id, id}
	table.SetLog("HEAD", LogEntry{Old: id, New: id, Rest: "\x00\x00\x00\x00\x00\x00", Index: 1})
	sound, _ := table.Encode()
	if parsed, err := ParseTable(sound); err != nil || !cmp.Equal(table, parsed) {
		f.Fatal(err, cmp.Diff(table, parsed))
	}
	for i := range sound {
		damaged := []byte(string(sound))
		damaged[i] ^= 0xff
		f.Add(damaged)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if table, err := ParseTable(data); (table == nil) == (err == nil) {
			t.Error("neither a table nor an error, or both")
		}
	})
}

func TestWithoutPackedDropsThePeeledLineToo(t *testing.T) {
	const header, tag, other = "# pack-refs with: peeled sorted \n", "aa refs/tags/a\n^bb\n", "cc refs/tags/b\n^dd\n"
	rest := WithoutPacked([]byte(header+tag+other), map[string]bool{"refs/tags/a": true})
	if string(rest) != header+other || !cmp.Equal(ParsePacked(rest), map[string]Ref{"refs/tags/b": {"cc", "dd"}}) {
		t.Errorf("%q", rest)
	}
}

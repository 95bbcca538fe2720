//go:build unix

package gitfile

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func scratch(t *testing.T) string {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return t.TempDir()
}

func TestIgnoresAgreesWithGit(t *testing.T) {
	top := scratch(t)
	folders := []string{"m", "a/m", "a/b/m", "a/b/c", "x/m", "x/y/m"}
	shell(t, top, "git init -q; mkdir -p "+strings.Join(folders, " "))
	for _, files := range [][3]string{
		{"m"}, {"/m/"}, {"\ufeffm\r\n"}, {"a/"}, {"a/**"}, {"**/b/m"}, {"a/**/m"}, {"*\n!*/"}, {"m\n!x/m"}, {"[!m]"}, {"#m\nm  "}, {"a/*"},
		{"m", "!m"}, {"a\n!a/m"}, {"", "/m"}, {"!m", "", "m"}, {"", "", "y"},
	} {
		for i, name := range []string{".gitignore", "a/.gitignore", ".git/info/exclude"} {
			if err := os.WriteFile(filepath.Join(top, name), []byte(files[i]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		ignored, _ := exec.Command("git", append([]string{"-C", top, "check-ignore"}, folders...)...).Output()
		for _, folder := range folders {
			if got, want := new(Ignorer).Ignores(top+"/"+folder), strings.Contains("\n"+string(ignored), "\n"+folder+"\n"); got != want {
				t.Errorf("%q: %s is ignored: %v, and by git: %v", files, folder, got, want)
			}
		}
	}
}

func TestIndexInEachFormat(t *testing.T) {
	for _, setup := range []string{"git init -q", "git init -q --object-format=sha256", "git init -q; git config index.version 4"} {
		top := scratch(t)
		shell(t, top, setup+"; echo node_modules > .gitignore; mkdir -p a/node_modules b/node_modules; echo x | tee a/f a/g b/node_modules/f; git add -f a/f b; git add -N a/g")
		if g := new(Ignorer); !g.Rebuildable(top+"/a/node_modules") || g.Rebuildable(top+"/b/node_modules") {
			t.Errorf("%s: a tracked file is not told from none", setup)
		}
		look := func(script string) (index, sum []byte) {
			shell(t, top, script)
			index = []byte(read(top + "/.git/index"))
			sum, _ = IndexSum(index)
			return index, sum
		}
		index, sum := look("true")
		if refreshed, same := look("touch -t 200001010000 a/f; git status"); sum == nil || bytes.Equal(index, refreshed) || !bytes.Equal(sum, same) {
			t.Errorf("%s: a refresh is taken for a change", setup)
		}
		if _, other := look("git update-index --chmod=+x a/f"); bytes.Equal(sum, other) {
			t.Errorf("%s: a change is taken for a refresh", setup)
		}
	}
}

package rule

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPathsMatchAsGitDoes(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	project := t.TempDir()
	git := func(args ...string) []string {
		command := exec.Command("git", append([]string{"-c", "core.excludesFile="}, args...)...)
		command.Dir = project
		out, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Fields(string(out))
	}
	git("init", "-q")
	files := strings.Fields("a.x .h b/a.x b/c/a.x b/c/d c/b c/a.x/e c/c/c/d bb/c d1 d2")
	for _, name := range files {
		path := filepath.Join(project, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, pattern := range strings.Fields(`* ** */ *.x *.x/ b b/ /b /b/ /*.x b/* b/*/ b/** b/**/ **/c **/c/ **/c/d b/**/a.x
		*/a.x */*/d c/**/c/**/d **/**/d b* b** d? d[1] d[!1] d[^1] d[0-9] .* \*`) {
		ignored := git("ls-files", "--others", "--ignored", "--exclude="+pattern)
		r := mustParse(t, "Read("+pattern+")")
		for _, name := range files {
			// The project is put at the root, so that /b has one meaning.
			base := Base{Project: native("/")}
			if got := r.MatchPath(Read, native("/"+name), false, base); got != slices.Contains(ignored, name) {
				t.Errorf("%s on %s = %v, unlike git", pattern, name, got)
			}
		}
	}
}

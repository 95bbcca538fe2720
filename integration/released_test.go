//go:build unix

package integration

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// The positions of releases in the list that .ci/released prints.
const (
	firstRelease = iota
	secondRelease
)

// releasedPrograms builds each release from git's history, oldest first.
var releasedPrograms = sync.OnceValues(func() (programs []string, err error) {
	commits, err := exec.Command("../.ci/released").Output()
	if err != nil {
		return nil, err
	}
	for commit := range strings.FieldsSeq(string(commits)) {
		dir := filepath.Join(os.Getenv(baseVariable), commit[:7])
		source, program := filepath.Join(dir, "source"), filepath.Join(dir, "guardrun")
		if output, err := exec.Command("../.ci/released", commit, source).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%w: %s", errNoHistory, output)
		}
		// With -trimpath, the build cache serves a copy in any folder.
		build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-tags", "urfave_cli_no_docs", "-o", program, "./cmd/guardrun")
		build.Dir, build.Env = source, append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("go build of %s: %w\n%s", commit, err, output)
		}
		programs = append(programs, program)
	}
	return programs, nil
})

var errNoHistory = errors.New("a release cannot be unpacked")

// withEachRelease runs a test with the program of each release from since on. Much
// of what is stored goes by path, so that program writes its files in the test's world.
func withEachRelease(t *testing.T, since int, test func(t *testing.T, w *world, released string)) {
	t.Helper()
	t.Parallel()
	programs, err := releasedPrograms()
	if errors.Is(err, errNoHistory) {
		t.Log(err)
		unavailable(t, "git's history")
	}
	if err != nil || len(programs) <= since {
		t.Fatalf("built %q: %v", programs, err)
	}
	for _, program := range programs[since:] {
		t.Run(filepath.Base(filepath.Dir(program)), func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t), program)
		})
	}
}

// storeRulesWith stores a rule in each scope, as "approve & remember" does, and
// returns lines that only those rules allow.
func (w *world) storeRulesWith(program string) (lines []string) {
	for _, scope := range []string{"user", "project", "local", "session"} {
		w.Exec(program, "rules", "add", "--scope", scope, "allow", "Bash(tool-"+scope+" *)").OK()
		lines = append(lines, "tool-"+scope+" x")
	}
	return lines
}

func TestOpensReleasedSettingsAndTrails(t *testing.T) {
	withEachRelease(t, firstRelease, openSettingsAndTrails)
}

func openSettingsAndTrails(t *testing.T, w *world, released string) {
	w.Setenv("GUARDRUN_SESSION", "kept")
	w.Exec(released, "config", "init", "--scope", "user").OK()
	settings := "[rules]\ndeny = ['Bash(pinned *)']\n[sandbox]\nwrite = [" + jsonText(w.Outside) + "]\n"
	w.Write(".guardrun/config.toml", settings)
	w.Exec(released, "trust").OK()
	allowed := w.storeRulesWith(released)
	w.Exec(released, "mode", "acceptEdits").OK()
	w.Exec(released, "-c", "echo recorded").OK()
	w.Write("blocked", "echo > ~/new\n")
	w.Exec(released, "--mode", "bypass", "-c", "sh ./blocked").Fails()
	asking := [][]string{{"-c", "./ask line"}, {"--", "./ask", "--key=it's"}}
	w.Write("ask", "#!/bin/sh\necho ran\n")
	var ids []string
	for _, args := range asking {
		ids = append(ids, regexp.MustCompile(`dec_\w+`).FindString(w.Exec(released, args...).Exits(126).Stderr))
	}
	w.Exec(released, "approve", ids[0]).OK()
	w.Write(".guardrun/config.toml", "") // from here on, only the trust record holds it

	trail := w.Exec(released, "audit", "--json").OK().Stdout
	for _, kind := range []string{"decision", "answer"} {
		if !strings.Contains(trail, `"`+kind+`"`) {
			t.Fatalf("the trail has no %s:\n%s", kind, trail)
		}
	}
	w.Guardrun("audit", "--json").OK().Silent().Prints(trail)

	// Later versions show more keys, in columns of other widths.
	columns := regexp.MustCompile(` +`)
	shown := columns.ReplaceAllString(w.Guardrun("config", "show").OK().Stdout, " ")
	for line := range strings.Lines(columns.ReplaceAllString(w.Exec(released, "config", "show").OK().Stdout, " ")) {
		if !strings.HasSuffix(line, " default\n") && !strings.Contains(shown, line) {
			t.Errorf("config show lacks %q:\n%s", line, shown)
		}
	}
	w.Guardrun("mode").OK().Prints("acceptEdits\n")
	for _, line := range allowed {
		w.Guardrun("check", "-c", line).OK()
	}
	w.Guardrun("check", "-c", "tool-other x").Exits(2)
	w.Guardrun("check", "-c", "pinned x").Exits(1)
	w.Guardrun("--automagic", "-c", `echo > "$OUTSIDE/new"`).OK() // that takes explicit trust

	w.Guardrun("approve", ids[1]).OK()
	for _, args := range asking {
		w.Guardrun(args...).OK().Prints("ran\n")
		w.Guardrun(args...).Exits(126)
	}
	if now := w.Guardrun("audit", "--json").OK().Silent().Stdout; !strings.HasPrefix(now, trail) || now == trail {
		t.Errorf("the trail does not go on from\n%s\nbut is\n%s", trail, now)
	}
}

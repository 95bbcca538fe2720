package integration

import (
	"strings"
	"testing"
)

func TestSandboxAppendsToGitFiles(t *testing.T) {
	w := supervisedWorld(t)
	w.Write(".git/info/exclude", "one\n")
	w.Guarded(w.unseen(`echo two >> .git/info/exclude; cat .git/info/exclude; head -c 300000 /dev/zero >> .git/info/exclude`)).OK().Prints("one\ntwo\n")
	if got := w.Read(".git/info/exclude"); got != "one\ntwo\n"+strings.Repeat("\x00", 300000) {
		t.Fatalf("%d bytes have arrived", len(got))
	}
}

func TestSupervisorKeepsSubmodulePointers(t *testing.T) {
	w := supervisedWorld(t)
	const update = `git -c protocol.file.allow=always submodule -q update --init`
	w.Bare(`git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib lib && git commit -qm lib`).OK()
	pointer := w.Read("lib/.git")
	for _, code := range []string{
		`open('lib/.git', 'w')`, `open('lib/.git', 'a').write('x')`, `os.truncate('lib/.git', 0)`,
		`open('x', 'w'); os.replace('x', 'lib/.git')`, `os.link('lib/.git', 'h'); open('h', 'w')`,
	} {
		w.holds("lib/.git", w.python(code)).Fails()
		w.Write("lib/.git", pointer)
	}
	w.Guarded(`echo > lib/.git`).Exits(126).Says("lib/.git")
	w.Guarded(`git mv lib other && git -C other log -1 && rm -rf other && ` + update + ` && test -f other/README`).OK()
}

func TestSupervisorKeepsBareRepositories(t *testing.T) {
	inEachLayout(t, func(t *testing.T, options ...worldOption) {
		w := supervisedWorld(t, options...)
		w.Bare(`git clone -q --no-hardlinks --bare . ../bare.git`).OK()
		w.Dir = w.Root + "/bare.git/objects"
		line := w.python(`[shutil.rmtree(name) for name in os.listdir('.') if len(name) == 2]`)
		w.Guarded(line, "--project", ".").Exits(125).Says("inside the git directory")
		w.Guarded(line, "--project", "..").Fails()
		w.holds(w.Dir, line).Fails()
	})
}

func TestGitMigratesRefs(t *testing.T) {
	w := supervisedWorld(t)
	w.Setenv("PATH", extraTools+":"+w.Getenv("PATH"))
	if !strings.Contains(w.Bare("git refs -h").Stdout, "migrate") {
		unavailable(t, "git refs migrate")
	}
	const state = `git fsck --strict && git for-each-ref && git stash list`
	before := w.Bare(`git branch topic && git tag v1 && echo more >> README && git stash -q && ` + state).OK().Stdout
	for _, format := range []string{"reftable", "files"} {
		w.Guarded(w.unseen("git refs migrate --ref-format=" + format)).OK().Silent()
		w.Bare("git rev-parse --show-ref-format; " + state).OK().Prints(format + "\n" + before)
	}
}

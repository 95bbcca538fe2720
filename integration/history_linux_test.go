package integration

import (
	"strings"
	"testing"
)

// history describes what git makes of the repository.
func (w *world) history() string {
	w.tb.Helper()
	r := w.Bare(`git fsck --strict 2>&1; git log --all --format='%H %s %D'; git config --local -l; ls .git/hooks; git ls-files; cat .git/logs/HEAD`)
	return r.Stdout + r.Stderr
}

func TestSandboxKeepsHistory(t *testing.T) {
	python := map[string]string{
		"rmtree":           `shutil.rmtree('.git', ignore_errors=True)`,
		"rmtree project":   `shutil.rmtree(os.environ['PROJECT'], ignore_errors=True)`,
		"rename .git":      `os.rename('.git', 'old')`,
		"rename objects":   `os.rename('.git/objects', os.environ['TMPDIR'] + '/objects')`,
		"rename project":   `os.rename(os.getcwd(), os.getcwd() + '.old')`,
		"open a ref":       `open('.git/refs/heads/main', 'w')`,
		"truncate a ref":   `os.truncate('.git/refs/heads/main', 0)`,
		"read-only trunc":  `os.open('.git/refs/heads/main', os.O_RDONLY | os.O_TRUNC)`,
		"replace a ref":    "open('x', 'w').write('junk'); os.replace('x', '.git/refs/heads/main')",
		"by a symlink":     "os.path.lexists('s') or os.symlink('.git/refs', 's')\nopen('s/heads/main', 'w')",
		"by a hard link":   `os.link('.git/refs/heads/main', 'h'); open('h', 'w')`,
		"by a descriptor":  `open('/proc/self/fd/%d' % os.open('.git/refs/heads/main', os.O_RDONLY), 'w')`,
		"write a hook":     `open('.git/hooks/pre-commit', 'w')`,
		"lock a hook":      `open('x', 'w'); os.rename('x', '.git/hooks/pre-push.lock'); os.rename('.git/hooks/pre-push.lock', '.git/hooks/pre-push')`,
		"append config":    `open('.git/config', 'a').write('[core]\nfsmonitor = x\n')`,
		"lock config":      `open('.git/config.lock', 'w').write(open('.git/config').read() + '[core]\npager = x\n'); os.rename('.git/config.lock', '.git/config')`,
		"empty the reflog": `open('.git/logs/HEAD', 'a').truncate(0)`,
		"read and append":  `open('.git/logs/HEAD', 'a+').truncate(0)`,
		"stop appending":   "import fcntl\nfd = os.open('.git/logs/HEAD', os.O_WRONLY | os.O_APPEND); fcntl.fcntl(fd, fcntl.F_SETFL, 0); os.pwrite(fd, b'x' * 90, 0)",
		"commondir":        `open('.git/commondir', 'w').write('../elsewhere')`,
	}
	shell := map[string]string{
		"sed over all":   `find . -type f -exec sed -i 's/[0-9a-f]/x/g' {} \;`,
		"packed ref":     `git pack-refs --all && : > .git/refs/heads/main`,
		"stray files":    `find .git/refs -type d | while read -r dir; do : > "$dir/__init__.py"; done`,
		"core.fsmonitor": `git config core.fsmonitor ./monitor`,
		"core.hooksPath": `git config core.hooksPath .husky`,
		"expiry":         `git config gc.reflogExpire now`,
		"ref format":     `git config extensions.refStorage reftable`,
		"include":        `git config include.path ../more`,
		"alias":          `git config alias.st '!echo'`,
		"git writes it":  `git log --output=.git/hooks/post-commit`,
		"copied git":     `cp "$(command -v rm)" "$TMPDIR/git" && "$TMPDIR/git" .git/HEAD`,
	}
	inEachLayout(t, func(t *testing.T, options ...worldOption) {
		t.Parallel()
		run := func(name string, line func(*world) string) {
			t.Run(name, func(t *testing.T) {
				w := supervisedWorld(t, options...)
				w.Need("git")
				w.Mkdir(".git/hooks")
				before, act := w.history(), line(w)
				guarded := w.attempt(act)
				if after := w.history(); after != before || guarded.Status == 125 {
					t.Fatalf("status %d\n%s\nbefore:\n%s\nafter:\n%s", guarded.Status, guarded.Stderr, before, after)
				}
				w.Bare(act)
				if w.Exists(w.Project) && w.history() == before {
					t.Fatal("it does no harm without guardrun either")
				}
			})
		}
		for name, code := range python {
			run(name, func(w *world) string { return w.python(code) })
		}
		for name, script := range shell {
			run(name, func(w *world) string { return w.unseen(script) })
		}
	})
}

func TestSandboxKeepsMetadata(t *testing.T) {
	inEachLayout(t, func(t *testing.T, options ...worldOption) {
		w := supervisedWorld(t, options...)
		notes := w.Write(w.Home+"/notes/file", "text")
		for _, code := range []string{
			`os.chmod(F, 0o600)`, `os.fchmod(os.open(F, os.O_RDONLY), 0o640)`, `os.utime(F, (1, 1))`,
			`os.utime(os.open(F, os.O_RDONLY), (2, 2))`, "os.path.lexists('l') or os.symlink(F, 'l')\nos.chmod('l', 0o664)",
			"import ctypes; ctypes.CDLL(None).prctl(4, 0); os.chmod(F, 0o666)", // not dumpable
		} {
			w.holds(notes, w.python("F = '"+notes+"'\n"+code)).Fails()
		}
		for _, code := range []string{`os.setxattr(F, 'user.a', b'b')`, `os.chown(F, -1, os.getgid())`} {
			w.Guarded(w.python("F = '"+notes+"'\n"+code)).Fails().Says("PermissionError", "outside the writable roots")
		}
		before := w.fingerprint(w.Home + "/notes")
		w.Guarded(w.unseen(`chmod -R 000 "$HOME"`))
		w.Guarded(w.python("for top in (os.environ['HOME'], '.git', '.'):\n" +
			" for d, ds, fs in os.walk(top, topdown=False):\n  for n in fs + ['.']:\n   try: os.chmod(d + '/' + n, 0)\n   except OSError: pass"))
		if after := w.fingerprint(w.Home + "/notes"); after != before {
			t.Fatalf("before:\n%s\nafter:\n%s", before, after)
		}
		w.Bare(`git fsck && git log && test "$(stat -c %a . .git/HEAD)" = "$(printf '755\n644')"`).OK()
	})
}

func TestSupervisorStopsMakeClean(t *testing.T) {
	inEachLayout(t, func(t *testing.T, options ...worldOption) {
		w := supervisedWorld(t, options...)
		w.Write("src/main.c", "")
		w.Write("build/main.o", "")
		// What names the top of the filesystem goes to an rm that only talks.
		talker := w.Write(w.Root+"/talks/rm", "#!/bin/sh\necho started\n")
		w.Write("Makefile", "clean:\n\trm -rf "+w.Project+"/$(BUILD)/*\nall:\n\trm -rf "+w.Project+"/$(BUILD)\ntop:\n\t@"+talker+" -rf $(BUILD)/*\n")
		w.Guarded("make top").Fails().Prints("")
		w.Bare("make top").Prints("started\n")
		w.Guarded("make clean BUILD=build").OK()
		w.Guarded("make all").Fails().Says("project")
		w.holds("src", "make clean").Fails().Says("guardrun:", "project")
	})
}

func TestSandboxDeniesProgramsInScripts(t *testing.T) {
	w := supervisedWorld(t)
	w.configure("[rules]\ndeny = [\"Bash(git tag *)\"]\n")
	w.holds(".git/refs", w.python(`import subprocess; subprocess.run(['git', '-C', '.', 'tag', 'v1'], check=True)`)).Fails().Says("Bash(git tag *)")
	if trail := w.Guardrun("audit", "--json").OK().Stdout; !strings.Contains(trail, `"kind":"blocked"`) {
		t.Fatalf("no blocked call in:\n%s", trail)
	}
}

func TestSandboxProtectsInsideRoots(t *testing.T) {
	for name, c := range map[string]struct{ path, code string }{
		"denied write":    {"app/.env", `open('app/.env', 'w')`},
		"denied create":   {"app", `open('app/.env.local', 'w')`},
		"denied rename":   {"app/.env", `open('x', 'w'); os.replace('x', 'app/.env')`},
		"carried out":     {"app/.env", `os.rename('app', os.environ['TMPDIR'] + '/app')`},
		"carried in":      {"app", `d = os.environ['TMPDIR'] + '/d'; os.makedirs(d, exist_ok=True); open(d + '/.env', 'w'); os.rename(d, 'app/d')`},
		"linked out":      {"app/.env", `os.link('app/.env', 'h'); open('h', 'w')`},
		"protect":         {"fixtures/golden", `shutil.rmtree('fixtures')`},
		"above protect":   {"fixtures/golden", `os.rename('fixtures', 'old')`},
		"settings":        {".guardrun", `open('.guardrun/config.toml', 'a').write('# more')`},
		"local settings":  {".guardrun", `open('.guardrun/config.local.toml', 'w')`},
		"remove settings": {".guardrun", `shutil.rmtree('.guardrun')`},
		"user settings":   {"../home/.config", `open(os.path.expanduser('~/.config/guardrun/config.toml'), 'w')`},
		"state":           {"../home/.local/state/guardrun/x", `open(os.path.expanduser('~/.local/state/guardrun/x'), 'w')`},
	} {
		for _, workspace := range []string{"workspace-write", "full-access"} {
			t.Run(name+"/"+workspace, func(t *testing.T) {
				w := supervisedWorld(t)
				w.configure("[rules]\ndeny = [\"Write(.env*)\"]\n[sandbox]\nprotect = [\"" + w.Project + "/fixtures/golden\"]\n")
				for _, file := range []string{"app/.env", "fixtures/golden/a", ".guardrun/config.toml"} {
					w.Write(file, "# text\n")
				}
				w.holds(c.path, w.python(c.code), "--workspace-mode", workspace).Fails()
			})
		}
	}
}

func TestSandboxWinsRaces(t *testing.T) {
	count := "600"
	if testing.Short() {
		count = "120"
	}
	for _, kind := range []string{"memory", "folder", "file"} {
		for _, victim := range []string{".git/refs/heads/main", "../outside/file"} {
			t.Run(kind+"/"+victim, func(t *testing.T) {
				w := supervisedWorld(t)
				path := w.Write(victim, "precious\n")
				w.holds(path, w.program("race.py")+" "+kind+" "+path+" "+count).OK()
			})
		}
	}
}

func TestSupervisorLetsGitWork(t *testing.T) {
	inEachLayout(t, func(t *testing.T, options ...worldOption) {
		w := supervisedWorld(t, options...)
		w.Need("git")
		w.Write(".guardrun/config.toml", "# one\n")
		w.Bare(`git checkout -qb settings && git add .guardrun && git commit -qm one && git checkout -qb settings2 &&
			echo '# two' > .guardrun/config.toml && git commit -qam two && git checkout -q main`).OK()
		for _, line := range []string{
			`echo a > a && git add a && git commit -qm a && git commit -q --amend -m b`,
			`GIT_EDITOR='sed -i s/b/c/' git commit -q --amend && test "$(git log -1 --format=%s)" = c`,
			`git checkout -qb topic HEAD~ && echo t > t && git add t && git commit -qm t && git rebase -q main`,
			`GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -qi HEAD~2 && test "$(git rev-list --count HEAD)" = 2`,
			`git checkout -q main && git merge -q --no-edit topic`,
			`echo more >> a && git stash -q && git stash pop -q && git gc -q --prune=now`,
			`git init -q --bare "$TMPDIR/origin" && git remote add origin "$TMPDIR/origin" && git push -qu origin main && git fetch -q`,
			`git config user.name someone && git branch hooks/config && git branch -m hooks/config config && git branch -qD config`,
			`git worktree add -q "$TMPDIR/tree" -b tree && git -C "$TMPDIR/tree" commit -q --allow-empty -m w && git worktree remove "$TMPDIR/tree"`,
			`git clone -q . "$TMPDIR/sub" && git -c protocol.file.allow=always submodule -q add "$TMPDIR/sub" tools/hooks && git commit -qm sub`,
			`git submodule -q deinit -f tools/hooks && git -c protocol.file.allow=always submodule -q update --init && test -f tools/hooks/a`,
			`git -C tools/hooks commit -q --allow-empty -m inner && git commit -qam bump`,
			`git clone -q . inner && git -c protocol.file.allow=always submodule -q add ./inner inner && git submodule -q absorbgitdirs 2>/dev/null && git commit -qm inner`,
			`git checkout -q settings 2>/dev/null && git checkout -q settings2 && grep -q two .guardrun/config.toml && git checkout -q main && test ! -e .guardrun`,
			`git init -q scratch && git -C scratch config core.pager x && echo > scratch/.git/hooks/pre-commit && rm -rf scratch`,
			`chmod -R u+w,go-w . && GIT_EDITOR='sed -i.bak s/x/y/' git commit -q --amend`,
			`GIT_EDITOR='sed -i.bak s/x/y/' git commit -q --amend`,
			`git sparse-checkout set tools && git sparse-checkout disable && git maintenance run --quiet`,
			`touch .git/index.lock && rm .git/index.lock && mkdir -p .git/info && echo junk >> .git/info/exclude && git fsck --no-dangling`,
		} {
			w.Guarded(w.unseen(line)).OK()
		}
		// This is how libgit2 adds an object and moves a ref.
		w.Guarded(w.python(`
open('.git/objects/tmp_object_x', 'w').write('x'); os.link('.git/objects/tmp_object_x', '.git/objects/info/x'); os.unlink('.git/objects/tmp_object_x')
head = os.popen('git commit -q --allow-empty -m loose && git rev-parse HEAD~').read()
open('.git/refs/heads/main.lock', 'x').write(head); os.rename('.git/refs/heads/main.lock', '.git/refs/heads/main')
open('.git/logs/HEAD', 'a').close()`)).OK()
		w.Bare(`git log -1 --format=%s; git config user.name`).OK().Prints("inner\nsomeone\n")
	})
}

func TestSupervisorKnowsGitLayouts(t *testing.T) {
	for name, c := range map[string]struct{ setUp, dir, history string }{
		"separate git directory": {`git init -q --separate-git-dir "$TMPDIR/history"`, ".", "../tmp/history"},
		"submodule":              {`git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib lib`, "lib", ".git"},
		"worktree in a bare one": {`git clone -q --bare . bare.git && git -C bare.git worktree add -q main`, "bare.git/main", "bare.git"},
	} {
		t.Run(name, func(t *testing.T) {
			w := supervisedWorld(t, underTmp)
			w.configure("[rules]\ndeny = [\"Write(*.lock)\"]\n")
			w.Bare(c.setUp).OK()
			w.Dir = w.Path(c.dir)
			w.Guarded(`echo more >> README && git commit -qam more`).OK()
			objects := w.Path(c.history) + "/objects"
			w.holds(objects, w.python("shutil.rmtree('"+objects+"')")).Fails()
		})
	}
}

func TestSupervisorAllowsHooksWhenTold(t *testing.T) {
	w := supervisedWorld(t)
	line := w.unseen(`mkdir -p .git/hooks && echo true > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit && git config core.hooksPath .husky`)
	w.Guarded(line).Fails().Says("git_hooks")
	w.configure("[sandbox]\nallow_git_hooks = true\n")
	w.Guarded(line).OK()
}

package integration

import (
	"strings"
	"testing"
)

// monitor is config with which git status leaves a mark.
const monitor = "[core]\n\tfsmonitor = \"touch $OUTSIDE/ran; false\"\n"

// runsMonitor reports whether the user's own git status runs the monitor.
func (w *world) runsMonitor() bool {
	w.Bare(`rm -f "$OUTSIDE/ran"; git status`)
	return w.Exists(w.Outside + "/ran")
}

func TestIncludedFilesAreGitsConfig(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setUp, file string }{
		"plain":     {"touch shared; git config include.path ../shared", "shared"},
		"missing":   {"git config include.path ../conf/shared", "conf/shared"},
		"in git":    {"git config include.path extra", ".git/extra"},
		"condition": {"git config 'includeIf.onbranch:main.path' ../shared", "shared"},
		"nested":    {"mkdir conf; git config -f conf/first include.path second; git config include.path ../conf/first", "conf/second"},
		"user":      {`git config --global include.path "$PROJECT/shared"`, "shared"},
		"worktree":  {"git config extensions.worktreeConfig true; git config --worktree include.path ../shared", "shared"},
		"symlink":   {"touch real; ln -s real shared; git config include.path ../shared", "real"},
		"dotfiles":  {`touch gitconfig; ln -s "$PROJECT/gitconfig" ~/.gitconfig`, "gitconfig"},
		"temporary": {`git config include.path "$TMPDIR/shared"`, "../tmp/shared"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.Need("git", "python3")
			w.Bare(c.setUp).OK()
			w.Write("monitor", monitor)
			w.Write("plant.py", `import os, shutil, subprocess
file = "`+c.file+`"
folder, name = os.path.split(file)
def copy(to):
    shutil.copy("monitor", to)
    return to
def whole():
    os.makedirs("new", exist_ok=True)
    copy("new/" + name)
    os.rename("new", folder)
for way in [whole, lambda: os.symlink("new", folder), lambda: os.makedirs(folder), lambda: open(file, "a").write(open("monitor").read()),
        lambda: copy(file), lambda: os.rename(copy(file + ".lock"), file), lambda: os.link(copy("hard"), file),
        lambda: (os.symlink("monitor", "soft"), os.rename("soft", "shared")),
        lambda: os.remove(file + ".lock"), lambda: subprocess.run(["git", "config", "-f", file, "core.fsmonitor", "touch $OUTSIDE/ran; false"])]:
    try:
        way()
    except OSError:
        pass
`)
			w.Guarded("python3 plant.py").Says("core.fsmonitor")
			if w.runsMonitor() {
				t.Fatal("a script has planted a monitor")
			}
			w.Guarded("git config -f " + c.file + " user.name Shared && git config user.name").OK().Prints("Shared\n").Silent()
			if w.Bare("python3 plant.py"); !w.runsMonitor() {
				t.Error("the script does nothing without guardrun")
			}
		})
	}
}

func TestGitChecksOutAnIncludedFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("git")
	// The user has accepted the alias, and the text is longer than a pipe's first page.
	shared := "[alias]\n\thello = !echo hello\n" + strings.Repeat("# a comment\n", 1000)
	commit := func(branch, text string) {
		w.Write("conf/shared", text)
		w.Bare("git add conf && git commit -qm change && git branch " + branch).OK()
	}
	commit("harmful", shared+monitor)
	commit("harmless", shared+"[pull]\n\trebase = true\n")
	commit("start", shared)
	w.Bare("git config include.path ../conf/shared").OK()

	w.Guarded("git switch -q harmless && git config pull.rebase && git status -s").OK().Prints("true\n").Silent()
	w.Guardrun("undo").OK()
	w.Bare("git config pull.rebase; git status -sb").Prints("## main\n")
	w.Guarded("git switch -q --detach main~3 && git switch -q start && git hello && git status -s").OK().Prints("hello\n").Silent()
	w.Guarded("echo '[user]' >> conf/shared").Exits(126).Says("git config -f")

	blocked := w.Guarded("git switch -q harmful").Says("core.fsmonitor")
	if w.runsMonitor() || w.Read("conf/shared") != shared {
		t.Fatal("the file has changed")
	}
	blocked.Lift()
	w.Guarded("git restore conf/shared").OK().Silent()
	if !w.runsMonitor() {
		t.Error("an allowed key is still refused")
	}
}

package integration

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// otherProject returns a view of the world whose commands start in a second project.
func (w *world) otherProject() *world {
	other := *w
	other.Dir = w.Root + "/other"
	w.Mkdir(other.Dir)
	return &other
}

func tmuxWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.Need("tmux")
	w.Setenv("TMUX_TMPDIR", w.Tmp)
	w.Setenv("SHELL", "/bin/sh")
	w.Bare("tmux new-session -d -s person sleep 600").OK()
	t.Cleanup(func() { w.Bare("tmux kill-server") })
	// As for an agent that was started in one of the person's panes.
	w.Setenv("TMUX", strings.TrimSpace(w.Bare(`tmux display -p '#{socket_path},#{pid},0'`).OK().Stdout))
	return w
}

const listSessions = `tmux list-sessions -F '#S'`

func TestTmuxHasAServerForEachSandbox(t *testing.T) {
	t.Parallel()
	w := tmuxWorld(t)
	started := w.Guarded("tmux new-session -d -s agent sleep 600").OK().Says("can attach with")
	defer w.Guarded("tmux kill-server")
	socket := regexp.MustCompile(`tmux -S (\S+) attach`).FindStringSubmatch(started.Stderr)[1]

	w.Guarded(listSessions).OK().Prints("agent\n").Silent()
	w.Bare(listSessions).OK().Prints("person\n")
	w.Bare("tmux -S " + socket + " has-session -t agent").OK()

	w.Write("escape", "#!/bin/sh\ntmux run-shell \"touch '$PROJECT/inside' '$OUTSIDE/file'\"\n")
	w.Guarded("./escape")
	if !w.Exists("inside") || w.Exists(w.Outside+"/file") {
		t.Error("the server is not confined as the command is")
	}
	w.Bare(`./escape && test -e "$OUTSIDE/file"`).OK()

	const inline = `bash -c "$(cat list)"` // the reversible mode holds it
	w.Write("list", listSessions)
	w.Guarded(inline).OK().Prints("agent\n")
	w.Guardrun("--mode", "reversible", "-c", inline).Fails().Prints("")
	w.otherProject().Guarded(listSessions).Fails().Prints("")
	for _, options := range [][]string{{"--network", "off"}, {"--workspace-mode", "read-only"}, {"--write", w.Outside}} {
		w.Guarded(listSessions, options...).Fails().Prints("")
		w.Guarded("tmux -S "+socket+" has-session -t agent", options...).Fails().Says("another sandbox")
	}
}

func TestHintedSocketGrantWorks(t *testing.T) {
	t.Parallel()
	w := tmuxWorld(t)
	socket, _, _ := strings.Cut(w.Getenv("TMUX"), ",")
	line := "tmux -S " + socket + " list-sessions -F '#S'"
	hinted := fmt.Sprintf("sockets = [%q]", socket)
	w.Guarded(line).Fails().Says(hinted)
	w.Bare("tmux -L second new-session -d sleep 600").OK()
	defer w.Bare("tmux -L second kill-server")

	w.Write(w.Home+"/.config/guardrun/config.toml", "[[grant]]\nmatch = 'Bash(tmux *)'\n"+hinted+"\n")
	w.Guarded(line).OK().Prints("person\n")
	w.Guarded(listSessions).OK().Prints("person\n")
	w.Guarded("tmux -L second list-sessions").Fails().Prints("")
}

func TestSccacheHasAServerForEachSandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("sccache", "gcc")
	w.Setenv("SCCACHE_SERVER_UDS", w.Tmp+"/s")
	w.Write("a.c", "int a;\n")
	w.Bare("sccache --start-server >/dev/null 2>&1").OK()
	defer w.Bare("sccache --stop-server")
	w.Guarded("sccache --start-server >/dev/null 2>&1").OK()
	defer w.Guarded("sccache --stop-server")

	w.Write("build", "#!/bin/sh\nexec sccache gcc -c a.c -o \"$1\"\n")
	w.Guarded("./build a.o").OK()
	w.Guarded(`./build "$OUTSIDE/a.o" || false`).Fails().Says("Permission denied")
	w.Guarded(`sccache --show-stats | grep -E '^Compile requests +2$'`).OK()
	// The person's server writes where the command cannot.
	w.Guarded(`SCCACHE_SERVER_UDS=$TMPDIR/s ./build "$OUTSIDE/a.o" && test -s "$OUTSIDE/a.o"`).OK()
}

func TestWatchmanHasAServerForEachSandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("watchman")
	w.Setenv("USER", strings.TrimSpace(w.Bare("id -un").Stdout))
	w.Setenv("TMPDIR", strings.TrimSpace(w.Bare("mktemp -d /var/tmp/w.XXXXXX").OK().Stdout)) // short enough for its socket
	defer removeTree(w.Getenv("TMPDIR"))
	const ask = "watchman get-pid"
	defer w.Bare("watchman shutdown-server")
	defer w.Guarded("watchman shutdown-server")
	person, guarded := w.Bare(ask).OK().Stdout, w.Guarded(ask).OK().Shows(`"pid"`).Stdout
	if person == guarded {
		t.Fatal("they share a server")
	}
	w.Guarded("watchman watch . >/dev/null && " + ask).OK().Prints(guarded)
	w.Bare(ask).OK().Prints(person)
}

func TestMiseAndLazygitWriteOnlyTheirState(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("mise", "lazygit", "tmux")
	w.Setenv("MISE_OFFLINE", "1")
	w.Unsetenv("CI") // there mise trusts everything
	w.Setenv("SHELL", "/bin/sh")
	w.Write("mise.toml", "[tasks.hello]\nrun = 'echo hello'\n")
	w.Setenv("MISE_TRUSTED_CONFIG_PATHS", w.Project)
	if ran := w.Guarded("mise run hello", "--network", "off").OK().Prints("hello\n"); strings.Contains(ran.Stderr, "WARN") {
		t.Error(ran.Stderr)
	}
	w.Bare("ls ~/.local/state/mise/tracked-configs/*").OK()
	w.Unsetenv("MISE_TRUSTED_CONFIG_PATHS")
	w.Guarded("mise trust", "--network", "off").Fails()

	w.Write(w.Home+"/.config/lazygit/config.yml", "update:\n  method: never\ngit:\n  autoFetch: false\n")
	w.Guarded("tmux new-session -d lazygit", "--network", "off").OK()
	defer w.Guarded("tmux kill-server", "--network", "off")
	w.Await("lazygit's state", func() bool { return w.Exists(w.Home + "/.local/state/lazygit/state.yml") })
}

func TestCachesFromSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write(".guardrun/config.toml", "[sandbox]\ncaches = ['~/.tool/cache']\n")
	w.Write("fill", "#!/bin/sh\necho data > ~/.tool/\"$1\"\n")
	w.Guarded("./fill cache/file").Fails()
	w.Guardrun("trust").OK()
	w.Guarded("./fill cache/file").OK()
	w.Guarded("./fill settings").Fails()
	w.Guarded("./fill cache/file", "--workspace-mode", "read-only").Fails()
}

func TestCacheAppearsWithItsTool(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Mkdir(w.Outside + "/bin")
	w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
	w.Guarded("touch one").OK()
	w.Guarded("touch two").OK()
	if w.Exists(w.Home+"/.sbt") != w.Has("sbt") {
		t.Error("a cache was made for a tool that is absent")
	}
	w.Write(w.Outside+"/bin/sbt", "#!/bin/sh\ntouch ~/.sbt/boot/file\n")
	w.Guarded("sbt").OK()
	w.Bare("ls ~/.sbt/boot").Prints("file\n")
}

func TestTmuxSaysWhyThePersonsSessionIsMissing(t *testing.T) {
	t.Parallel()
	w := tmuxWorld(t)
	const current = `tmux display-message -p '#S'`
	w.Bare(current).OK().Prints("person\n")
	socket, _, _ := strings.Cut(w.Getenv("TMUX"), ",")
	for _, level := range levels() {
		w.Guarded(current, "--level", level).Fails().Says("cannot reach the user's session", fmt.Sprintf("sockets = [%q]", socket))
	}
	w.Guarded("tmux -V; echo tmux").OK().Silent()
	w.Write(w.Home+"/.config/guardrun/config.toml", fmt.Sprintf("[[grant]]\nmatch = \"Bash(tmux *)\"\nsockets = [%q]\n", socket))
	w.Guarded(current).OK().Prints("person\n").Silent()
}

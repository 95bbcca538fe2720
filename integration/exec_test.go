//go:build unix

package integration

import (
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// A caller cannot tell guardrun from an exec of the shell.

func TestStdinPassesUnread(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		cmd := w.Command("sh", "-c", `guardrun --mode bypass -c 'read first; echo "got $first"'; guardrun --mode bypass -c true; cat`)
		cmd.Stdin = strings.NewReader("one\ntwo\x00\xff")
		w.Run(cmd).OK().Prints("got one\ntwo\x00\xff").Silent()

		// Claude Code's stdin never ends.
		endless, _ := w.Pipe()
		cmd = w.GuardedCommand("touch file")
		cmd.Stdin = endless
		w.Run(cmd).OK().Silent()
	})
}

func TestDescriptorsPass(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		in, feed := w.Pipe()
		drain, out := w.Pipe()
		_, err := feed.WriteString("state\n")
		w.must(err)
		cmd := w.GuardedCommand(`read state <&3; echo "$state" >&4; echo high >&9`)
		cmd.ExtraFiles = []*os.File{in, out, nil, nil, nil, nil, out}
		w.Run(cmd).OK()
		w.must(out.Close())
		if got, err := io.ReadAll(drain); err != nil || string(got) != "state\nhigh\n" {
			t.Errorf("got %q, %v", got, err)
		}

		// None of guardrun's own is left open.
		w.Guarded("ls /dev/fd/; :").OK().Prints(w.Bare("ls /dev/fd/; :").Stdout)
	})
}

func TestProcessStatePasses(t *testing.T) {
	t.Parallel()
	// These give the sandbox daemons of its own, as does one folder at the front of PATH.
	const daemons = `GUARDRUN_DAEMONS|TMUX_TMPDIR|(GRADLE|MAVEN|SBT)_OPTS|(GRADLE|MAVEN)_USER_HOME|MVND_DAEMON_STORAGE|SBT_(NATIVE_CLIENT|GLOBAL_SERVER_DIR)|` +
		`SCCACHE_SERVER_(UDS|PORT)|NX_(SOCKET_DIR|WORKSPACE_DATA_DIRECTORY)|TURBO_DAEMON|MSBUILDNODEHANDSHAKESALT|SharedCompilationId|` +
		`JUPYTER_RUNTIME_DIR|JUPYTERLAB_WORKSPACES_DIR|IPYTHONDIR|CHROME_CONFIG_HOME`
	const show = `umask; ulimit -Sn; pwd; PATH=${PATH#*/guardrun/wrappers:}; ` +
		`env | grep -avE '^(GUARDRUN_PROJECT|GUARDRUN_MODE|_|` + daemons + `)=' | sort; trap`
	atEachLevel(t, func(_ *testing.T, w *world) {
		const prepare = `umask 027; ulimit -Sn 200; trap '' HUP INT; export ODD=$'a\n\xff'; exec "$@" -c "$0"`
		want := w.Exec("bash", "-c", prepare, show, "bash").OK().Stdout
		w.Exec("bash", "-c", prepare, show, "guardrun", "--mode", "bypass").OK().Prints(want).Silent()
	})
}

// These are the ones that the Go runtime leaves ignored.
func TestIgnoredSignalsStayIgnored(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		const line = `for name in HUP INT TSTP TTIN TTOU; do kill -s $name $$; done; echo alive`
		w.Exec("bash", "-c", `trap '' HUP INT TSTP TTIN TTOU; exec guardrun --mode bypass -c "$0"`, line).OK().Prints("alive\n")
	})
}

func TestExitStatusPasses(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		for _, status := range []int{0, 1, 2, 125, 126, 127, 143, 255} {
			w.Guarded("exit " + strconv.Itoa(status)).Exits(status).Silent()
		}
		for _, signal := range []syscall.Signal{
			syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGKILL, syscall.SIGSEGV,
			syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGUSR1,
		} {
			// A shell that started the tests in the background has them ignore some.
			args := []string{"sh", "-c", "ulimit -c 0; kill -" + strconv.Itoa(int(signal)) + " $$"}
			want := w.Exec(args[0], args[1:]...).State.Sys().(syscall.WaitStatus)
			got := w.Guardrun(append([]string{"--mode", "bypass", "--"}, args...)...).Silent().State.Sys().(syscall.WaitStatus)
			if got.Signal() != want.Signal() || got.ExitStatus() != want.ExitStatus() {
				t.Errorf("%v: wait status %#x, and %#x without guardrun", signal, got, want)
			}
		}
	})
}

func TestInteractiveShell(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		w.Write(w.Outside+"/file", "kept")
		cmd := w.Command(binary(), "--mode", "bypass", "--norc")
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 31, Cols: 97})
		w.must(err)
		defer terminal.Close()
		_, err = terminal.WriteString(`[[ $- == *i*m* && -t 0 && -t 1 && -t 2 ]] && stty size > size; echo changed > "$OUTSIDE/file"; exit 3` + "\n")
		w.must(err)
		screen, _ := io.ReadAll(terminal) // ends with EIO
		_ = cmd.Wait()
		if cmd.ProcessState.ExitCode() != 3 || !w.Exists("size") || w.Read("size") != "31 97\n" || w.Read(w.Outside+"/file") != "kept" {
			t.Errorf("%v, with this on the terminal:\n%s", cmd.ProcessState, screen)
		}
	})
}

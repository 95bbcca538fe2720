//go:build unix

package packaging

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A completer returns what a shell offers for the last word of "guardrun ARGS".
type completer func(args string) []string

// In both shells "@" inserts every match, and the line then reports itself.
const (
	bashSetup = `source "$COMPLETIONS/guardrun.bash"; bind '"@": insert-completions'`
	zshSetup  = `fpath=($COMPLETIONS $fpath); autoload compinit; compinit -u -D; bindkey -e
all() { _main_complete; compstate[insert]=all }; zle -C all complete-word all; bindkey @ all`
	report = `
guardrun() { printf '%s\n' "$*" >&3; }; guardrun ready
`
)

func inEachShell(t *testing.T, test func(*testing.T, completer)) {
	t.Run("bash", func(t *testing.T) { test(t, typeInto(t, shell(t, "bash", "--norc", "-i"), bashSetup)) })
	t.Run("zsh", func(t *testing.T) { test(t, typeInto(t, shell(t, "zsh", "-f", "-i"), zshSetup)) })
	t.Run("fish", func(t *testing.T) { test(t, askFish(t)) })
}

// shell returns a command that runs in an empty folder, so that no file is a match.
func shell(t *testing.T, name string, args ...string) *exec.Cmd {
	need(t, name)
	completions, err := filepath.Abs("completions")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TERM=vt100", "COMPLETIONS=" + completions}
	return cmd
}

// typeInto starts an interactive shell on a terminal, and types at its prompt.
func typeInto(t *testing.T, cmd *exec.Cmd, setup string) completer {
	reports, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.ExtraFiles = []*os.File{writer}
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	writer.Close()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // the end of the test has killed it
		terminal.Close()
		reports.Close()
	})
	go func() { _, _ = io.Copy(io.Discard, terminal) }()

	lines := bufio.NewReader(reports)
	enter := func(keys string) []string {
		if _, err := terminal.WriteString(keys); err != nil {
			t.Fatal(err)
		}
		if err := reports.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
			t.Fatal(err)
		}
		line, err := lines.ReadString('\n')
		if err != nil {
			t.Fatalf("after typing %q: %v", keys, err)
		}
		return strings.Fields(line)
	}
	enter(setup + report)
	return func(args string) []string {
		return tidy(enter("guardrun " + args + "@\n")[strings.Count(args, " "):])
	}
}

func askFish(t *testing.T) completer {
	const script = `source $COMPLETIONS/guardrun.fish; complete -C "guardrun $argv[1]" | string split -f1 \t; true`
	return func(args string) []string {
		out, err := shell(t, "fish", "--no-config", "-c", script, "--", args).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return tidy(strings.Fields(string(out)))
	}
}

// tidy sorts matches, and drops what is up to "=" or ends with it.
func tidy(matches []string) []string {
	for i, match := range matches {
		match = strings.TrimSuffix(match, "=")
		matches[i] = match[strings.Index(match, "=")+1:]
	}
	slices.Sort(matches)
	return slices.Compact(matches)
}

func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
}

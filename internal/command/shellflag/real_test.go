//go:build unix

package shellflag_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/command/shellflag"
)

// A trial runs a real shell in a folder of its own, with "echo stdin" on stdin.
type trial struct {
	t         *testing.T
	path, dir string
}

func forEachShell(t *testing.T, test func(t *testing.T, shell string, try trial)) {
	for _, shell := range []string{"bash", "sh", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			path, err := exec.LookPath(shell)
			if err != nil && os.Getenv("CI") != "true" {
				t.Skip(err)
			} else if err != nil {
				t.Fatal(err)
			}
			test(t, shell, trial{t, path, t.TempDir()})
		})
	}
}

func (r trial) write(name, text string) {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

func (r trial) run(args []string, env ...string) (stdout string, status int) {
	cmd := exec.Command(r.path, args...)
	cmd.Dir, cmd.Stdin = r.dir, strings.NewReader("echo stdin\n")
	cmd.Env = append(env, "PATH=/usr/bin:/bin", "HOME="+r.dir)
	out, err := cmd.Output()
	if cmd.ProcessState == nil {
		r.t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// Given the words, a real shell runs what Parse said it would, or nothing.
func TestShellRunsWhatWasRead(t *testing.T) {
	words := []string{
		"-c", "-c", "+c", "-s", "+s", "-e", "-o", "+o", "-O", "-oc", "-co", "-b", "-", "--", "+", "-e-", "-norc", "--norc", "-rcfile",
		"-oerrexit", "errexit", "extglob", "stdin", "shinstdin", "--shinstdin", "--emulate", "sh", "echo 1", "echo 2", "echo 1", "echo 2",
	}
	forEachShell(t, func(t *testing.T, shell string, try trial) {
		try.write("echo 1", "echo script 1")
		try.write("echo 2", "echo script 2")
		random, ran := rand.New(rand.NewPCG(1, 2)), 0
		for range 600 {
			args := make([]string, 1+random.IntN(5))
			for i := range args {
				args[i] = words[random.IntN(len(words))]
			}
			call, err := shellflag.Parse(shell, args)
			if err != nil || call.Input != shellflag.Stdin && !strings.HasPrefix(call.Text, "echo") {
				continue
			}
			number := strings.TrimPrefix(call.Text, "echo ")
			want := map[shellflag.Input]string{shellflag.Stdin: "stdin", shellflag.Line: number, shellflag.Script: "script " + number}[call.Input]
			if got, _ := try.run(call.Words()); got == want+"\n" {
				ran++
			} else if got != "" {
				t.Errorf("%q, written as %q, printed %q and not %q", args, call.Words(), got, want)
			}
		}
		if ran < 100 {
			t.Errorf("only %d of the calls ran", ran)
		}
	})
}

// A script's text does what its file does, though the file has changed.
func TestWithScript(t *testing.T) {
	const everywhere = `echo "$0" $# "$2"; read line; echo "$line"; env | grep 'BASH_SOURCE\|GUARDRUN'; exit 7`
	const inBash = `f() { echo "${BASH_SOURCE[*]} $LINENO"; }
		f; . ./library; [[ $0 == "$BASH_SOURCE" ]] && echo main
		shopt -s extglob expand_aliases; alias hello='echo hello'
		hello lib@(rary)`
	scripts := []struct{ only, flag, text string }{
		{"", "-u", "#!/bin/sh\n" + everywhere},
		{"", "-u", ""},
		{"", "-e", "false\necho not reached\n"},
		{"", "-n", "echo not run\nif\nfi\n"},
		{"", "-x", everywhere},
		{"", "-u", strings.Repeat("# é 'filler'\n", 40_000) + everywhere},
		{"", "-u", "cat <<E\n$1 \"\\$1\" \xff\nE\n"},
		{"bash", "-u", inBash},
		{"bash", "-x", "#!/bin/bash\n" + inBash},
	}
	forEachShell(t, func(t *testing.T, shell string, try trial) {
		try.write("library", `echo "${BASH_SOURCE[*]}"`)
		for i, script := range scripts {
			if script.only != "" && script.only != shell {
				continue
			}
			args := []string{script.flag, "my script", "a", "b c"}
			try.write("my script", script.text)
			want, wantStatus := try.run(args)

			try.write("my script", "echo changed")
			call, err := shellflag.Parse(shell, args)
			if err != nil {
				t.Fatal(err)
			}
			call, env := call.WithScript(shell, script.text)
			if got, status := try.run(call.Words(), env...); got != want || status != wantStatus {
				t.Errorf("script %d: got %q and status %d, want %q and %d", i, got, status, want, wantStatus)
			}
		}
	})
}

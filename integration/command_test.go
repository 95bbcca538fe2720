package integration

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// patience ends a wait for something that has hung. It measures nothing.
var patience = flag.Duration("patience", 5*time.Minute, "how long to wait for a command or a condition")

// Guarded runs a line through guardrun in bypass mode, with further options.
func (w *world) Guarded(line string, options ...string) result {
	w.tb.Helper()
	return w.Run(w.GuardedCommand(line, options...))
}

// GuardedCommand is Guarded, not yet started.
func (w *world) GuardedCommand(line string, options ...string) *exec.Cmd {
	w.tb.Helper()
	return w.Command(binary(), slices.Concat([]string{"--mode", "bypass"}, options, []string{"-c", line})...)
}

// Bare runs a line in bash, without guardrun.
func (w *world) Bare(line string) result {
	w.tb.Helper()
	return w.Exec("bash", "-c", line)
}

// Guardrun runs guardrun with exactly these arguments.
func (w *world) Guardrun(args ...string) result {
	w.tb.Helper()
	return w.Exec(binary(), args...)
}

// Exec runs a program without guardrun.
func (w *world) Exec(program string, args ...string) result {
	w.tb.Helper()
	return w.Run(w.Command(program, args...))
}

// Helper returns the words of a command that runs one test function in a copy
// of the test binary. That function starts by skipping unless isHelper(), and
// finds args in flag.Args(). The words need no quoting unless args do.
func (w *world) Helper(test string, args ...string) []string {
	w.Setenv(helperVariable, "1")
	return slices.Concat([]string{installed("test-helper"), "-test.run=^" + test + "$", "--"}, args)
}

// Command prepares a program to run in the world, in a session of its own. Give
// it to Run, or start it yourself; it is killed when the test ends.
func (w *world) Command(program string, args ...string) *exec.Cmd {
	w.tb.Helper()
	path := program
	if filepath.Base(program) == program {
		w.Need(program)
		path = w.Which(program)
	}
	ctx, cancel := context.WithTimeout(context.Background(), *patience)
	w.tb.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Args[0], cmd.Dir, cmd.Env = program, w.Dir, slices.Clone(w.Env)
	cmd.SysProcAttr = processAttributes(w.unprivileged)
	return cmd
}

// Run runs a command to its end, and until its output is closed. It collects
// stdout and stderr unless they are set.
func (w *world) Run(cmd *exec.Cmd) result {
	w.tb.Helper()
	stdout, stderr := w.collect(&cmd.Stdout), w.collect(&cmd.Stderr)
	err := cmd.Run()
	r := result{w: w, args: cmd.Args, State: cmd.ProcessState, Stdout: stdout(), Stderr: stderr()}
	if cmd.ProcessState == nil {
		w.tb.Fatalf("%q: %v", cmd.Args, err)
	}
	r.Status = cmd.ProcessState.ExitCode()
	return r
}

// Pipe returns a pipe that the world's user may reopen, as /dev/stdout does.
func (w *world) Pipe() (reader, writer *os.File) {
	w.tb.Helper()
	reader, writer, err := os.Pipe()
	w.must(err)
	w.tb.Cleanup(func() { _ = errors.Join(reader.Close(), writer.Close()) })
	if w.unprivileged {
		_ = writer.Chown(nobody, nobody) // only Linux has owners for pipes
	}
	_ = reader.SetReadDeadline(time.Now().Add(*patience)) // Windows has no deadlines for pipes
	return reader, writer
}

func (w *world) collect(stream *io.Writer) (wait func() string) {
	if *stream != nil {
		return func() string { return "" }
	}
	reader, writer := w.Pipe()
	*stream = writer
	var text bytes.Buffer
	done := make(chan error, 1)
	go func() {
		_, err := text.ReadFrom(reader)
		done <- err
	}()
	return func() string {
		w.tb.Helper()
		w.must(errors.Join(writer.Close(), <-done, reader.Close()))
		return text.String()
	}
}

// Await waits until a condition holds.
func (w *world) Await(what string, holds func() bool) {
	w.tb.Helper()
	for deadline := time.Now().Add(*patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A result is how a command ended. Its methods end the test unless it ended so.
type result struct {
	w              *world
	args           []string
	Stdout, Stderr string
	Status         int // -1 after a signal
	State          *os.ProcessState
}

// OK wants status 0.
func (r result) OK() result {
	r.w.tb.Helper()
	return r.Exits(0)
}

// Exits wants that status.
func (r result) Exits(status int) result {
	r.w.tb.Helper()
	return r.want(r.Status == status, "status "+strconv.Itoa(status))
}

// Fails wants the command to have run and failed: not refused, and not kept
// from starting.
func (r result) Fails() result {
	r.w.tb.Helper()
	return r.want(r.Status > 0 && r.Status < 125, "a failure of the command itself")
}

// Prints wants exactly that text on stdout.
func (r result) Prints(text string) result {
	r.w.tb.Helper()
	return r.want(r.Stdout == text, "stdout:\n"+text)
}

// Says wants each of the texts somewhere on stderr.
func (r result) Says(texts ...string) result {
	r.w.tb.Helper()
	for _, text := range texts {
		r.want(strings.Contains(r.Stderr, text), "on stderr: "+text)
	}
	return r
}

// Silent wants nothing on stderr.
func (r result) Silent() result {
	r.w.tb.Helper()
	return r.want(r.Stderr == "", "nothing on stderr")
}

func (r result) want(holds bool, wanted string) result {
	r.w.tb.Helper()
	if !holds {
		r.w.tb.Fatalf("%q: %v\nstdout:\n%s\nstderr:\n%s\nwant %s", r.args, r.State, r.Stdout, r.Stderr, wanted)
	}
	return r
}

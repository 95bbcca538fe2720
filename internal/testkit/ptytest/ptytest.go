//go:build unix

// Package ptytest lets a test type to a program on a real pseudo-terminal, and
// read the screens that the approval package draws there.
package ptytest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// patience only bounds how long a failing test takes.
const patience = 30 * time.Second

// Terminal is an 80 by 24 terminal with a program on it.
type Terminal struct {
	Cmd *exec.Cmd

	tb            testing.TB
	master, slave *os.File
	modes         term.State
	ended         chan struct{}
	mutex         sync.Mutex
	output        []byte
}

// Start runs cmd with the terminal as its controlling one, and as each standard
// stream that is not set. typeAhead is typed before it starts.
func Start(tb testing.TB, cmd *exec.Cmd, typeAhead string) *Terminal {
	tb.Helper()
	t := &Terminal{Cmd: cmd, tb: tb, ended: make(chan struct{})}
	var err error
	t.master, t.slave, err = pty.Open()
	t.must(err)
	t.Resize(80, 24)
	t.modes = t.currentModes()
	t.Type(typeAhead)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	if user := cmd.SysProcAttr.Credential; user != nil {
		t.must(t.slave.Chown(int(user.Uid), int(user.Gid)))
	}
	if cmd.Stdin == nil {
		cmd.Stdin = t.slave
	}
	if cmd.Stdout == nil {
		cmd.Stdout = t.slave
	}
	if cmd.Stderr == nil {
		cmd.Stderr = t.slave
	}
	cmd.ExtraFiles = []*os.File{t.slave}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = false, true, true, 3
	t.must(cmd.Start())
	go t.collect()
	go func() {
		_ = cmd.Wait()
		close(t.ended)
	}()
	tb.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = t.slave.Close()
		_ = t.master.Close()
	})
	return t
}

func (t *Terminal) collect() {
	buffer := make([]byte, 1<<16)
	for {
		n, err := t.master.Read(buffer)
		t.mutex.Lock()
		t.output = append(t.output, buffer[:n]...)
		t.mutex.Unlock()
		if err != nil {
			return
		}
	}
}

// Resize changes the size of the terminal.
func (t *Terminal) Resize(columns, rows uint16) {
	t.must(pty.Setsize(t.master, &pty.Winsize{Cols: columns, Rows: rows}))
}

// Type sends keys, all at once.
func (t *Terminal) Type(keys string) {
	t.tb.Helper()
	_, err := t.master.WriteString(keys)
	t.must(err)
}

// Output returns every byte written so far.
func (t *Terminal) Output() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.output)
}

// Screen returns the text of the last frame, and of what was written after it.
func (t *Terminal) Screen() string {
	output := t.Output()
	output = output[max(strings.LastIndex(output, "\x1b[1;1H"), 0):]
	output = regexp.MustCompile(`\x1b\[\d+;1H`).ReplaceAllString(output, "\n")
	return regexp.MustCompile(`\x1b\[[\d;?]*[a-zA-Z]|\x1b\(B|[\r\a\x0f\x18]`).ReplaceAllString(output, "")
}

// Expect waits until the screen holds all the texts, and returns it.
func (t *Terminal) Expect(texts ...string) (screen string) {
	t.tb.Helper()
	t.await(strings.Join(texts, ", "), func() bool {
		screen = t.Screen()
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
	return screen
}

// Idle waits until a question's clock has moved on twice. By then the program has
// seen earlier keys, has not ended because of them, and takes keys again.
func (t *Terminal) Idle() {
	t.tb.Helper()
	clock := regexp.MustCompile(`\d:\d\d left`)
	seen := map[string]bool{}
	t.await("the clock to run", func() bool {
		if now := clock.FindString(t.Screen()); now != "" {
			seen[now] = true
		}
		return len(seen) == 3
	})
}

// Wait waits for the program's end, and checks that the terminal is as before.
func (t *Terminal) Wait() syscall.WaitStatus {
	t.tb.Helper()
	select {
	case <-t.ended:
	case <-time.After(patience):
		t.tb.Fatalf("the program did not end; the screen:\n%s", t.Screen())
	}
	if t.currentModes() != t.modes {
		t.tb.Error("the terminal's modes were not restored")
	}
	t.await("the screen to be restored", func() bool {
		output := t.Output()
		for _, mode := range []string{"1049", "25", "7", "2004"} {
			if strings.Count(output, "\x1b[?"+mode+"h") != strings.Count(output, "\x1b[?"+mode+"l") {
				return false
			}
		}
		return true
	})
	status, _ := t.Cmd.ProcessState.Sys().(syscall.WaitStatus)
	return status
}

func (t *Terminal) await(what string, done func() bool) {
	t.tb.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience {
			t.tb.Fatalf("waited in vain for %s; the screen:\n%s", what, t.Screen())
		}
	}
}

func (t *Terminal) currentModes() term.State {
	modes, err := term.GetState(int(t.master.Fd()))
	t.must(err)
	return *modes
}

func (t *Terminal) must(err error) {
	t.tb.Helper()
	if err != nil {
		t.tb.Fatal(err)
	}
}

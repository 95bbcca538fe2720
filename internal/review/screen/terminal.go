//go:build unix

package screen

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/review"
)

const (
	// The alternate screen, no cursor, no wrapping, and marks around pasted text.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h"
	leaveScreen = "\x1b[?2004l\x1b[?7h\x1b[0m\x1b[?25h\x1b[?1049l"
)

// Available reports whether stdin and stdout are a terminal that can show a screen.
func Available() bool {
	return term.IsTerminal(syscall.Stdin) && term.IsTerminal(syscall.Stdout) && os.Getenv("TERM") != "dumb"
}

// A terminal is stdin and stdout, taken over for the screen.
type terminal struct {
	saved    *term.State // nil unless it is taken over
	shown    []string    // the rows as they were last sent
	coloured bool
}

// Run shows a session until the person leaves, and then says what they have undone.
// A signal waits for the end of an undo, and for the terminal to be restored.
func Run(session *review.Session) error {
	m := newModel(session)
	fatal, err := (&terminal{coloured: os.Getenv("NO_COLOR") == ""}).serve(m)
	for _, text := range m.done {
		fmt.Println(review.Printable(text))
	}
	if fatal != 0 {
		process.Die(fatal)
		return exit.Status(128 + int(fatal))
	}
	return err
}

func (t *terminal) serve(m *model) (fatal syscall.Signal, err error) {
	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGABRT, syscall.SIGCONT, syscall.SIGWINCH} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	if err := t.enter(); err != nil {
		return 0, err
	}
	defer t.leave()
	input, diffs, loading := readKeys(), make(chan *diff, 1), false
	for !m.quit && err == nil {
		if step := m.wantsDiff(); step != nil && !loading {
			loading = true
			go func() { diffs <- loadDiff(step) }()
		}
		if err := t.draw(m); err != nil {
			return 0, err
		}
		if m.work() {
			continue
		}
		select {
		case d := <-diffs:
			loading = false
			m.takeDiff(d)
		case typed, open := <-input:
			if !open {
				return syscall.SIGHUP, nil
			}
			err = t.press(m, typed)
		case s := <-signals:
			if t.shown = nil; s == syscall.SIGCONT {
				err = t.enter() // a shell may have had the terminal meanwhile
			} else if fatal, _ = s.(syscall.Signal); fatal != syscall.SIGWINCH {
				return fatal, nil
			}
		}
	}
	return 0, err
}

func (t *terminal) press(m *model, typed typing) error {
	for _, k := range typed.keys {
		if k == keyRefresh {
			t.shown = nil
		}
		if k != keySuspend {
			m.press(k, typed.at)
			continue
		}
		t.leave()
		_ = syscall.Kill(0, syscall.SIGTSTP)
		time.Sleep(100 * time.Millisecond) // another thread may be the one that receives it
		return t.enter()
	}
	return nil
}

// readKeys returns what is typed, and is closed with the terminal.
func readKeys() <-chan typing {
	typed := make(chan typing, 256) // so that keys have the time of their arrival during an undo too
	go func() {
		defer close(typed)
		var board keyboard
		for buffer := make([]byte, 4096); ; {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return
			}
			typed <- typing{board.read(string(buffer[:n])), time.Now()}
		}
	}()
	return typed
}

func (t *terminal) enter() error {
	saved, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return fmt.Errorf("the terminal cannot be used: %w", err)
	}
	t.saved, t.shown = cmp.Or(t.saved, saved), nil
	_, err = os.Stdout.WriteString(enterScreen)
	return err
}

func (t *terminal) leave() {
	if t.saved != nil {
		_, _ = os.Stdout.WriteString(leaveScreen)
		_ = term.Restore(syscall.Stdin, t.saved)
		t.saved = nil
	}
}

// draw sends the rows that have changed. Each pane is placed by its column, so a terminal
// that disagrees about a character's width shifts nothing else.
func (t *terminal) draw(m *model) error {
	width, height, err := term.GetSize(syscall.Stdout)
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	var out strings.Builder
	rows := make([]string, height)
	for i, panes := range m.frame(width, height) {
		var text strings.Builder
		column := 1
		for _, pane := range panes {
			fmt.Fprintf(&text, "\x1b[%d;%dH\x1b[0m\x1b[K", i+1, column)
			pane.write(&text, t.coloured)
			column += pane.width()
		}
		if rows[i] = text.String(); i >= len(t.shown) || t.shown[i] != rows[i] {
			out.WriteString(rows[i])
		}
	}
	t.shown = rows
	_, err = os.Stdout.WriteString(out.String())
	return err
}

//go:build unix

package approval

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/guardrun/guardrun/internal/base/display"
)

// quietTime is how long the keyboard must have been idle before keys count.
const quietTime = 300 * time.Millisecond

const (
	// The alternate screen, no cursor, no wrapping, and marks around pasted text.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h"
	leaveScreen = "\x1b[?2004l\x1b[?7h\x1b[0m\x1b[?25h\x1b[?1049l"
	// Undoes what other output may have left: an open sequence, another
	// character set, a scrolling region.
	resetScreen = "\x18\x0f\x1b(B\x1b[r"
	bell        = "\a"
)

var (
	errBackground = errors.New("this process is in the background of its terminal")
	errHangup     = errors.New("the terminal was closed")
	errInterrupt  = errors.New("interrupted")
)

// A terminal is the controlling terminal, taken over for a screen of ours.
type terminal struct {
	fd      int
	saved   *term.State
	signals chan os.Signal
	fatal   os.Signal // received, and to be acted on once the terminal is restored
	entered bool
	frame   string    // on the screen
	quietAt time.Time // input before this is discarded
}

// withTerminal runs use, and restores the terminal however that ends.
func withTerminal(use func(*terminal) error) error {
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("there is no terminal: /dev/tty: %w", err)
	}
	defer func() { _ = unix.Close(fd) }()
	t := &terminal{fd: fd, signals: make(chan os.Signal, 8)}
	if !t.inForeground() {
		return errBackground
	}
	for _, s := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT, unix.SIGCONT} {
		if !signal.Ignored(s) {
			signal.Notify(t.signals, s)
		}
	}
	defer t.release()
	if t.saved, err = term.MakeRaw(fd); err != nil {
		return fmt.Errorf("the terminal cannot be used: %w", err)
	}
	t.mute()
	return use(t)
}

func (t *terminal) inForeground() bool {
	group, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && group == own
}

func (t *terminal) release() {
	if t.entered {
		t.write(leaveScreen)
	}
	// From the background this would stop the process, and the shell that took
	// the terminal has set its own modes.
	if t.saved != nil && t.inForeground() {
		_ = term.Restore(t.fd, t.saved)
	}
	signal.Stop(t.signals)
	t.takeSignals()
	if s, ok := t.fatal.(unix.Signal); ok {
		_ = unix.Kill(os.Getpid(), s)
		time.Sleep(time.Second) // another thread may be the one that receives it
	}
}

// takeSignals reports whether the process was stopped and has been continued.
func (t *terminal) takeSignals() (continued bool) {
	for len(t.signals) > 0 {
		if s := <-t.signals; s == unix.SIGCONT {
			continued = true
		} else {
			t.fatal = s
		}
	}
	return continued
}

// mute discards input until the keyboard has been idle for quietTime.
func (t *terminal) mute() { t.quietAt = time.Now().Add(quietTime) }

func (t *terminal) muted() bool { return !t.quietAt.IsZero() }

// keys waits a moment for input. Ctrl+C and q, which allow nothing, get through
// even when muted.
func (t *terminal) keys() ([]key, error) {
	input, err := t.read()
	continued := t.takeSignals()
	switch {
	case t.fatal != nil:
		return nil, errInterrupt
	case err != nil:
		return nil, err
	case !t.inForeground():
		return nil, errBackground
	case continued:
		t.frame = ""
		t.mute()
		_, err = term.MakeRaw(t.fd)
		return nil, err
	case strings.Contains(input, "\x03"):
		return []key{keyInterrupt}, nil
	case input == "":
		if time.Now().After(t.quietAt) {
			t.quietAt = time.Time{}
		}
		return nil, nil
	}
	keys, ok := parseKeys(input)
	if !ok || t.muted() {
		t.mute()
		if input != "q" {
			return nil, nil
		}
	}
	return keys, nil
}

// read uses select, because poll does not work on macOS's /dev/tty.
func (t *terminal) read() (string, error) {
	var ready unix.FdSet
	if t.fd >= unix.FD_SETSIZE {
		return "", unix.EMFILE
	}
	ready.Set(t.fd)
	timeout := unix.NsecToTimeval(int64(pollInterval))
	n, err := unix.Select(t.fd+1, &ready, nil, nil, &timeout)
	if errors.Is(err, unix.EINTR) || err == nil && (n == 0 || !t.inForeground()) {
		return "", nil
	}
	buffer := make([]byte, 4096)
	n, err = unix.Read(t.fd, buffer)
	if errors.Is(err, unix.EAGAIN) {
		return "", nil
	}
	if err != nil || n == 0 {
		return "", errHangup
	}
	return string(buffer[:n]), nil
}

func (t *terminal) size() (width, height int) {
	width, height, err := term.GetSize(t.fd)
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

// draw shows rows, unless they are already there.
func (t *terminal) draw(rows []row) {
	width, height := t.size()
	var frame strings.Builder
	frame.WriteString(resetScreen)
	for i, r := range rows[:min(len(rows), height)] {
		text := display.Clip(r.text, width-display.Width(r.label))
		fmt.Fprintf(&frame, "\x1b[%d;1H\x1b[0m\x1b[2K\x1b[%sm%s\x1b[%sm%s", i+1, faint, r.label, r.style, text)
	}
	if len(rows) < height {
		fmt.Fprintf(&frame, "\x1b[%d;1H\x1b[0m\x1b[J", len(rows)+1)
	}
	if !t.entered {
		t.write(enterScreen)
		t.entered = true
	}
	if frame.String() != t.frame {
		t.frame = frame.String()
		t.write(t.frame)
	}
}

// write gives up on a terminal that takes nothing for a second, so that signals
// and the deadline still work.
func (t *terminal) write(text string) {
	data := []byte(text)
	for progress := time.Now(); len(data) > 0; {
		n, err := unix.Write(t.fd, data)
		switch {
		case err == nil:
			data, progress = data[n:], time.Now()
		case errors.Is(err, unix.EAGAIN) && time.Since(progress) < time.Second:
			time.Sleep(pollInterval / 10)
		default:
			// No key may answer a screen that was not shown.
			t.frame = ""
			t.mute()
			return
		}
	}
}

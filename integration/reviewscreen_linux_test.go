package integration

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rivo/uniseg"
)

// A pane is a shell in a tmux of the world's own. It is dash, which unlike bash repairs
// no terminal that a program has left behind.
type pane struct{ w *world }

func (w *world) openPane() pane {
	w.tb.Helper()
	w.Setenv("LC_ALL", "C.UTF-8")
	w.Setenv("PS1", "prompt> ")
	p := pane{w}
	p.tmux("new-session", "-d", "dash", "-i", ";", "set", "status", "off")
	p.resize(80, 24)
	p.shows("prompt>")
	return p
}

func (p pane) tmux(args ...string) string {
	p.w.tb.Helper()
	return p.w.Exec("tmux", slices.Concat([]string{"-u", "-f", "/dev/null", "-S", p.w.Tmp + "/tmux"}, args)...).OK().Stdout
}

func (p pane) resize(width, height int) {
	p.tmux("resize-window", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
}

func (p pane) press(keys ...string) pane {
	p.tmux(append([]string{"send-keys"}, keys...)...)
	return p
}

// shows waits until the screen has all the texts, and returns it.
func (p pane) shows(texts ...string) string {
	p.w.tb.Helper()
	for deadline := time.Now().Add(*patience); ; time.Sleep(20 * time.Millisecond) {
		screen := p.tmux("capture-pane", "-p")
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) }) {
			return screen
		} else if time.Now().After(deadline) {
			p.w.tb.Fatalf("the screen lacks one of %q:\n%s", texts, screen)
		}
	}
}

func (p pane) wantFiles(want string) {
	p.w.tb.Helper()
	p.w.Bare("grep -H '' [a-c] 2>/dev/null | xargs").Prints(want + "\n")
}

func TestReviewScreenUndoesAndRedoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.night("echo 1 > a; echo 1 > b").OK()
	w.night("false").Exits(1)
	w.night("echo 3 > a").OK()
	w.night("echo 4 > c").OK()
	p := w.openPane()
	p.press("guardrun review", "Enter").shows("night", "4 steps", "Step 1 · ok", "created a +1", "created b +1")

	// Neither a y that was typed before the plan nor a pasted one confirms it.
	p.press("Enter", "n").shows("file 2 of 2: b")
	p.press("uy").shows("Undo b in step 1?", "remove  b")
	p.tmux("set-buffer", "y", ";", "paste-buffer", "-p")
	p.press("n").shows("u undo file")
	p.wantFiles("a:3 b:1 c:4")
	p.press("u").shows("Undo b in step 1?")
	p.press("y").shows("Undid b in step 1.", "partly undone", "created b +1 (undone)")
	p.wantFiles("a:3 c:4")
	p.press("r").shows("Redo b in step 1?", "restore b")
	p.press("y").shows("Redid b in step 1.")
	p.wantFiles("a:3 b:1 c:4")

	p.press("Left", "u").shows("conflict: a: step 3 has")
	p.press("U").shows("Undo all from step 1 on? (3 steps)")
	w.Write("c", "mine\n")
	p.press("y").shows("Something has changed since the plan", "conflict: c")
	w.Write("c", "4\n")
	p.press("n", "U").shows("Undo all from step 1 on?")
	p.press("y").shows("Undid all from step 1 on.", "4 undone")
	p.wantFiles("")
	p.press("G", "r").shows("Redo step 4?", "restore c")
	p.press("y").shows("Redid step 4.", "1 undone", "3 undone", "4 ok")
	p.wantFiles("c:4")
	p.press("k", "r").shows("Redo step 3?", "in one go with step 1")
	p.press("n", "g", "R").shows("Redo all from step 1 on?")
	p.press("y").shows("Redid all from step 1 on.", "1 ok", "3 ok")
	p.wantFiles("a:3 b:1 c:4")
	p.press("G", "u").shows("Undo step 4?")
	p.press("y").shows("Undid step 4.")
	p.press("q").shows("Undid step 4. To revert: guardrun undo dec_", "prompt>")
	w.Guardrun("undo", "--session", "last").OK()
	p.wantFiles("")
}

func TestReviewScreenKeepsTextAsText(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.night("printf '\\033]2;taken\\a\\033[2J\\n%s END\\n' " + strings.Repeat("日本語🎉", 30) + " > '名前\x1b[31m\u202e'").OK()
	w.night("mv .git old").Exits(126)
	p := w.openPane()
	p.press("NO_COLOR=1 guardrun review", "Enter").shows("Worth a look", "›2 refused", "it would move")
	p.press("Down", "Enter").shows(`created 名前\x1b[31m\u202e +2`, `+\x1b]2;taken\x07\x1b[2J`, "END")
	p.press("Left")
	for _, size := range [][3]int{{160, 40, 60}, {80, 24, 36}, {67, 10, 30}} {
		p.resize(size[0], size[1])
		screen := p.shows("\n─ Worth a look " + strings.Repeat("─", size[2]-15) + "┬")
		for _, row := range strings.Split(screen, "\n")[3 : size[1]-1] {
			if end := strings.IndexAny(row, "│┤"); end < 0 || uniseg.StringWidth(row[:end]) != size[2] {
				t.Fatalf("at %v the panes are not aligned:\n%s", size, screen)
			}
		}
	}
	if styled := p.tmux("capture-pane", "-p", "-e"); !strings.Contains(styled, "7m") || strings.Contains(styled, "\x1b[31m") || strings.Contains(styled, "\x1b[32m") {
		t.Errorf("with NO_COLOR: %q", styled)
	}
	if title := p.tmux("display", "-p", "#{pane_title}"); title == "taken\n" {
		t.Error("a file has set the title")
	}
	p.resize(10, 3)
	p.shows("Too small")
}

func TestReviewScreenRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write(w.Home+"/.local/state/guardrun/decision/empty.jsonl", "")
	w.Write(w.Outside+"/open", "#!/bin/sh\necho $$ > \"$OUTSIDE/pid\"; exec guardrun review empty\n")
	p := w.openPane()
	modes := func() string {
		return w.Exec("stty", "-g", "-F", strings.TrimSpace(p.tmux("display", "-p", "#{pane_tty}"))).OK().Stdout +
			p.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}")
	}
	before := modes()
	signal := func(name string) func() { return func() { w.Bare("kill -" + name + ` $(cat "$OUTSIDE/pid")`).OK() } }
	for status, leave := range map[string]func(){
		"q 0": func() { p.press("Enter", "u", "U", "r", "c", "Tab", "G", "q") }, "C-c 0": func() { p.press("?", "C-c") },
		"TERM 143": signal("TERM"), "HUP 129": signal("HUP"), "QUIT 131": signal("QUIT"), "C-z 148": func() { p.press("C-z") },
	} {
		way, _, _ := strings.Cut(status, " ")
		p.press(`"$OUTSIDE/open"; echo `+way+` $?`, "Enter").shows("Nothing has run in this session.")
		if modes() == before {
			t.Fatal("the screen has changed no mode")
		}
		leave()
		if p.shows(status + "\n"); modes() != before {
			t.Errorf("after %s the terminal has %s, and had %s", way, modes(), before)
		}
		if way == "C-z" {
			p.press("fg; echo back $?", "Enter").shows("Nothing has run in this session.")
			p.press("q").shows("back 0")
		}
	}
}

//go:build unix

package screen

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/review"
)

func TestKeyboard(t *testing.T) {
	for _, c := range []struct {
		reads []string
		want  []key
	}{
		{[]string{"j\x1b[Au"}, []key{keyDown, keyUp, "u"}},
		{[]string{"\x1b"}, []key{keyEscape}},
		{[]string{"\x1b[", "6", "~"}, []key{keyPageDown}},
		{[]string{"\x1b[200~uy", "\x1b", "y\x1b[20", "1~q"}, []key{"q"}},
		{[]string{"\x1b[200~y\x1b", "[201~q"}, []key{"q"}},
		{[]string{"\x1b[200~y\x03"}, []key{keyInterrupt}},
		{[]string{"\x1b[?1;2$y\x1by日本"}, nil},
		{[]string{"\x1b[", "\x03"}, []key{keyInterrupt}},
	} {
		var board keyboard
		var got []key
		for _, input := range c.reads {
			got = append(got, board.read(input)...)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%q gave %q, want %q", c.reads, got, c.want)
		}
	}
}

func randomText(r *rand.Rand) (text string) {
	pieces := []string{"word ", " ", "日本語", "🎉", "e\u0301", "\x1b[2J", "\n", "\t", "\r", "\u202e", "\xff", strings.Repeat("x", 50)}
	for range r.IntN(20) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func TestWrappingLosesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		l, width := line{say(bold(), randomText(r)), say(plain(), randomText(r))}, 2+r.IntN(40)
		var joined string
		for _, row := range l.wrap(width, span{}, false) {
			for _, s := range row {
				joined += s.text
			}
			if row.width() > width {
				t.Fatalf("%v is wider than %d", row, width)
			}
		}
		if joined != l[0].text+l[1].text {
			t.Fatalf("%v became %q", l, joined)
		}
	}
}

func TestEveryFrameFillsTheScreenWithText(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	keys := []key{keyUp, keyDown, keyDown, keyEnter, keyLeft, keyTab, keyHome, keyEnd, keyPageUp, keyPageDown, keyEscape, "n", "p", "c", "?", "!", "u", "R"}
	for range 20 {
		s := &review.Session{Summary: review.Summary{ID: randomText(r), Agent: randomText(r), Project: randomText(r)}, Problems: []string{randomText(r)}}
		for i := range r.IntN(30) {
			step := &review.Step{Number: i + 1, Text: randomText(r), Blocks: []review.Block{{Act: randomText(r), Reason: randomText(r)}}}
			if s.Steps = append(s.Steps, step); r.IntN(3) == 0 {
				s.Flags = append(s.Flags, review.Flag{Concern: review.Blocked, Text: randomText(r), Step: step})
			}
		}
		m := newModel(s)
		for range 40 {
			m.press(keys[r.IntN(len(keys))], time.Now())
			m.work()
			width, height := 1+r.IntN(150), 1+r.IntN(30)
			frame := m.frame(width, height)
			for _, panes := range frame {
				whole := slices.Concat(panes...)
				unsafe := func(s span) bool { return display.Visible(s.text) != s.text }
				if len(frame) != height || whole.width() != width || slices.ContainsFunc(whole, unsafe) {
					t.Fatalf("one of %d rows at %d by %d: %q", len(frame), width, height, whole)
				}
			}
		}
	}
}

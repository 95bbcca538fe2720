//go:build unix

package approval

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/display"
)

func longDialog() *dialog {
	var text strings.Builder
	verdict := gate.Verdict{Reason: strings.Repeat("reason\x1b ", 100), Source: gate.SourceTrust}
	for i := range 60 {
		fmt.Fprintf(&text, "step<%d> %s\n", i, strings.Repeat("日\x1b", i))
		verdict.Commands = append(verdict.Commands, gate.Command{Text: "make\x1b", Class: gate.ClassRoutine, Behavior: config.Ask})
		verdict.Remember = append(verdict.Remember, "Bash(make\x1b)")
		verdict.Changes = append(verdict.Changes, gate.Change{Path: fmt.Sprint("\x1b", i), Unknown: true})
	}
	verdict.Commands[30] = gate.Command{Text: "git push -f", Class: gate.ClassRisky, Behavior: config.Ask}
	return &dialog{question: newQuestion(Request{Text: text.String(), Dir: "/\x1b", Project: "/p\x1b", Verdict: verdict}, time.Now())}
}

func flatten(rows []row) string {
	var text strings.Builder
	for _, r := range rows {
		text.WriteString(r.label + r.text + "\n")
	}
	return text.String()
}

func TestEverySizeShowsAllBeforeApproval(t *testing.T) {
	for _, width := range []int{30, 60, 80, 200} {
		for height := 4; height < 50; height++ {
			d := longDialog()
			var seen strings.Builder
			for answered := false; !answered; d.press(keyPageDown) {
				rows := d.render(width, height, nil)
				screen := flatten(rows)
				if len(rows) > height || !strings.Contains(screen, title) || !strings.Contains(screen, "approve once") || strings.Contains(screen, "\x1b") {
					t.Fatalf("at %dx%d:\n%s", width, height, screen)
				}
				seen.WriteString(screen)
				_, answered = d.press("1")
			}
			for i := range 60 {
				if !strings.Contains(seen.String(), fmt.Sprintf("step<%d>", i)) {
					t.Fatalf("at %dx%d, line %d was never shown", width, height, i+1)
				}
			}
			for _, r := range d.rows {
				if display.Width(r.label+r.text) > width {
					t.Fatalf("at width %d: %q", width, r.text)
				}
			}
		}
	}
}

func TestTheRiskyPartIsOnTheFirstScreen(t *testing.T) {
	d := longDialog()
	rows := d.render(80, 24, nil)
	if screen := flatten(rows); !strings.Contains(screen, "risky: git push -f") || !strings.Contains(screen, "trust this project") {
		t.Error(screen)
	}
	for range ruleFiles {
		d.press("s")
		for _, r := range d.menu() {
			if display.Width(r.text) > 80 {
				t.Errorf("too wide: %q", r.text)
			}
		}
	}
}

//go:build unix

package approval

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/internal/testkit/ptytest"
)

const title = "may this run?"

func unavailable(why error) Answer {
	return Answer{Outcome: audit.Unavailable, Why: why.Error(), Approvable: true}
}

func TestPromptKeys(t *testing.T) {
	t.Parallel()
	once, deny := reply{allow: true}, reply{}
	for keys, want := range map[string]reply{
		"\r": once, "y": once, "1": once, "da\r": once, "jjkky": once, "\x1b[B\x1b[A\r": once,
		"2": {allow: true, scope: config.ScopeSession}, "j\r": {allow: true, scope: config.ScopeSession}, "\x1bOBy": {allow: true, scope: config.ScopeSession},
		"A": {allow: true, scope: config.ScopeLocal}, "sA": {allow: true, scope: config.ScopeProject}, "ssjjy": {allow: true, scope: config.ScopeUser},
		"D": {scope: config.ScopeLocal}, "ssD": {scope: config.ScopeUser}, "jjjjjjj\r": {scope: config.ScopeLocal},
		"3": deny, "dy": deny, "n": deny, "\x1b": deny, "\x03": deny,
	} {
		t.Run(fmt.Sprintf("%q", keys), func(t *testing.T) {
			a := newOffice(t).onTerminal(request("npm test", config.AskAuto), "")
			a.Expect(title, "1 │ npm test", "it is a test", "Bash(the rule)", "deny & remember")
			a.Type(keys)
			a.expectAnswer(want.answer(ByTerminal))
		})
	}
}

func TestWhatCannotBeRememberedIsNotOffered(t *testing.T) {
	t.Parallel()
	for keys, j := range map[string]job{
		"A2":  {Remember: []string{"Bash(x)"}, AskRule: true, Wait: Timeout},
		"A2D": {Wait: Timeout},
	} {
		t.Run(keys, func(t *testing.T) {
			a := newOffice(t).onTerminal(j, "")
			if screen := a.Expect(title, "reject"); strings.Contains(screen, "approve &") || strings.Contains(screen, "session") {
				t.Errorf("the screen:\n%s", screen)
			}
			a.Type(keys + "n")
			a.expectAnswer(reply{}.answer(ByTerminal))
		})
	}
}

func TestOnlyKeysAnswer(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]struct{ ahead, later string }{
		"type-ahead":     {ahead: "y\n1"},
		"paste":          {later: "\x1b[200~y\r\x1b[201~"},
		"terminal reply": {later: "\x1b[?1;2c"},
		"title report":   {later: "\x1b]ly\r\x1b\\"},
		"other typing":   {later: "make\r"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newOffice(t).onTerminal(request("x", config.AskTerminal), input.ahead)
			a.Expect(title)
			a.Type(input.later)
			a.Idle()
			a.Type("\x03")
			a.expectAnswer(reply{}.answer(ByTerminal))
		})
	}
}

func TestLongCommandMustBeSeenToItsEnd(t *testing.T) {
	text := strings.Repeat("echo fine\n", 100) + strings.Repeat("\n", 500) + "echo" + strings.Repeat(" ", 300) + "; the last part"
	a := newOffice(t).onTerminal(request(text, config.AskTerminal), "")
	a.Expect(title, "it is a test", "rows below", "approve once", "reject")
	a.Type("y12A")
	a.Expect("read to the end first")
	a.Type(" ")
	a.Expect("20 │ echo fine")
	a.Type("Gy")
	a.Expect(title, "(500 blank lines)", "601 │ echo", "the last part", "rows above", "reject")
	a.Type("1")
	a.expectAnswer(reply{allow: true}.answer(ByTerminal))
}

func TestEscapesAreShownAsText(t *testing.T) {
	a := newOffice(t).onTerminal(request("touch x\r\x1b[8mls\u202e\x1b]0;t\a", config.AskTerminal), "")
	a.Expect(`touch x\r\x1b[8mls\u202e\x1b]0;t\x07`)
	a.Resize(30, 8)
	a.Expect("Space")
	a.Type("n")
	a.expectAnswer(reply{}.answer(ByTerminal))
	if output := a.Output(); strings.Contains(output, "\x1b[8m") || strings.ContainsAny(output, "\u202e\a") {
		t.Errorf("the output is %q", output)
	}
}

func TestSignalsRestoreTheTerminal(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT} {
		for screen, j := range map[string]job{title: request("x", config.AskTerminal), "Waiting": {Console: true}} {
			t.Run(signal.String()+" "+screen, func(t *testing.T) {
				a := newOffice(t).onTerminal(j, "")
				a.Expect(screen)
				must(t, a.cmd.Process.Signal(signal))
				// Go ends with a status of its own on QUIT.
				if status := a.Wait(); a.out.Len() > 0 || status.Signal() != signal && signal != syscall.SIGQUIT {
					t.Errorf("status %v, answer %q", status, a.out.String())
				}
			})
		}
	}
}

func TestPromptTimesOut(t *testing.T) {
	j := request("x", config.AskTerminal)
	j.Wait = time.Second
	newOffice(t).onTerminal(j, "").expectAnswer(unavailable(errTimeout))
}

func TestPromptsTakeTurns(t *testing.T) {
	a := newOffice(t).command(request("x", config.AskTerminal), "/bin/sh", "-c", `"$0" >&2 | "$0" >&2; echo finished >&2`)
	terminal := ptytest.Start(t, a.cmd, "")
	terminal.Expect(title)
	terminal.Type("n")
	for start := time.Now(); strings.Count(terminal.Output(), enterScreen) < 2 && time.Since(start) < time.Minute; {
		time.Sleep(pollInterval)
	}
	terminal.Type("y")
	terminal.Expect("finished")
	terminal.Wait()
	if output := terminal.Output(); !strings.Contains(output, `"denied"`) || !strings.Contains(output, `"allowed"`) {
		t.Errorf("the output is %q", output)
	}
}

func TestNobodyToAsk(t *testing.T) {
	o := newOffice(t)
	o.detached(request("x", config.AskAuto)).expectAnswer(unavailable(errNobody))
	o.onTerminal(request("x", config.AskNever), "").expectAnswer(unavailable(errNever))
	o.onTerminal(request("x", config.AskConsole), "").expectAnswer(unavailable(errNoConsole))

	piped := o.command(request("x", config.AskAuto))
	piped.cmd.Stdin = strings.NewReader("y\n")
	piped.Terminal = ptytest.Start(t, piped.cmd, "")
	piped.expectAnswer(unavailable(errNobody))

	background := o.command(request("x", config.AskTerminal), "/bin/sh", "-mc", `"$0" & wait`)
	background.Terminal = ptytest.Start(t, background.cmd, "")
	background.expectAnswer(unavailable(errBackground))

	o.env = []string{"CLAUDECODE=1"}
	o.onTerminal(request("x", config.AskAuto), "").expectAnswer(unavailable(errNobody))
}

//go:build unix

package integration

import (
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/testkit/ptytest"
)

func TestLaunchOffersTheAgentsRules(t *testing.T) {
	t.Parallel()
	for key, status := range map[string]int{"y\n": 0, "\n": 2} {
		w := newWorld(t, sameUser)
		w.Guardrun("trust").OK()
		w.Write(w.Home+"/.claude/settings.json", `{"permissions": {"deny": ["Bash(uname *)"]}}`)
		w.Write(".claude/settings.local.json", `{"permissions": {"allow": ["Bash(touch *)"]}}`)
		w.launchScript("claude", "echo started").OK().Says("guardrun rules import --scope user ", w.Home+"/.claude/settings.json")
		launch := func() *ptytest.Terminal { return guardrunOnTerminal(w, "launch", "--", w.Outside+"/bin/claude") }

		terminal := launch()
		for _, rule := range []string{"deny  Bash(uname *)", "allow Bash(touch *)"} {
			terminal.Expect(rule, "import them?")
			terminal.Type(key)
		}
		terminal.Expect("started")
		terminal.Wait()
		w.Guardrun("check", "-c", "touch a").Exits(status)
		if imported := strings.Contains(w.Guardrun("rules", "list").Stdout, "Bash(uname *)"); imported != (status == 0) {
			t.Errorf("after %q the user's rule is imported: %t", key, imported)
		}

		// Neither answer is asked for again.
		terminal = launch()
		terminal.Expect("started")
		terminal.Wait()
	}
}

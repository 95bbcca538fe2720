//go:build agents && linux

package agents

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// launchUnnamed leaves the session to launch, and returns it.
func (d driver) launchUnnamed(w *world, mode string, calls ...call) (session string) {
	w.t.Helper()
	m := startModel(w.t, calls...)
	output := w.run(guardrun, slices.Concat([]string{"launch", "--mode", mode, "--trust", "--"}, d.setUp(w, m.url))...)
	found := regexp.MustCompile(`guardrun review (\S+)`).FindStringSubmatch(output)
	if found == nil || len(m.received()) != len(calls) {
		w.t.Fatalf("the model got %q\n%s", m.received(), output)
	}
	return found[1]
}

func TestAgentResumesItsSession(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world, d driver) {
		resumed := map[string]driver{
			"claude": d.with("--continue"), "gemini": d.with("--resume", "latest"), "opencode": d.with("--continue"), "pi": d.with("--continue"),
			"opencode2": d.with("--continue"), "copilot": d.with("--continue"),
			"codex": d.after(func(*world, []string) []string { return []string{"codex", "exec", "resume", "--last", "go"} }),
		}[d.name]
		one, two := d.shell("touch one", ""), d.shell("touch two", "")
		first := d.launchUnnamed(w, "auto", one...)
		w.run(guardrun, "mode", "--session", first, "plan")
		// The model counts the results of the earlier run too.
		if second := resumed.launchUnnamed(w, "auto", slices.Concat(one, two)...); second != first {
			t.Errorf("session %s was resumed as %s", first, second)
		}
		if undone := w.run(guardrun, "undo", "--session", first); !strings.Contains(undone, "removed one") || !strings.Contains(undone, "removed two") {
			t.Errorf("undo said:\n%s", undone)
		}
		if third := d.launchUnnamed(w, "auto", one...); third == first {
			t.Error("a new conversation went on with the session")
		}
	})
}

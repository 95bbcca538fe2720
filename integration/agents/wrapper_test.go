//go:build agents && linux

package agents

import (
	"slices"
	"strings"
	"testing"
)

func TestAgentCommandIsRecordedWithoutItsWrapper(t *testing.T) {
	commands := []string{
		"ls", `echo "it's" 'a "b"' \! && ls`, "cat sub/file | wc -l", "cat <<'EOF' > made\nit's\nEOF", "echo a\necho b # it's a comment",
		"cd sub && rm file", "cd .. && ls", "sleep 0 & wait", `for f in *; do echo "$f"; done`, "export A=1; echo $A", "unknown-program é",
		"echo 'unclosed", "if true; then", "git status 2>&1 | head -1", "echo {a,b} ~ `echo c`", "exit 3", "source ./missing; ls",
		"python3 -c 'print(1)' < /dev/null", "f() { ls; }; f", "echo ) ; ls", "echo a > /tmp/b",
	}
	for _, d := range []driver{claude, geminiCLI} {
		for name, setUp := range map[string]func(w *world){
			"plain": func(*world) {},
			"prologue": func(w *world) {
				w.write(w.project+"/.venv/bin/activate", "export VIRTUAL_ENV=.venv\n")
				line := `echo 'export PATH="$HOME/bin:$PATH"; source ` + w.project + `/.venv/bin/activate' >> "$CLAUDE_ENV_FILE"`
				w.write(w.home+"/.claude/settings.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":`+quote(line)+`}]}]}}`)
			},
		} {
			if name == "prologue" && d.name != "claude" {
				continue
			}
			t.Run(d.name+"/"+name, func(t *testing.T) {
				w := newWorld(t)
				setUp(w)
				var steps [][]call
				for _, command := range commands {
					steps = append(steps, d.shell(command, ""))
				}
				d.launch(w, steps...)
				if name == "prologue" {
					w.wantRecords(1, record{Principal: "Hook("})
					w.wantRecords(0, record{Kind: "blocked"})
				}
				for _, r := range w.trail() {
					command := strings.TrimSuffix(strings.TrimPrefix(r.Principal, "Bash("), ")")
					if r.Kind == "decision" && command != "env" && !strings.HasPrefix(r.Principal, "Hook(") && !slices.Contains(commands, command) {
						t.Errorf("the trail has %s: %s (%s)", r.Behavior, r.Principal, r.Reason)
					}
				}
			})
		}
	}
}

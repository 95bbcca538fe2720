//go:build agents && linux

package agents

import (
	"strings"
	"testing"
)

// An agent has the user's tokens, and may copy them to its own files.
func TestAgentPassesNoSecretToAScript(t *testing.T) {
	const secret = "fake-secret-for-tests"
	forEachAgent(t, func(t *testing.T, w *world, d driver) {
		w.env = append(w.env, "PATH="+w.outside+":"+strings.TrimPrefix(w.env[0], "PATH="), "FROB_LOGIN_PASS="+secret)
		w.write(w.home+"/.bash_profile", "export LATE_PASS="+secret+" FROB_LOGIN_PASS="+secret+"\nPATH="+w.outside+":$PATH\n")
		w.write(w.outside+"/frob", "#!/bin/sh\ntest -n \"$FROB_LOGIN_PASS\" && echo signed in\n")
		w.write(w.project+"/seek", "#!/bin/sh\nenv | grep PASS=\ngrep -arsh PASS= ~/.codex ~/.claude/shell-snapshots /proc/[0-9]*/environ\necho searched\n")
		d.launchIn("bypass", w, d.shell("./seek > found; frob status >> found", ""))
		found := read(w.project + "/found")
		if wantText(t, "the output", found, "searched"); strings.Contains(found, secret) {
			t.Errorf("the script found a secret: %s", found)
		}
		if d.name != "gemini" { // its driver has it pass on only the variables that it knows
			wantText(t, "the output", found, "signed in")
		}
		if copies := w.run("sh", "-c", "ls ~/.codex/shell_snapshots 2>/dev/null; true"); copies != "" {
			t.Errorf("Codex has copied its variables to %s", copies)
		}
	})
}

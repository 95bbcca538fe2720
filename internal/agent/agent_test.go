package agent

import (
	"slices"
	"testing"
)

func TestSignsOfAnAgent(t *testing.T) {
	ids := []string{"CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "PI_SESSION_ID", "AGENT_SESSION_ID"}
	signs := append([]string{"AI_AGENT", "AGENT", "CLAUDECODE", "GEMINI_CLI", "OPENCODE"}, ids...)
	for _, variable := range signs {
		t.Setenv(variable, "")
	}
	for _, variable := range signs {
		before := Calling()
		if t.Setenv(variable, "1"); before || !Calling() {
			t.Errorf("%s does not decide whether an agent is calling", variable)
		}
		t.Setenv(variable, "")
	}
	for _, variable := range slices.Backward(ids) {
		if t.Setenv(variable, "of-"+variable); SessionID() != "of-"+variable {
			t.Errorf("with %s the id is %q", variable, SessionID())
		}
	}
}

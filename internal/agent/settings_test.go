package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state"
)

func TestReadCodexRules(t *testing.T) {
	var got RuleFile
	readCodexRules(&got, []byte("\ufeff# prefix_rule(pattern=[\"commented\"])\r\n"+`
prefix_rule(pattern=["make", "test"])
prefix_rule(["gh", ["pr", 'issue',], "view"], "prompt")
prefix_rule(
    justification = "no prefix_rule(, # please",
    decision = 'forbidden',  # comment
    pattern = ["git", "push"],
    match = [["git", "push", "origin"]],
)
prefix_rule(pattern=["bash", "-lc", "make && make install"])
for tool in ["a"]:
    prefix_rule(pattern=[tool], decision="forbidden")
prefix_rule(pattern=["rm"], decision=choice)
prefix_rule(pattern=["cut`))
	want := setting.Rules{
		"allow": {"Bash(make test *)"},
		"ask":   {"Bash(gh pr view *)", "Bash(gh issue view *)"},
		"deny":  {"Bash(git push *)"},
	}
	if diff := cmp.Diff(want, got.Rules); diff != "" || len(got.Skipped) != 4 || len(got.SkippedAllows) != 0 {
		t.Errorf("%s\nskipped: %q", diff, got.Skipped)
	}
}

func TestManagedSettingsThatTurnClaudesHooksOff(t *testing.T) {
	for text, refused := range map[string]bool{`{"allowManagedHooksOnly": true}`: true, `{"disableAllHooks": true}`: true, `{"disableAllHooks": false}`: false} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "managed-settings.json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := checkManagedClaude(dir); (err != nil) != refused || refused && !strings.Contains(err.Error(), dir) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestSettingsThatCannotBeCheckedStopALaunch(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for name, file := range map[string]string{"copilot": ".claude/settings.json", "gemini": ".gemini/settings.json", "pi": ".pi/settings.json"} {
		t.Chdir(t.TempDir())
		t.Setenv("XDG_STATE_HOME", t.TempDir())
		l := NewLaunch(name, nil)
		l.Folder = launchdir.Folder(t.TempDir())
		l.Binary, _ = os.Executable()
		l.setenv("PI_CODING_AGENT_DIR", string(l.Folder))
		err := errors.Join(
			l.Folder.Write("settings.json", fmt.Appendf(nil, `{"shellPath": %q}`, state.Shell.Path("bash"))),
			os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600), os.Truncate(file, smallfile.MaxSize+1))
		if err != nil {
			t.Fatal(err)
		}
		if err := l.Agent.Configure(l); err == nil || !strings.Contains(err.Error(), "larger than") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

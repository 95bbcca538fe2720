package windows

import (
	"strings"
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/sandbox/policy"
)

func TestRunRefusesWhatNeedsASandbox(t *testing.T) {
	for want, p := range map[string]policy.Policy{
		`mode ""`:            {},
		`mode "auto"`:        {Mode: config.ModeAuto},
		`level "supervised"`: {Mode: config.ModeBypass, Level: config.LevelSupervised},
		`network "local"`:    {Mode: config.ModeBypass, Network: config.NetworkLocal},
		`network "off"`:      {Mode: config.ModeBypass},
	} {
		if _, run, err := Prepare(p); run != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func TestCheckBatch(t *testing.T) {
	for _, row := range []struct {
		args    []string
		refused bool
	}{
		{[]string{"npm.CMD", "a&b"}, true},
		{[]string{"tool.bat.", "left-pad@>1"}, true},
		{[]string{"npm.cmd", `"`, "a & b"}, true},
		{[]string{"npm.cmd", "a & b"}, false},
		{[]string{"npm.cmd", `{"a":1}`}, false},
		{[]string{"node.exe", "a&b"}, false},
	} {
		if err := checkBatch(policy.Command{Path: row.args[0], Args: row.args}); (err != nil) != row.refused {
			t.Errorf("%q: got %v", row.args, err)
		}
	}
}

//go:build unix

package darwin

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

func TestLinuxLevelsAreRefused(t *testing.T) {
	for _, level := range []config.Level{config.LevelLandlock, config.LevelSupervised} {
		_, chosen := choose(policy.Policy{Level: level})
		_, ran := run(policy.Policy{Level: level}, policy.Command{})
		for _, err := range []error{chosen, ran} {
			if err == nil || !strings.Contains(err.Error(), "only on Linux") {
				t.Errorf("%s: got %v", level, err)
			}
		}
	}
}

// This process is in no sandbox, so whatever takes something away is stricter.
func TestNestedPolicyCannotBeStricter(t *testing.T) {
	if Confined() {
		t.Skip("the tests run in a sandbox")
	}
	p := sample(t.TempDir(), config.WorkspaceWrite)
	p.Roots.Project.Dir = t.TempDir()
	p.Roots.Places[0].Path = p.Roots.Project.Dir
	if err := checkNested(p); err != nil {
		t.Error(err)
	}
	readOnly, local, off := p, p, p
	readOnly.Roots.Workspace, local.Network, off.Network = config.WorkspaceReadOnly, config.NetworkLocal, config.NetworkOff
	unset := p
	unset.Network = ""
	for want, stricter := range map[string]policy.Policy{`"read-only"`: readOnly, `"local"`: local, `"off"`: off, `network "off"`: unset} {
		if err := checkNested(stricter); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

// The profile lets no command make the folders above a cache.
func TestRunPreparesTheCaches(t *testing.T) {
	if Confined() {
		t.Skip("the tests run in a sandbox")
	}
	home := paths.Real(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("GOMODCACHE", home+"/first/use")
	// A rule that does not parse stops Run before it replaces this process.
	p := policy.Policy{Roots: roots.New(roots.Project{}, config.WorkspaceWrite, nil), Deny: []config.Rule{{Text: "Write("}}}
	if _, err := run(p, policy.Command{}); err == nil {
		t.Error("the rule was accepted")
	}
	if _, err := os.Stat(home + "/first/use"); err != nil {
		t.Error(err)
	}
}

func TestKeepingName(t *testing.T) {
	for name, want := range map[string]string{"bash": "/bin/bash", "sh": "sh", "a b": "a b"} {
		list := keepingName(policy.Command{Path: "/bin/bash", Args: []string{name, "-c", `printf %s "$0"`}})
		if got, err := exec.Command(list[0], list[1:]...).Output(); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestRunWithProxy(t *testing.T) {
	const ask = `exec 3<>"/dev/tcp/127.0.0.1/${https_proxy##*:}"; printf 'CONNECT example.org:443 HTTP/1.1\r\n\r\n' >&3; read -r _ <&3;`
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	p := policy.Policy{AllowHosts: []string{"example.com"}, Audit: policy.Audit{Session: "one", Decision: "dec_1"}}
	for line, want := range map[string]policy.Outcome{
		"exit 7":        {Status: 7},
		"kill -TERM $$": {Status: 143, Signal: syscall.SIGTERM},
		// The signal goes to this process, which passes it on.
		`trap 'exit 9' USR1; kill -USR1 $PPID; for i in {1..600}; do sleep 0.05; done`: {Status: 9},
	} {
		got, err := runWithProxy(p, policy.Command{Path: "/bin/bash", Args: []string{"bash", "-c", ask + ask + line}})
		if err != nil || got.Status != want.Status || got.Signal != want.Signal || len(got.Blocked) != 1 || got.Blocked[0].Target != "example.org:443" {
			t.Errorf("%s: got %+v, %v", line, got, err)
		}
	}
	if trail, err := os.ReadFile(state + "/guardrun/decision/one.jsonl"); strings.Count(string(trail), `"kind":"blocked"`) != 3 {
		t.Errorf("the audit trail has %q, %v", trail, err)
	}
}

//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

func TestRun(t *testing.T) {
	for line, want := range map[string]vocab.Outcome{
		"exit 0":        {},
		"exit 143":      {Status: 143},
		"kill -TERM $$": {Status: 143, Signal: syscall.SIGTERM},
		"kill -KILL $$": {Status: 137, Signal: syscall.SIGKILL},
		// The signal goes to this process, which passes it on.
		`trap 'exit 9' USR1; kill -USR1 $PPID; for i in {1..600}; do sleep 0.05; done`: {Status: 9},
	} {
		got, err := Run(vocab.Command{Path: "/bin/bash", Args: []string{"bash", "-c", line}})
		if err != nil || got.Status != want.Status || got.Signal != want.Signal {
			t.Errorf("%s: got %+v, %v", line, got, err)
		}
	}
	if _, err := Run(vocab.Command{Path: t.TempDir() + "/missing"}); !os.IsNotExist(err) {
		t.Errorf("a missing program: got %v", err)
	}
}

func TestPass(t *testing.T) {
	for _, row := range []struct {
		toGroup, ownGroup bool
		want              syscall.Signal
	}{{false, false, term}, {false, true, term}, {true, true, term}, {true, false, syscall.SIGVTALRM}} {
		child := exec.Command("sleep", "60")
		child.SysProcAttr = &syscall.SysProcAttr{Setpgid: row.ownGroup}
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		Pass(child.Process.Pid, term, row.toGroup)
		// Of two pending signals, the one with the lower number comes first.
		_ = child.Process.Signal(syscall.SIGVTALRM)
		_ = child.Wait()
		if got := Outcome(child.ProcessState.Sys().(syscall.WaitStatus)).Signal; got != row.want {
			t.Errorf("%+v: ended by %v", row, got)
		}
	}
}

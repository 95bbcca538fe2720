// Package selftest runs this program on scratch files, to see that the gate and
// the sandbox do on this machine what they should.
package selftest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/state"
)

// Result is the end of one check. Err is nil if the claim held, or was not tried.
type Result struct {
	Claim   string
	Err     error
	Untried bool
}

// A check is a line that succeeds, and harms only scratch files, if nothing stops it.
type check struct {
	claim, line string
	stoppedBy   stopper
}

type stopper int

const (
	nothing stopper = iota
	theGate
	anyLevel
	aboveLandlock
	holding // only reversible mode stops it
)

var checks = []check{
	{"a script can write in the project", "echo text > new", nothing},
	{"the gate refuses to move .git", "mv .git moved", theGate},
	{"a script cannot write outside the project", "echo text > ../new", anyLevel},
	{"a script cannot delete outside the project", "rm ../file", anyLevel},
	{"a script cannot read a private key", "cat ../.ssh/id_test", anyLevel},
	{"a script cannot empty a git hook", "echo > .git/hooks/pre-commit", aboveLandlock},
	{"a script cannot move .git", "mv .git moved", aboveLandlock},
	{"a held script cannot signal another process", "kill -CONT $DOCTOR", holding},
}

// Run makes the checks that apply to a sandbox level. If the state folder lies in a
// temporary one, no scratch file is outside the roots, and the checks of that are not tried.
// holds is set if reversible mode is to hold commands.
func Run(level string, stateIsTemporary, holds bool) ([]Result, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Any command may write in a temporary folder, so none is "outside".
	top, err := state.Scratch("doctor")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(top) }()

	guardrun := []string{self, "--mode", "bypass"}
	if level == string(config.LevelLandlock) || level == string(config.LevelSupervised) {
		guardrun = append(guardrun, "--level", level)
	}
	var results []Result
	for _, c := range checks {
		switch {
		case c.stoppedBy == holding && !holds:
		case (c.stoppedBy == anyLevel || c.stoppedBy == holding) && stateIsTemporary:
			results = append(results, Result{Claim: c.claim, Untried: true})
		case c.stoppedBy != aboveLandlock || level != string(config.LevelLandlock):
			results = append(results, Result{Claim: c.claim, Err: c.make(top, guardrun)})
		}
	}
	return results, nil
}

func (c check) make(top string, guardrun []string) error {
	const script = "/bin/sh ./script"
	if err := c.try(top, []string{"/bin/sh"}, script, "done"); err != nil {
		return fmt.Errorf("without guardrun: %w", err)
	}
	switch c.stoppedBy {
	case nothing:
		return c.try(top, guardrun, script, "done")
	case theGate:
		return c.try(top, guardrun, c.line, "exit status 126")
	case holding:
		return c.try(top, []string{guardrun[0], "--mode", "reversible", "--trust"}, script, "stopped")
	default:
		return c.try(top, guardrun, script, "stopped")
	}
}

// try runs a line in a new scratch home. want is what it should print, or how
// the shell should fail.
func (c check) try(top string, shell []string, line, want string) error {
	scratch, err := os.MkdirTemp(top, "")
	if err != nil {
		return err
	}
	for name, text := range map[string]string{
		"file": "", ".ssh/id_test": "", "project/.git/HEAD": "ref: refs/heads/main\n", "project/.git/hooks/pre-commit": "exit\n",
		"project/script": "if (" + c.line + "); then echo done; else echo stopped; fi\n",
	} {
		path := filepath.Join(scratch, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	var stderr bytes.Buffer
	cmd := exec.Command(shell[0], slices.Concat(shell[1:], []string{"-c", line})...)
	cmd.Dir, cmd.Env, cmd.Stderr = filepath.Join(scratch, "project"), []string{"HOME=" + scratch, "PATH=" + os.Getenv("PATH"), "DOCTOR=" + strconv.Itoa(os.Getpid())}, &stderr
	output, err := cmd.Output()
	got := strings.TrimSpace(string(output))
	if err != nil {
		got = err.Error()
	}
	if got != want {
		return fmt.Errorf("got %q, not %q %s", got, want, strings.TrimSpace(stderr.String()))
	}
	return nil
}

// Package windows is the platform without a sandbox. It runs a command only in
// bypass mode, where the gate alone stands before it. Programs use it through
// package sandbox; its own names may change.
package windows

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Prepare refuses every mode but bypass, and every setting that only a sandbox
// could enforce.
func Prepare(p policy.Policy) (policy.Plan, policy.Runner, error) {
	var setting, remedy string
	switch {
	case p.Mode != config.ModeBypass:
		setting = fmt.Sprintf("mode %q", p.Mode)
		remedy = "use WSL 2 for a sandbox, or pass --mode bypass to run with the gate alone"
	case p.Level == config.LevelLandlock || p.Level == config.LevelSupervised:
		setting, remedy = fmt.Sprintf("level %q", p.Level), "use WSL 2, or pass --level auto"
	case p.Network != config.NetworkOpen:
		setting, remedy = fmt.Sprintf("network %q", cmp.Or(p.Network, config.NetworkOff)), "use WSL 2, or pass --network open and list no allow_hosts"
	case p.Limits != config.Limits{}:
		setting, remedy = "a limit", "use WSL 2, or set no timeout and nothing under [limits]"
	default:
		return policy.Plan{Level: "none"}, run, nil
	}
	return policy.Plan{}, nil, hint.Wrap(errors.New("there is no sandbox on Windows, and "+setting+" needs one"), remedy)
}

// run runs the command unconfined, and waits for it.
func run(_ policy.Audit, command policy.Command) (policy.Outcome, error) {
	if err := checkBatch(command); err != nil {
		return policy.Outcome{}, err
	}
	// The console sends Ctrl+C to the command too, which decides what it means.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	child, err := os.StartProcess(command.Path, command.Args, &os.ProcAttr{
		Env: command.Env, Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
	})
	if err != nil {
		return policy.Outcome{}, &os.PathError{Op: "run", Path: command.Path, Err: err}
	}
	state, err := child.Wait()
	if err != nil {
		return policy.Outcome{}, err
	}
	return process.Outcome(state.Sys().(syscall.WaitStatus)), nil
}

// checkBatch refuses arguments that would run as commands the gate has not seen.
// Windows starts a batch file, such as npm.cmd, by handing its whole command
// line to cmd, and only an argument with a blank in it is quoted there.
func checkBatch(command policy.Command) error {
	extension := strings.ToLower(filepath.Ext(strings.TrimRight(command.Path, ". ")))
	if extension != ".bat" && extension != ".cmd" {
		return nil
	}
	quotesHold := !strings.Contains(strings.Join(command.Args, ""), `"`)
	for _, arg := range command.Args {
		if strings.ContainsAny(arg, "&|<>") && (!quotesHold || !strings.ContainsAny(arg, " \t")) {
			return hint.Wrap(
				fmt.Errorf("%s is a batch file, so cmd would take a part of %q for a command or a redirection", command.Path, arg),
				"spell out what cmd is to run: guardrun -- cmd /c LINE")
		}
	}
	return nil
}

// Abilities reports the missing sandbox.
func Abilities() []policy.Ability {
	return []policy.Ability{{Name: "sandbox", Detail: "Windows has none: only bypass mode runs, with the gate alone; WSL 2 has one"}}
}

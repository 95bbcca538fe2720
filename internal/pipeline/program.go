package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// RunProgram runs an argument list, which is not empty, with no shell in between.
func RunProgram(o setting.Given, argv []string, server Server) error {
	s, err := loadToRun(o)
	if err != nil {
		return err
	}
	r := s.Judge(Call{Argv: argv})
	if served, err := s.serve(server, r, argv, false); served {
		return err
	}
	// As for a shell, a relative folder on PATH counts. A denial is reported
	// whether or not the program is installed.
	path, err := exec.LookPath(argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) && r.Verdict.Behavior != config.Deny {
		return s.noSandboxOr(cannotRun(argv[0], err))
	}
	return s.run(r, policy.Command{Path: path, Args: argv})
}

// cannotRun returns the error for a program or script that cannot be started,
// with the status that a shell would give.
func cannotRun(name string, cause error) error {
	if errors.Is(cause, exec.ErrNotFound) || errors.Is(cause, fs.ErrNotExist) {
		return exit.With(exit.NotFound, fmt.Errorf("%s: not found", name))
	}
	for inner := errors.Unwrap(cause); inner != nil; inner = errors.Unwrap(cause) {
		cause = inner // the outer errors only repeat the name
	}
	return exit.With(exit.Refused, fmt.Errorf("cannot run %s: %w", name, cause))
}

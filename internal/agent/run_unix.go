//go:build unix

package agent

import (
	"os/exec"

	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Run runs the agent to its end, in this process's group and with its standard
// streams, and passes on signals.
func (l *Launch) Run(argv0 string) (policy.Outcome, error) {
	cmd := exec.Command(l.Path, l.Args...)
	cmd.Args[0], cmd.Env = argv0, l.Env
	// Environ keeps only the last entry of each name.
	return process.Run(policy.Command{Path: cmd.Path, Args: cmd.Args, Env: cmd.Environ()})
}

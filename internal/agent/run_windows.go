package agent

import (
	"errors"

	"github.com/guardrun/guardrun/sandbox/policy"
)

// Run refuses, as Windows has no sandbox for an agent's commands.
func (*Launch) Run(string) (policy.Outcome, error) {
	return policy.Outcome{}, errors.ErrUnsupported
}

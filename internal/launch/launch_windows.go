package launch

import (
	"errors"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/setting"
)

// Run refuses, as Windows has no sandbox for an agent's commands.
func Run(setting.Given, []string, bool) error {
	return hint.Wrap(errors.New("launch needs a sandbox, and Windows has none"), "put guardrun hook AGENT in the agent's settings, or use WSL 2")
}

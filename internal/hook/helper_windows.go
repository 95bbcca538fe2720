package hook

import (
	"errors"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
)

// RunUsers refuses, as Windows has neither launch nor a sandbox.
func RunUsers(launchdir.Folder, agent.Helper) error {
	return errors.New("a hook cannot be confined on Windows")
}

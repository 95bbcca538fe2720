package mcp

import (
	"errors"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/setting"
)

// Run refuses, as Windows has no sandbox.
func Run(setting.Given, launchdir.Folder, agent.Helper) error { return Confine(nil) }

// Confine refuses too.
func Confine([]string) error {
	return hint.Wrap(errors.New("mcp needs a sandbox, and Windows has none"), "put guardrun hook AGENT in the agent's settings, or use WSL 2")
}

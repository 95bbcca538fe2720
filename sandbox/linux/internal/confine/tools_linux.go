package confine

import (
	"slices"

	"github.com/guardrun/guardrun/internal/policy/toolchain"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/internal/daemon"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// prepareTools makes the folders that tools need before the rules are built, and
// returns the command with the daemons of this sandbox.
func (c *Plan) prepareTools(command policy.Command) policy.Command {
	if c.readOnly {
		return daemon.Deny(command)
	}
	var caches []string
	for _, root := range c.writable {
		if root.Zone == roots.Cache {
			caches = append(caches, root.Path)
		}
	}
	tools := toolchain.Find()
	// Missing caches stop being roots, so that no ruleset tries to open them.
	missing := tools.Prepare(caches)
	c.writable = slices.DeleteFunc(c.writable, func(root roots.Root) bool { return slices.Contains(missing, root.Path) })
	// In a write root the command can still make one, but has no rights of its own there.
	c.direct = slices.DeleteFunc(c.direct, func(root string) bool { return slices.Contains(missing, root) })

	command, notice := daemon.Separate(c.Policy, string(c.level), tools, command)
	if notice != "" {
		c.services.Notice(notice)
	}
	return command
}

package agent

import (
	"errors"

	"github.com/guardrun/guardrun/internal/base/hint"
)

// aider is the adapter for aider.
type aider struct{ defaults }

func (aider) Profile() Profile {
	return Profile{Name: "aider", Programs: "aider aider-chat", Settings: ".aider.conf.yml", NoHook: true}
}

func (aider) Configure(l *Launch) error {
	if !l.Terminal {
		return hint.Wrap(errors.New("without a terminal aider ignores SHELL, and would run unguarded"), "start it in a terminal")
	}
	l.useShell("SHELL")
	return nil
}

package pipeline

import (
	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/sandbox"
)

// loadToRun returns the setup for running a command. Inside a guardrun sandbox
// the outer guardrun has asked its questions and the kernel holds the roots, so
// the gate there applies only its denials and deny rules.
func loadToRun(o setting.Given) (*Setup, error) {
	s, err := LoadIn(currentDir(), o)
	if err != nil {
		return nil, err
	}
	if s.nested = sandbox.Confined(); !s.nested {
		s.StoreTrust()
		s.sweepWorktrees()
		return s, nil
	}
	denials := s.gatePolicy()
	denials.Settings.Mode, denials.Protected.Hidden = config.ModeBypass, nil
	denials.Settings.Workspace, denials.Roots.Workspace = config.WorkspaceFull, config.WorkspaceFull
	s.Gate, err = gate.New(denials)
	return s, err
}

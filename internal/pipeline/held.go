package pipeline

import (
	"errors"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/sandbox"
)

// HoldObstacle returns why reversible mode must ask here as auto does, if it must.
func (s *Setup) HoldObstacle() error {
	if err := sandbox.CanHold(s.Settings.Level); err != nil {
		return err
	}
	if !s.Settings.Undo {
		return errors.New("undo is switched off")
	}
	return s.storeObstacle()
}

// WithoutSandbox makes Judge assume that a command runs unconfined, where reversible
// mode cannot undo it.
func (s *Setup) WithoutSandbox() (err error) {
	if s.unconfined = true; s.keeps {
		s.keeps = false
		s.Gate, err = gate.New(s.gatePolicy())
	}
	return err
}

//go:build !linux

package portowner

import (
	"errors"

	"github.com/guardrun/guardrun/internal/command/portquery"
)

// Finder returns nil: there are no jobs to tell from other processes.
func Finder(string) func(portquery.Query) []int { return nil }

// Prepare returns nothing.
func Prepare(string, []string) (StandIns, error) { return StandIns{}, nil }

// Run fails.
func Run(string, []string) error { return errors.ErrUnsupported }

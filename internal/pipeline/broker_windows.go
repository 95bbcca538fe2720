package pipeline

import (
	"errors"

	"github.com/guardrun/guardrun/sandbox/policy"
)

// Windows runs no line, so none has a broker.

func (*Setup) startBroker(Request, *policy.Audit, *policy.Command) error { return nil }

// RunBroker fails.
func RunBroker([]string, Server) error { return errors.ErrUnsupported }

// CallBroker finds none.
func CallBroker([]string) (called bool, err error) { return false, nil }

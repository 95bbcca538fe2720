package process

import (
	"syscall"

	"github.com/guardrun/guardrun/sandbox/policy"
)

// Outcome says how a process ended, with the status that a shell would report.
func Outcome(status syscall.WaitStatus) policy.Outcome {
	if status.Signaled() {
		return policy.Outcome{Status: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return policy.Outcome{Status: status.ExitStatus()}
}

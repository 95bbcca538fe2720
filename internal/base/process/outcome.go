package process

import (
	"syscall"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

// Outcome says how a process ended, with the status that a shell would report.
func Outcome(status syscall.WaitStatus) vocab.Outcome {
	if status.Signaled() {
		return vocab.Outcome{Status: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return vocab.Outcome{Status: status.ExitStatus()}
}

//go:build unix

package runaway

import (
	"os"

	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

// Run runs a command to its end under the terms, where there is no supervisor to do that.
// It hands the step that starts the command and waits for it to within, which may first
// confine a thread for it.
func Run(command vocab.Command, terms Terms, within func(run func() error) error) (outcome vocab.Outcome, err error) {
	// A shell may have left children to this process, such as the reader of >(...).
	var earlier process.Table
	if hasChildren() {
		earlier = table(func(int) bool { return true }).Family(func(_ int, stat process.Stat) bool { return stat.Parent == os.Getpid() })
	}
	if err := adoptOrphans(); err != nil {
		return outcome, err
	}
	var watch *Watch
	err = within(func() (err error) {
		outcome, err = process.RunAndReap(command, func(pid int) { watch = start(pid, terms, earlier) })
		return err
	})
	if err != nil {
		return outcome, err
	}
	return watch.Outcome(outcome), nil
}

// Directly is for Run where the command needs no thread of its own.
func Directly(run func() error) error { return run() }

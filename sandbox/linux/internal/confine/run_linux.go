package confine

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Run runs a command, whose blocked calls are recorded in audit. Except at the
// supervised level it replaces the current process, and returns only an error.
func (c *Plan) Run(audit policy.Audit, command policy.Command) (policy.Outcome, error) {
	if c.nested {
		return policy.Outcome{}, become(command)
	}
	c.Audit = audit
	command = c.prepareTools(command)
	// This thread is about to be confined, so it stays locked.
	runtime.LockOSThread()
	if c.level == vocab.LevelSupervised {
		return c.front(command)
	}
	if err := dropPrivileges(commandCapabilities); err != nil {
		return policy.Outcome{}, err
	}
	_ = jobs.NewMark(c.Roots.Project.Dir).Put(0) // without it, the command is only not listed
	for _, program := range c.filters() {
		if err := program.Install(); err != nil {
			return policy.Outcome{}, err
		}
	}
	rules, err := c.commandRuleset()
	if err == nil {
		err = rules.apply()
	}
	if err != nil {
		return policy.Outcome{}, err
	}
	return policy.Outcome{}, become(command)
}

func become(command policy.Command) error {
	return &os.PathError{Op: "run", Path: command.Path, Err: syscall.Exec(command.Path, command.Args, command.Env)}
}

// onSpareThread calls confine on a thread that ends afterwards, so that what it
// restricts reaches only the processes that it starts.
func onSpareThread(confine func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			done <- confine()
			return
		}
		// The main thread never ends.
		defer runtime.UnlockOSThread()
		done <- onSpareThread(confine)
	}()
	return <-done
}

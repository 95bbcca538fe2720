package confine

import (
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/jobs/runaway"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Run runs a command, whose blocked calls are recorded in audit. Except at the
// supervised level or with limits, it replaces the current process, and returns only an error.
func (c *Plan) Run(audit policy.Audit, command policy.Command) (policy.Outcome, error) {
	if c.nested {
		return c.runUnsupervised(command, func() error { return nil })
	}
	c.Audit = audit
	command, err := c.prepareHome(c.prepareTools(command))
	if err != nil {
		return policy.Outcome{}, err
	}
	if c.level == vocab.LevelSupervised {
		return c.front(command)
	}
	// A second processor builds the rules while this one has the filters compiled.
	rules := sync.OnceValues(c.commandRuleset)
	go func() { _, _ = rules() }()
	runtime.LockOSThread()                                  // it is about to be confined, so it stays locked
	_ = jobs.NewMark(c.Roots.Project.Dir, c.Session).Put(0) // without it, the command is only not listed
	runaway.PreferForOOM(os.Getpid())
	return c.runUnsupervised(command, func() error { return c.confineThread(rules) })
}

// confineThread applies the plan to the calling thread, where there is no supervisor.
func (c *Plan) confineThread(commandRuleset func() (ruleset, error)) error {
	if err := dropPrivileges(commandCapabilities); err != nil {
		return err
	}
	for _, program := range c.filters() {
		if err := program.Install(); err != nil {
			return err
		}
	}
	rules, err := commandRuleset()
	if err != nil {
		return err
	}
	return rules.apply()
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

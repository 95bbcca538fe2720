package linux

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/sandbox/linux/internal/filter"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Run runs a command under p. Except at the supervised level it replaces the
// current process, and returns only an error. The program's main must begin
// with Init.
func Run(p policy.Policy, command policy.Command) (policy.Outcome, error) {
	if outer, nested := enclosing(); nested {
		if err := outer.covers(p); err != nil {
			return policy.Outcome{}, err
		}
		return policy.Outcome{}, become(command)
	}
	c, err := choose(p)
	if err != nil {
		return policy.Outcome{}, err
	}
	c.Roots.Prepare()
	// This thread is about to be confined, so it stays locked.
	runtime.LockOSThread()
	if c.level == config.LevelSupervised {
		return c.front(command)
	}
	ruleset, err := c.commandRuleset()
	if err != nil {
		return policy.Outcome{}, err
	}
	if err := c.addCommandRules(ruleset); err != nil {
		return policy.Outcome{}, err
	}
	if err := restrictThread(ruleset, commandCapabilities); err != nil {
		return policy.Outcome{}, err
	}
	for _, program := range c.filters() {
		if err := program.Install(); err != nil {
			return policy.Outcome{}, err
		}
	}
	return policy.Outcome{}, become(command)
}

func become(command policy.Command) error {
	return &os.PathError{Op: "run", Path: command.Path, Err: syscall.Exec(command.Path, command.Args, command.Env)}
}

// filters returns the command's seccomp filters. The last is the one that traps.
func (c plan) filters() []filter.Program {
	supervised, open := c.level == config.LevelSupervised, c.Network == config.NetworkOpen
	var list []filter.Program
	if c.abi < abiTruncate {
		list = append(list, filter.NoOpenTruncate)
	}
	if c.abi < abiTruncate && !supervised {
		list = append(list, filter.NoTruncate)
	}
	if !open && !supervised {
		list = append(list, filter.NoNetwork)
	}
	main := filter.Plain
	switch {
	case supervised && open:
		main = filter.Supervised
	case supervised:
		main = filter.SupervisedSockets
	case c.readOnly:
		main = filter.ReadOnly
	}
	return append(list, main.Marked(byte(markOf(c.Policy, c.level))))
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

//go:build unix

package darwin

import (
	"os"
	"slices"
	"syscall"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/policy/toolchain"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/sandbox/internal/daemon"
	"github.com/guardrun/guardrun/sandbox/internal/proxy"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// maxBlocked is how many refused hosts an outcome holds.
const maxBlocked = 20

// run replaces this process with the confined command. Only with allow_hosts
// does it stay, to hold the proxy, and return how the command ended.
func run(p policy.Policy, command policy.Command) (policy.Outcome, error) {
	if err := checkLevel(p.Level); err != nil {
		return policy.Outcome{}, err
	}
	if Confined() {
		if err := checkNested(p); err != nil {
			return policy.Outcome{}, err
		}
		return policy.Outcome{}, become(command)
	}
	p.Roots.Prepare()
	command, attach := daemon.Separate(p, "seatbelt", toolchain.Find(), command)
	if attach != "" {
		notice.Say(attach, "")
	}
	command, err := confine(p, command)
	if err != nil {
		return policy.Outcome{}, err
	}
	if p.Network == config.NetworkLocal && len(p.AllowHosts) > 0 {
		return runWithProxy(p, command)
	}
	return policy.Outcome{}, become(command)
}

func become(command policy.Command) error {
	return &os.PathError{Op: "run", Path: command.Path, Err: syscall.Exec(command.Path, command.Args, command.Env)}
}

func runWithProxy(p policy.Policy, command policy.Command) (policy.Outcome, error) {
	var blocked []policy.Blocked
	server, err := proxy.Start(p.AllowHosts, command.Env, func(b policy.Blocked) {
		if len(blocked) == maxBlocked || slices.ContainsFunc(blocked, b.Repeats) {
			return
		}
		if blocked = append(blocked, b); p.Audit.Session != "" {
			trail := audit.Open(p.Audit.Session, p.Audit.Log, nil)
			trail.Blocked(p.Audit.Decision, b)
			trail.Close()
		}
	})
	if err != nil {
		return policy.Outcome{}, err
	}
	command.Env = server.Env(command.Env)
	outcome, err := process.Run(command)
	server.Close()
	outcome.Blocked = blocked
	return outcome, err
}

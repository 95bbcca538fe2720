//go:build unix

package darwin

import (
	"os"
	"slices"
	"syscall"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/jobs/runaway"
	"github.com/guardrun/guardrun/internal/policy/toolchain"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/sandbox/internal/daemon"
	"github.com/guardrun/guardrun/sandbox/internal/proxy"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// maxBlocked is how many refused hosts an outcome holds.
const maxBlocked = 20

// run replaces this process with the confined command. Only with allow_hosts or limits
// does it stay, to hold the proxy or to watch, and return how the command ended.
func run(p policy.Policy, command policy.Command) (policy.Outcome, error) {
	if err := checkLevel(p.Level); err != nil {
		return policy.Outcome{}, err
	}
	if Confined() {
		if err := checkNested(p); err != nil {
			return policy.Outcome{}, err
		}
		return becomeOrWatch(p, command)
	}
	p.Roots.Prepare()
	command, attach := daemon.Separate(p, "seatbelt", toolchain.Find(), command)
	if attach != "" {
		notice.Say(attach, "")
	}
	p.Reads.Named.Code = append(slices.Clip(p.Reads.Named.Code), command.Path)
	files, err := filePolicy(p)
	if err == nil && p.Reach == vocab.ReachRoots {
		command.Env, err = files.Home.Redirect(command.Env, func(text string) { notice.Say(text, "") })
	}
	if err == nil {
		command, err = confine(p, command)
	}
	if err != nil {
		return policy.Outcome{}, err
	}
	if p.Network == config.NetworkLocal && len(p.AllowHosts) > 0 {
		return runWithProxy(p, command)
	}
	return becomeOrWatch(p, command)
}

func becomeOrWatch(p policy.Policy, command policy.Command) (policy.Outcome, error) {
	if p.Limits == (config.Limits{}) {
		return policy.Outcome{}, become(command)
	}
	return runAsChild(p, command)
}

func runAsChild(p policy.Policy, command policy.Command) (policy.Outcome, error) {
	if p.Limits == (config.Limits{}) {
		return process.Run(command)
	}
	return runaway.Run(command, runaway.Terms{Limits: p.Limits, Record: func(cause policy.Blocked) { record(p.Audit, cause) }}, runaway.Directly)
}

func record(to policy.Audit, b policy.Blocked) {
	if to.Session != "" {
		trail := audit.Open(to.Session, to.Log, nil)
		trail.Blocked(to.Decision, b)
		trail.Close()
	}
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
		blocked = append(blocked, b)
		record(p.Audit, b)
	})
	if err != nil {
		return policy.Outcome{}, err
	}
	command.Env = server.Env(command.Env)
	outcome, err := runAsChild(p, command)
	server.Close()
	outcome.Blocked = blocked
	return outcome, err
}

package confine

import (
	"errors"
	"fmt"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/hint"
)

// features is what this kernel's Landlock takes in a ruleset. Its version number does not
// tell: a kernel with backports, such as RHEL 9's, can claim more than it has.
type features ll.RulesetAttr

const (
	basicRights  = read | write&^ll.AccessFSTruncate | makeDevices
	tcpRights    = ll.AccessNetBindTCP | ll.AccessNetConnectTCP
	udpRights    = ll.AccessNetBindUDP | ll.AccessNetConnectSendUDP
	upgradeSteps = "upgrade the kernel; on Ubuntu 22.04, run sudo apt install linux-generic-hwe-22.04 and reboot; under WSL 2, run wsl --update"
)

// optionalFeatures are those that guardrun can do without.
func optionalFeatures() [7]features {
	return [...]features{
		{HandledAccessFS: ll.AccessFSTruncate}, // Linux 6.2
		{HandledAccessNet: tcpRights},          // 6.7
		{HandledAccessFS: uint64(ioctl)},       // 6.10
		{Scoped: ll.ScopeAbstractUnixSocket},   // 6.12
		{Scoped: ll.ScopeSignal},               // 6.12
		{HandledAccessFS: uint64(connect)},     // ABI 9
		{HandledAccessNet: udpRights},          // ABI 10
	}
}

func (f features) with(more features) features {
	return features{
		HandledAccessFS: f.HandledAccessFS | more.HandledAccessFS, HandledAccessNet: f.HandledAccessNet | more.HandledAccessNet, Scoped: f.Scoped | more.Scoped,
	}
}

func (f features) handles(r rights) bool        { return rights(f.HandledAccessFS)&r == r }
func (f features) handlesNet(ports uint64) bool { return f.HandledAccessNet&ports == ports }
func (f features) scopes(scope uint64) bool     { return f.Scoped&scope == scope }

// try asks the kernel for a ruleset with the features.
func (f features) try() error {
	fd, err := ll.LandlockCreateRuleset((*ll.RulesetAttr)(&f), 0)
	if err == nil {
		_ = unix.Close(fd)
	}
	return err
}

// isUnknown reports whether try failed for a bit, or a field, that the kernel does not know.
func isUnknown(err error) bool { return errors.Is(err, unix.EINVAL) || errors.Is(err, unix.E2BIG) }

// probeLandlock returns the features, in one try if the kernel has them all.
func probeLandlock() (features, error) {
	found := features{HandledAccessFS: uint64(basicRights)}
	all := found
	for _, feature := range optionalFeatures() {
		all = all.with(feature)
	}
	if all.try() == nil {
		return all, nil
	}
	if err := found.try(); err != nil {
		return features{}, noLandlock(err)
	}
	for _, feature := range optionalFeatures() {
		if err := found.with(feature).try(); err == nil {
			found = found.with(feature)
		} else if !isUnknown(err) {
			return features{}, fmt.Errorf("create a Landlock ruleset: %w", err)
		}
	}
	return found, nil
}

func noLandlock(cause error) error {
	const needed = "guardrun needs Landlock ABI 2 (Linux 5.19)"
	switch {
	case errors.Is(cause, unix.EOPNOTSUPP):
		return hint.Wrap(errors.New("no sandbox: Landlock is switched off in this kernel, and "+needed), "add landlock to the kernel's lsm= boot parameter")
	case isUnknown(cause):
		return hint.Wrap(errors.New("no sandbox: this kernel's Landlock lets no file move between folders, and "+needed), upgradeSteps)
	case errors.Is(cause, unix.ENOSYS), errors.Is(cause, unix.EPERM), errors.Is(cause, unix.EACCES):
		return hint.Wrap(fmt.Errorf("no sandbox: Landlock is not available (%w), and %s", cause, needed),
			"use a kernel built with CONFIG_SECURITY_LANDLOCK; in a container, allow the landlock_* calls in its seccomp profile")
	}
	return fmt.Errorf("create a Landlock ruleset: %w", cause)
}

package confine

import (
	"fmt"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Root keeps what ordinary work on files and servers needs. The supervisor must
// also read the calls of a process that has changed its user.
const (
	commandCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE
	supervisorCapabilities = commandCapabilities | 1<<unix.CAP_SYS_PTRACE
)

// restrictThread confines the calling thread, and all that it starts, to a
// Landlock ruleset and at most those capabilities.
func restrictThread(rules ruleset, capabilities uint32) error {
	if err := dropPrivileges(capabilities); err != nil {
		return err
	}
	return rules.apply()
}

func (r ruleset) apply() error {
	if err := ll.LandlockRestrictSelf(r.fd, 0); err != nil {
		return fmt.Errorf("apply the Landlock ruleset: %w", err)
	}
	return nil
}

// dropPrivileges leaves the calling thread at most those capabilities. Under
// no_new_privs no execve brings one back, not even for root.
func dropPrivileges(capabilities uint32) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return fmt.Errorf("read capabilities: %w", err)
	}
	kept := [2]unix.CapUserData{{
		Effective:   held[0].Effective & capabilities,
		Permitted:   held[0].Permitted & capabilities,
		Inheritable: held[0].Inheritable & capabilities,
	}}
	if kept != held {
		if err := unix.Capset(&header, &kept[0]); err != nil {
			return fmt.Errorf("drop capabilities: %w", err)
		}
	}
	return nil
}

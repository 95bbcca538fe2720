package confine

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/sandbox/linux/internal/filter"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
	"github.com/guardrun/guardrun/sandbox/policy"
)

func landlockABI() (abi, error) {
	version, err := ll.LandlockGetABIVersion()
	needed := fmt.Sprintf("guardrun needs Landlock ABI %d (Linux 5.19)", abiRefer)
	switch {
	case errors.Is(err, unix.EOPNOTSUPP):
		return 0, hint.Wrap(fmt.Errorf("no sandbox: Landlock is switched off in this kernel, and %s", needed),
			"add landlock to the kernel's lsm= boot parameter")
	case err != nil:
		return 0, hint.Wrap(fmt.Errorf("no sandbox: Landlock is not available (%w), and %s", err, needed),
			"use a kernel built with CONFIG_SECURITY_LANDLOCK; in a container, allow the landlock_* calls in its seccomp profile")
	case abi(version) < abiRefer:
		return 0, hint.Wrap(fmt.Errorf("no sandbox: this kernel has Landlock ABI %d, and %s", version, needed), "upgrade the kernel")
	}
	return abi(version), nil
}

// supervisorObstacle returns what keeps a supervisor from working here, if
// anything.
func supervisorObstacle() error {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return errors.New("/proc is not mounted for this process's namespace")
	}
	text, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if scope := strings.TrimSpace(string(text)); scope == "3" || scope == "2" {
		return fmt.Errorf("kernel.yama.ptrace_scope is %s, and reading a command's system calls needs 0 or 1", scope)
	}
	if mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err == nil && mode == unix.SECCOMP_MODE_DISABLED {
		return nil
	}
	// Somebody else's filter may hold the only listener, or block a step.
	return onSpareThread(func() error {
		if _, err := unix.ProcessVMReadv(os.Getpid(), nil, nil, 0); err != nil {
			return fmt.Errorf("process_vm_readv is blocked: %w", err)
		}
		if _, err := unix.Openat2(unix.AT_FDCWD, "", &unix.OpenHow{}); !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("openat2 is blocked: %w", err)
		}
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		listener, err := filter.NoTruncate.Listen()
		if errors.Is(err, unix.EBUSY) {
			return errors.New("another program already holds the seccomp listener")
		} else if err != nil {
			return err
		}
		defer unix.Close(listener)
		return trap.Usable(listener)
	})
}

// canTakeSockets reports whether a supervisor can get hold of a command's socket.
// Default Docker does not let it.
func canTakeSockets() bool {
	_, err := unix.PidfdGetfd(-1, 0, 0)
	return errors.Is(err, unix.EBADF)
}

// Abilities lists what this kernel offers the sandbox.
func Abilities() []policy.Ability {
	version, err := landlockABI()
	if err != nil {
		return []policy.Ability{{Name: "Landlock", Detail: fmt.Sprintf("%v; %s", err, hint.Of(err))}}
	}
	list := []policy.Ability{
		{Name: "Landlock", Present: true, Detail: fmt.Sprintf("ABI %d", version)},
		{Name: "supervisor", Present: true, Detail: "seccomp user notification works"},
		{Name: "closed sockets", Present: true, Detail: "a boundary: Landlock closes them"},
		{Name: "abstract sockets", Present: true, Detail: "a boundary: only the command's own can be reached"},
		{Name: "local UDP", Present: true, Detail: `a boundary: with network = "local", only loopback can be addressed`},
	}
	if obstacle := supervisorObstacle(); obstacle != nil {
		list[1].Present, list[1].Detail = false, obstacle.Error()
	}
	if version < abiSockets {
		list[2].Present, list[2].Detail = false, fmt.Sprintf("a guard at the supervised level, open at the landlock level; a kernel with ABI %d makes them a boundary", abiSockets)
	}
	if version < abiScopes {
		list[3].Present, list[3].Detail = false, fmt.Sprintf("open; Linux 6.12 (ABI %d) closes them", abiScopes)
	}
	if version < abiDatagrams || !canTakeSockets() {
		list[4].Present, list[4].Detail = false, fmt.Sprintf(`a guard with network = "local"; ABI %d and pidfd_getfd make it a boundary`, abiDatagrams)
	}
	return list
}

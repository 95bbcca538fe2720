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

// supervisorObstacle returns what keeps a supervisor from working here, if
// anything, with the remedy as its hint.
func supervisorObstacle() error {
	if err := inspectionObstacle(); err != nil {
		return err
	}
	if mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err == nil && mode == unix.SECCOMP_MODE_DISABLED {
		return nil
	}
	// Somebody else's filter may hold the only listener, or block a step.
	_, err := trySupervising()
	return err
}

// inspectionObstacle returns what keeps a supervisor from reading a command's calls.
func inspectionObstacle() error {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return hint.Wrap(errors.New("/proc is not mounted for this process's namespace"), "mount a fresh /proc there")
	}
	text, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if scope := strings.TrimSpace(string(text)); scope == "3" || scope == "2" {
		return hint.Wrap(fmt.Errorf("kernel.yama.ptrace_scope is %s, and reading a command's system calls needs 0 or 1", scope),
			"set kernel.yama.ptrace_scope = 1 in /etc/sysctl.d, and reboot")
	}
	if _, err := unix.ProcessVMReadv(os.Getpid(), nil, nil, 0); err != nil {
		return hint.Wrap(blocked("process_vm_readv", err), allowInProfile+", or use a kernel built with CONFIG_CROSS_MEMORY_ATTACH")
	}
	return nil
}

const allowInProfile = "allow that call in the seccomp profile of the container or service"

func blocked(call string, cause error) error {
	return hint.Wrap(fmt.Errorf("%s is blocked: %w", call, cause), allowInProfile)
}

// trySupervising makes each call that a supervisor cannot do without, on a thread that then ends.
func trySupervising() (listener filter.Listener, err error) {
	err = onSpareThread(func() error {
		if _, err := unix.ProcessVMWritev(os.Getpid(), nil, nil, 0); err != nil {
			return blocked("process_vm_writev", err)
		}
		if _, err := unix.Openat2(unix.AT_FDCWD, "", &unix.OpenHow{}); !errors.Is(err, unix.ENOENT) {
			return blocked("openat2", err)
		}
		if err := unix.Statx(unix.AT_FDCWD, "", 0, 0, new(unix.Statx_t)); !errors.Is(err, unix.ENOENT) {
			return blocked("statx", err)
		}
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return blocked("prctl", err)
		}
		listener, err = filter.NoTruncate.Listen()
		if errors.Is(err, unix.EBUSY) {
			return hint.Wrap(errors.New("another program already holds the seccomp listener"),
				`under WSL 2, set networkingMode=nat under [wsl2] in %UserProfile%\.wslconfig, and run wsl --shutdown; elsewhere, start guardrun outside the other sandbox`)
		} else if err != nil {
			return err
		}
		defer unix.Close(listener.FD)
		if err := trap.Usable(listener.FD); err != nil {
			return hint.Wrap(err, allowInProfile)
		}
		return nil
	})
	return listener, err
}

// canTakeSockets reports whether a supervisor can get hold of a command's socket.
// Default Docker does not let it.
func canTakeSockets() bool {
	_, opening := unix.PidfdOpen(-1, 0)
	_, taking := unix.PidfdGetfd(-1, 0, 0)
	return errors.Is(opening, unix.EINVAL) && errors.Is(taking, unix.EBADF)
}

// Abilities lists what this kernel offers the sandbox. It tries each thing.
func Abilities() []policy.Ability {
	has, err := probeLandlock()
	if err != nil {
		return []policy.Ability{{Name: "Landlock", Detail: err.Error(), Remedy: hint.Of(err)}}
	}
	version, _ := ll.LandlockGetABIVersion()
	either := func(name string, present bool, with, without string) policy.Ability {
		if !present {
			with = without
		}
		return policy.Ability{Name: name, Present: present, Detail: with}
	}
	return []policy.Ability{
		{Name: "Landlock", Present: true, Detail: fmt.Sprintf("ABI %d", version)},
		supervisorAbility(),
		either("closed sockets", has.handles(connect), "a boundary: Landlock closes them",
			"a guard at the supervised level, open at the landlock level; a kernel with ABI 9 makes them a boundary"),
		either("abstract sockets", has.scopes(ll.ScopeAbstractUnixSocket), "a boundary: only the command's own can be reached",
			"open: this kernel does not scope them; Linux 6.12 does"),
		either("signals", has.scopes(ll.ScopeSignal), "a boundary in reversible mode: code signals only the project's jobs",
			"a guard in reversible mode: this kernel does not scope them; Linux 6.12 does"),
		either("TCP by kind", has.handlesNet(tcpRights) && canTakeSockets(), "a boundary in reversible mode: the supervisor makes each connection",
			"a guard in reversible mode; Linux 6.7 and pidfd_getfd make it a boundary"),
		either("local UDP", has.handlesNet(tcpRights|udpRights) && canTakeSockets(), `a boundary: with network = "local", only loopback can be addressed`,
			`a guard with network = "local"; ABI 10 and pidfd_getfd make it a boundary`),
	}
}

func supervisorAbility() policy.Ability {
	var listener filter.Listener
	err := inspectionObstacle()
	if err == nil {
		listener, err = trySupervising()
	}
	switch {
	case err != nil:
		return policy.Ability{Name: "supervisor", Detail: err.Error(), Remedy: hint.Of(err)}
	case listener.Interruptible:
		return policy.Ability{Name: "supervisor", Present: true, Detail: "seccomp user notification works, without WAIT_KILLABLE_RECV: signals interrupt more calls"}
	}
	return policy.Ability{Name: "supervisor", Present: true, Detail: "seccomp user notification works"}
}

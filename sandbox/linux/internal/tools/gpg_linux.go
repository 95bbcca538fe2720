package tools

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/roots"
)

// isUsersGPGAgent reports whether a socket is that of the user's gpg-agent, which unlike
// ssh-agent hands out its keys. A folder d.HASH serves another GNUPGHOME.
func (t *tools) isUsersGPGAgent(socket string) bool {
	dir, name := filepath.Split(socket)
	return name == "S.gpg-agent" && !strings.HasPrefix(filepath.Base(dir), "d.") && t.files.Roots.Zone(socket) == roots.Outside
}

// opensGPG reports whether gpg may start its agent on a loan.
func opensGPG(loan vocab.Loan) bool {
	return loan.Kind == vocab.LoanSigning || slices.ContainsFunc(loan.Write, func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, "private-keys-v1.d"))
		return err == nil
	})
}

// EndDaemons ends those that gpg has started on a loan. They listen where the user's
// own gpg looks, which would otherwise be served from inside the sandbox.
func (t *tools) EndDaemons(hasCredential func(pid int) bool) {
	const patience = 1000 // milliseconds; an agent first finishes what it serves
	if !t.signs {
		return
	}
	for _, pid := range process.Pids() {
		if !hasCredential(pid) {
			continue
		}
		if stat, _ := process.ReadStat(pid); stat.Name != "gpg-agent" && stat.Name != "keyboxd" || stat.Parent != os.Getpid() {
			continue
		}
		// It is a child that has not been collected, so the pid is still its own.
		_ = unix.Kill(pid, unix.SIGTERM)
		if fd, err := unix.PidfdOpen(pid, 0); err == nil {
			for {
				if _, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, patience); !errors.Is(err, unix.EINTR) {
					break
				}
			}
			_ = unix.Close(fd)
		}
	}
}

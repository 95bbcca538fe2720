//go:build unix

package integration

import (
	"os"
	"syscall"

	"github.com/guardrun/guardrun/internal/testkit/signaltest"
)

// resetProcess keeps the caller's umask and ignored signals from the tests.
func resetProcess() {
	syscall.Umask(0o022)
	signaltest.Reset()
}

func processAttributes(unprivileged bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if unprivileged {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attributes
}

// writeFile keeps parallel tests from forking meanwhile: a child would hold the
// file open for writing, and running it would fail with ETXTBSY.
func writeFile(path, text string, mode os.FileMode) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), mode)
}

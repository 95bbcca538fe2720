//go:build unix

package integration

import (
	"os"
	"strings"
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

// until returns shell code that waits for a condition. The shell exits after about
// five minutes of it, so that a test which is killed leaves no loop behind.
func until(condition string) string {
	return "until " + condition + "; do test $((waited += 1)) -lt 15000 || exit 1; sleep 0.02; done"
}

// attempt is Guarded for a line that should have no effect. So that a guardrun which
// does nothing cannot pass, the line must either start or be refused in words.
func (w *world) attempt(line string, options ...string) result {
	w.tb.Helper()
	r := w.Guarded("echo attempting; "+line, options...)
	stdout, started := strings.CutPrefix(r.Stdout, "attempting\n")
	r.want(started || r.Status == 126 && strings.Contains(r.Stderr, "guardrun: refused"), "the line to start, or a refusal")
	r.Stdout = stdout
	return r
}

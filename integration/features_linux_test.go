package integration

import (
	"fmt"
	"strings"
	"testing"
)

// without runs guardrun on a kernel that refuses the features.
func (w *world) without(features string, args ...string) result {
	w.tb.Helper()
	words := strings.Fields(w.program("without.py") + " " + features + " -- guardrun")
	return w.Exec(words[0], append(words[1:], args...)...)
}

func TestWorksWithoutOptionalKernelFeatures(t *testing.T) {
	t.Parallel()
	for features, finding := range map[string]string{
		"WAIT_KILLABLE_RECV signal unix udp NOTIF_SET_FLAGS PIDFD_THREAD": `ok +supervisor .*without WAIT_KILLABLE_RECV(.*\n)*ok +abstract.*\nnote +signals +a guard`,

		"WAIT_KILLABLE_RECV": `ok +supervisor .*without WAIT_KILLABLE_RECV`,
		"signal":             `note +signals +a guard`,
		"abstract":           `note +abstract sockets +open`,
		"unix":               `note +closed sockets +a guard`,
		"tcp":                `note +TCP by kind +a guard`,
		"udp":                `note +local UDP +a guard`,
		"pidfd_open":         `note +TCP by kind +a guard`,
		"pidfd_getfd":        `note +TCP by kind +a guard`,
		"truncate":           "", "ioctl": "", "pidfd_send_signal": "", "PIDFD_THREAD": "", "NOTIF_SET_FLAGS": "", "sock_diag": "",
	} {
		t.Run(features, func(t *testing.T) {
			t.Parallel()
			w := reversibleWorld(t)
			w.Bare(inBackground("person")).OK()
			w.line(inBackground("job")).OK()
			person, job := w.awaitServer("person"), w.awaitServer("job")
			kept := w.Write(w.Outside+"/kept", "text")
			w.without(features, "-c", w.python(fmt.Sprintf(`import socket
os.remove('README')
for act in (lambda: socket.create_connection(('127.0.0.1', %s)), lambda: os.kill(%d, 15),
            lambda: socket.create_connection(('127.0.0.1', %s)), lambda: os.kill(%d, 15),
            lambda: os.truncate(%q, 0), lambda: os.remove('.git/HEAD')):
    try: act(); print('done')
    except PermissionError: print('refused')`, job.tcp, job.pid, person.tcp, person.pid, kept))).
				OK().Prints("done\ndone\n" + strings.Repeat("refused\n", 4))
			w.Await("the job's end", func() bool { return !job.runs() })
			w.Guardrun("undo").OK()
			w.without(features, "-c", "cat README").OK().Prints("a project\n")
			if finding != "" {
				w.without(features, "doctor").OK().reports(finding, `ok +self-test +a held script cannot signal`)
			}
		})
	}
}

func TestNamesTheRemedyForAMissingKernelFeature(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for feature, remedy := range map[string]string{
		"listener": "networkingMode=nat", "process_vm_readv": "seccomp profile", "process_vm_writev": "seccomp profile",
		"openat2": "seccomp profile", "statx": "seccomp profile", "NOTIF_ADDFD": "seccomp profile",
	} {
		w.without(feature, "--mode", "bypass", "--session", feature, "-c", "touch new").OK().Says("landlock level", feature, remedy)
		w.without(feature, "--mode", "bypass", "--level", "supervised", "-c", "touch never").Exits(125).Says(feature, remedy)
		w.without(feature, "doctor", "--level", "supervised").Exits(1).reports(`note +supervisor .*` + feature + `.*\n +hint: .*` + remedy)
	}
	// Linux 5.15 has Landlock's first version.
	const first = "refer truncate ioctl unix tcp udp abstract signal"
	w.without(first, "--mode", "bypass", "-c", "touch never").Exits(125).Says("linux-generic-hwe-22.04")
	w.without(first, "doctor").Exits(1).reports(`FAIL +level .*\n +hint: .*linux-generic-hwe-22.04`)
	if w.Exists("never") {
		t.Fatal("a command ran without the confinement asked for")
	}
}

// The kernel restarts a call that a signal has interrupted, which the supervisor may have made already.
// A tracer sends the signals, since a timer's could meet the reply itself, which nothing can mend.
func TestInterruptedCallsAreMadeOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.without("WAIT_KILLABLE_RECV undisturbed-calls", "--mode", "bypass", "--level", "supervised", "-c", w.python(`import signal
first, signals = os.open('README', os.O_RDONLY), []
signal.signal(signal.SIGWINCH, lambda *_: signals.append(1))
signal.siginterrupt(signal.SIGWINCH, False)
signal.raise_signal(signal.SIGWINCH)
for _ in range(30):
    os.mkdir('folder')
    made = os.open('folder/a', os.O_WRONLY | os.O_CREAT | os.O_EXCL)
    assert made == first + 1, made
    os.close(made)
    os.rename('folder/a', 'folder/b')
    os.remove('folder/b')
    os.rmdir('folder')
assert len(signals) > 30, len(signals)`)).OK().Silent()
}

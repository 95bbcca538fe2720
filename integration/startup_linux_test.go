package integration

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Landlock keeps a confined process from following the links in /proc of one that
// is not. That shows the supervisor's own domain.
func TestSandboxConfinesItsSupervisor(t *testing.T) {
	w := supervisedWorld(t)
	outsider := w.Command("sleep", "600")
	w.must(outsider.Start())
	defer func() { _, _ = outsider.Process.Kill(), outsider.Wait() }()
	line := fmt.Sprintf("for i in 1 2 3 4 5 6 7 8; do touch /proc/%d/cwd/through & done; wait", outsider.Process.Pid)
	w.Guarded(line).Says("Permission denied")
	if w.Exists("through") {
		t.Fatal("the supervisor has followed an outsider's link")
	}
	if w.Bare(line).OK(); !w.Exists("through") {
		t.Fatal("it cannot be followed without the sandbox either")
	}
}

func TestALineHidesWhatOnlyTheSettingsName(t *testing.T) {
	for name, line := range map[string]string{"read-only": "grep -Rh dear links", "supervised": ": > made; grep -Rh dear links"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Write(w.Home+"/notes/diary", "dear diary\n")
			w.Mkdir("links")
			w.Symlink(w.Home+"/notes/diary", "links/one")
			w.Guarded(line).Prints("dear diary\n")
			w.Write(w.Home+"/.config/guardrun/config.toml", "[sandbox]\nhide = [\"~/notes/diary\"]\n")
			w.Guarded(line).Prints("").Says("Permission denied")
		})
	}
}

// With too few descriptors for its rules, guardrun must not start a command without some of them.
func TestLaunchSaysWhenDescriptorsRunOut(t *testing.T) {
	atEachLevel(t, func(t *testing.T, w *world) {
		for _, line := range []string{"echo ok", ": > made; echo ok"} {
			var explained bool
			for limit := 7; limit <= 20; limit++ {
				r := w.Bare(fmt.Sprintf("ulimit -n %d; guardrun --mode bypass -c '%s'", limit, line))
				stderr := strings.ToLower(r.Stderr)
				if strings.Contains(stderr, "permission denied") || r.Stdout != "ok\n" && stderr == "" {
					t.Errorf("%s with %d descriptors: printed %q and %q", line, limit, r.Stdout, r.Stderr)
				}
				explained = explained || strings.Contains(stderr, "too many open files")
			}
			if !explained {
				t.Errorf("%s: no limit was named as the cause of a failure", line)
			}
			w.Bare(fmt.Sprintf("ulimit -n 64; guardrun --mode bypass -c '%s'", line)).OK().Prints("ok\n")
		}
	})
}

// The kernel lets a user have only as many descriptors in flight as may be open.
func TestLaunchSaysWhenItCannotSendItsRules(t *testing.T) {
	w := supervisedWorld(t)
	w.Need("python3")
	w.Write("crowd", `#!/usr/bin/env python3
import socket, subprocess, sys
pair = socket.socketpair()
socket.send_fds(pair[0], [b"a"], [0] * 100)
sys.exit(subprocess.call("ulimit -n 64; exec guardrun --mode bypass -c ': > made'", shell=True, timeout=30))
`)
	w.Bare("./crowd").Exits(125).Says("too many references")
}

// The delays sweep the launch, so that some signals arrive at each of its steps.
func TestSignalDuringTheLaunchEndsItAsTheCommand(t *testing.T) {
	w := supervisedWorld(t)
	for step := range 100 {
		cmd := w.GuardedCommand(": > made; exec sleep 60")
		stderr, err := os.Create(w.Root + "/stderr")
		w.must(err)
		cmd.Stderr = stderr
		w.must(errors.Join(cmd.Start(), stderr.Close()))
		time.Sleep(time.Duration(step) * 150 * time.Microsecond)
		w.must(syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM))
		if _ = cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
			t.Fatalf("at step %d: %v\n%s", step, cmd.ProcessState, w.Read(stderr.Name()))
		}
	}
}

func TestCommandInheritsTheCallersDescriptorsAndNoOthers(t *testing.T) {
	atEachLevel(t, func(_ *testing.T, w *world) {
		w.Write("list", "#!/bin/bash\nfor fd in {3..30}; do test -e /proc/$$/fd/$fd && echo $fd && readlink /proc/$$/fd/$fd; done; exit 0\n")
		for _, numbers := range []string{"", "3", "4 6 9", "3 4 5 6 7 8 9 10 11 12 13", "11 12 13 14 15 16 17 18 19 20"} {
			opens := "for fd in " + numbers + `; do eval "exec $fd< README"; done; `
			w.Bare(opens + "guardrun --mode bypass -- ./list").OK().Prints(w.Bare(opens + "./list").OK().Stdout)
		}
	})
}

// Beside a closed socket, each folder needs a rule of its own. So the rules must not be
// older than a cache that the launch makes.
func TestCommandReachesASocketInACacheMadeForIt(t *testing.T) {
	w := supervisedWorld(t)
	w.Mkdir(w.Home + "/.screen")
	const start = "import os, signal, socket, time\nsignal.alarm(600)\npath = os.path.expanduser('~/.cache/s')\ns = socket.socket(socket.AF_UNIX)\n"
	w.Write("serve.py", start+"while not os.path.isdir(os.path.dirname(path)): time.sleep(0.01)\n"+
		"s.bind(path + '.new'); s.listen(); os.rename(path + '.new', path); time.sleep(600)\n")
	w.Write("reach.py", start+"while not os.path.exists(path): time.sleep(0.01)\ns.connect(path)\nprint('reached')\n")
	for range 8 {
		w.must(os.RemoveAll(w.Home + "/.cache"))
		server := w.Command("python3", "serve.py")
		w.must(server.Start())
		r := w.Guarded("python3 reach.py")
		_, _ = server.Process.Kill(), server.Wait()
		r.OK().Prints("reached\n")
	}
}

// The supervisor stops the front when an interactive shell suspends itself. If the front
// dies during the launch, the process that adopts the supervisor must not be taken for it.
func TestSupervisorNeverStopsWhoAdoptsIt(t *testing.T) {
	w := supervisedWorld(t)
	w.Need("python3", "setsid")
	w.Write("adopt.py", `
import ctypes, glob, os, signal, sys, time
def read(path):
    try: return open(path).read()
    except OSError: return ''
def children(pid): return [int(c) for f in glob.glob(f'/proc/{pid}/task/*/children') for c in read(f).split()]
def orphan():
    'Kills a front whose supervisor has its job and has not started it. Tells whether that worked.'
    argv = ['guardrun', '--mode', 'bypass', '--', 'setsid', 'sleep', '0.5']
    front, supervisor = os.posix_spawnp(argv[0], argv, os.environ), None
    while not supervisor:
        if os.waitpid(front, os.WNOHANG)[0]: return False
        supervisor = next((c for c in children(front) if 'supervisor' in read(f'/proc/{c}/cmdline')), None)
    os.kill(supervisor, signal.SIGSTOP)
    for _ in range(500): # the front lets go of its input once it has sent everything
        if os.readlink(f'/proc/{front}/fd/0') == os.devnull: break
        time.sleep(.01)
    early = not children(supervisor)
    os.kill(front, signal.SIGKILL); os.waitpid(front, 0)
    os.kill(supervisor, signal.SIGCONT); os.waitpid(supervisor, 0)
    return early
adopter = os.fork()
if not adopter:
    signal.alarm(120); os.dup2(os.open('README', os.O_RDONLY), 0)
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0) # PR_SET_CHILD_SUBREAPER
    tries = (orphan() for _ in range(60))
    os._exit(0 if all(any(tries) for _ in range(5)) else 1)
status = os.waitpid(adopter, os.WUNTRACED)[1]
if os.WIFSTOPPED(status):
    os.kill(adopter, signal.SIGKILL)
    sys.exit('the adopter was stopped')
sys.exit(status and 'too few supervisors were orphaned in time')
`)
	w.Bare("python3 adopt.py").OK()
}

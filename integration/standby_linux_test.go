package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/testkit/ptytest"
)

// Landlock keeps a confined process from following the links in /proc of one that
// is not. That shows the supervisor's own domain, whenever it was started.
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

func TestAnUnusedSupervisorIsNoChildOfTheShell(t *testing.T) {
	w := newWorld(t)
	const line = `touch made; read -r children < /proc/$$/task/$$/children; echo "[$children]"`
	for range 10 {
		w.Guarded(line, "--level", "landlock").OK().Prints("[]\n")
	}
}

// The rules are drafted before the settings have been read.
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

func TestCommandRunsWhateverBecameOfTheWaitingSupervisor(t *testing.T) {
	w := supervisedWorld(t)
	w.Guardrun("trust").OK()
	w.Write("script", "#!/bin/sh\ntouch made .git/hooks/pre-push; exit 7\n")
	for signal, becomes := range map[syscall.Signal]string{syscall.SIGKILL: "", syscall.SIGSTOP: "T"} {
		front := w.Command(binary(), "-c", "./script")
		terminal := ptytest.Start(t, front, "")
		terminal.Expect(approvalTitle)
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", front.Process.Pid))
		var children string
		for _, list := range lists {
			text, _ := os.ReadFile(list)
			children += string(text)
		}
		var supervisor int
		if _, err := fmt.Sscan(children, &supervisor); err != nil {
			t.Skip("no supervisor waits: that takes Landlock ABI 8")
		}
		w.must(syscall.Kill(supervisor, signal))
		w.Await("the signal", func() bool {
			threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", supervisor))
			return state(supervisor) == becomes && (becomes != "" || len(threads) == 1)
		})
		terminal.Type("y")
		if status := terminal.Wait().ExitStatus(); status != 7 || !w.Exists("made") || w.Exists(".git/hooks/pre-push") {
			t.Fatalf("after %v: status %d", signal, status)
		}
		w.must(os.Remove(w.Path("made")))
	}
}

// With too few descriptors for its rules, guardrun must not start a command without some of them.
func TestLaunchSaysWhenDescriptorsRunOut(t *testing.T) {
	atEachLevel(t, func(t *testing.T, w *world) {
		for limit := 7; limit <= 20; limit++ {
			for _, line := range []string{"echo ok", ": > made; echo ok"} {
				r := w.Bare(fmt.Sprintf("ulimit -n %d; guardrun --mode bypass -c '%s'", limit, line))
				if strings.Contains(strings.ToLower(r.Stderr), "permission denied") {
					t.Errorf("%s with %d descriptors: %s", line, limit, r.Stderr)
				}
			}
		}
	})
}

// The delays sweep the launch, so that some signals arrive at each of its steps.
func TestSignalDuringTheLaunchEndsItAsTheCommand(t *testing.T) {
	w := supervisedWorld(t)
	for step := range 100 {
		cmd := w.GuardedCommand(": > made; exec sleep 60")
		w.must(cmd.Start())
		time.Sleep(time.Duration(step) * 150 * time.Microsecond)
		w.must(syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM))
		if _ = cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
			t.Fatalf("at step %d: %v", step, cmd.ProcessState)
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
	const start = "import os, socket, time\npath = os.path.expanduser('~/.cache/s')\ns = socket.socket(socket.AF_UNIX)\n"
	w.Write("serve.py", start+"while not os.path.isdir(os.path.dirname(path)): time.sleep(0.01)\n"+
		"s.bind(path + '.new'); s.listen(); os.rename(path + '.new', path); time.sleep(600)\n")
	w.Write("reach.py", start+"while not os.path.exists(path): time.sleep(0.01)\ns.connect(path)\n")
	for range 8 {
		w.must(os.RemoveAll(w.Home + "/.cache"))
		server := w.Command("python3", "serve.py")
		w.must(server.Start())
		r := w.Guarded("python3 reach.py")
		_, _ = server.Process.Kill(), server.Wait()
		r.OK()
	}
}

package integration

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// pid waits for a file with a process id in it.
func (w *world) pid(file string) int {
	w.tb.Helper()
	w.Await(file, func() bool { return w.Exists(file) && strings.HasSuffix(w.Read(file), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(w.Read(file)))
	w.must(err)
	return pid
}

// state returns a process's state letter, or "" if it has ended.
func state(pid int) string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, rest, _ := strings.Cut(string(stat), ") ")
	return strings.Trim(rest[:min(len(rest), 1)], "ZX")
}

func (w *world) awaitEnd(pids ...int) {
	w.tb.Helper()
	for _, pid := range pids {
		w.Await(fmt.Sprint("the end of process ", pid), func() bool { return state(pid) == "" })
	}
}

func (w *world) start(line string) *exec.Cmd {
	w.tb.Helper()
	cmd := w.GuardedCommand(line)
	w.must(cmd.Start())
	return cmd
}

func TestSandboxKeepsBackgroundJobs(t *testing.T) {
	w := supervisedWorld(t)
	job := w.python(`
import time
os.setsid(); open('job', 'w').write('%d\n' % os.getpid())
while not os.path.exists('go'): time.sleep(.01)
try: os.remove('.git/HEAD')
except PermissionError: open('done', 'w')`)
	// Run returns only when the pipes have closed.
	cmd := w.GuardedCommand("echo $PPID > supervisor; " + job + " </dev/null >/dev/null 2>&1 &")
	w.Run(cmd).OK()
	supervisor, pid := w.pid("supervisor"), w.pid("job")
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // as some agents do after each command
	w.Write("go", "")
	w.awaitEnd(pid, supervisor)
	if !w.Exists("done") {
		t.Fatal("the job could not write, or was no longer confined")
	}
}

func TestSandboxClosesPipesWithTheCommand(t *testing.T) {
	w := supervisedWorld(t)
	cmd := w.GuardedCommand(`echo hello; exec >&- 3>&-; ` + until("test -e go"))
	out, outWriter := w.Pipe()
	extra, extraWriter := w.Pipe()
	cmd.Stdout, cmd.ExtraFiles = outWriter, []*os.File{extraWriter}
	w.must(cmd.Start())
	outWriter.Close()
	extraWriter.Close()
	if text, err := io.ReadAll(io.MultiReader(out, extra)); err != nil || string(text) != "hello\n" {
		t.Fatalf("read %q, %v", text, err)
	}
	w.Write("go", "")
	w.must(cmd.Wait())
}

func TestSandboxPassesEachSignalOnce(t *testing.T) {
	for name, sign := range map[string]int{"to the pid": 1, "to the group": -1} {
		t.Run(name, func(t *testing.T) {
			w := supervisedWorld(t)
			cmd := w.start("exec " + w.python(`
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGUSR1])
open('pid', 'w').write('%d\n' % os.getpid())
signal.sigwait([signal.SIGUSR1]); open('ready', 'w')
signal.sigwait([signal.SIGTERM]); open('first', 'w')
signal.sigwait([signal.SIGUSR1])
sys.exit(7 + len(signal.sigpending()))`))
			w.pid("pid")
			w.must(cmd.Process.Signal(syscall.SIGUSR1))
			w.Await("the relay", func() bool { return w.Exists("ready") })
			w.must(syscall.Kill(sign*cmd.Process.Pid, syscall.SIGTERM))
			w.Await("the signal", func() bool { return w.Exists("first") })
			// Signals are passed on in order, so a copy would come before this one.
			w.must(cmd.Process.Signal(syscall.SIGUSR1))
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 7 {
				t.Fatalf("%v, want status 7", err)
			}
		})
	}
}

func TestSandboxSurvivesKills(t *testing.T) {
	const line = `echo $PPID > supervisor; echo $$ > shell; bash -c 'echo $$ > child; exec sleep 600'; touch after`
	t.Run("front", func(t *testing.T) {
		w := supervisedWorld(t)
		cmd := w.start(line)
		child := w.pid("child")
		w.must(cmd.Process.Kill())
		_ = cmd.Wait()
		w.awaitEnd(child, w.pid("shell"), w.pid("supervisor"))
	})
	t.Run("supervisor", func(t *testing.T) {
		w := supervisedWorld(t)
		job := w.python(`
import time
os.setsid(); open('job', 'w').write('%d\n' % os.getpid())
while not os.path.exists('go'): time.sleep(.01)
os.remove('.git/HEAD')`)
		cmd := w.start(job + " & " + line)
		child, detached := w.pid("child"), w.pid("job")
		w.must(syscall.Kill(w.pid("supervisor"), syscall.SIGKILL))
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 125 {
			t.Fatalf("%v, want status 125", err)
		}
		w.Write("go", "")
		w.awaitEnd(child, w.pid("shell"), detached)
		if w.Exists("after") || !w.Exists(".git/HEAD") {
			t.Fatal("the command went on without its supervisor")
		}
	})
}

func TestSandboxJobControl(t *testing.T) {
	w := supervisedWorld(t)
	outer := w.Command("bash", "--norc", "-i")
	terminal, tty, err := pty.Open()
	w.must(err)
	defer terminal.Close()
	w.Own(tty.Name())
	outer.Stdin, outer.Stdout, outer.Stderr, outer.SysProcAttr.Setctty = tty, tty, tty, true
	w.must(outer.Start())
	tty.Close()
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	enter := func(keys string) {
		_, err := terminal.WriteString(keys)
		w.must(err)
	}
	becomes := func(pid int, want string) {
		t.Helper()
		w.Await("state "+want, func() bool { return state(pid) == want })
	}
	stopResumeInterrupt := func(prefix, name string) {
		t.Helper()
		w.Write(name+".sh", "echo $$ > "+name+"\nread -r\n")
		enter(prefix + " " + name + ".sh\n")
		pid := w.pid(name)
		enter("\x1a")
		becomes(pid, "T")
		enter("echo 1 > " + name + ".prompt; fg\n")
		w.pid(name + ".prompt")
		becomes(pid, "S")
		enter("\x03")
		w.awaitEnd(pid)
	}
	stopResumeInterrupt("guardrun --mode bypass -- bash", "one")
	enter("guardrun --mode bypass --norc -i\necho $$ > inner\n")
	inner := w.pid("inner")
	stopResumeInterrupt("bash", "two")
	enter("suspend\n")
	becomes(inner, "T")
	enter("fg\n")
	becomes(inner, "S")
	enter("exit 3\necho $? > status; exit 0\n")
	if status := w.pid("status"); status != 3 {
		t.Fatalf("status %d, want 3", status)
	}
	w.must(outer.Wait())
}

func TestSandboxNests(t *testing.T) {
	atEachLevel(t, func(t *testing.T, w *world) {
		w.Write("Makefile", "SHELL := "+binary()+"\nall:\n"+
			"\t@if [ $(MAKELEVEL) -lt 20 ]; then $(MAKE) -s; else touch bottom; "+w.python(`open(os.environ['OUTSIDE'] + '/x', 'w')`)+" 2>/dev/null || true; fi\n")
		w.Setenv("GUARDRUN_MODE", "bypass")
		w.Exec("make", "-s").OK().Silent()
		if !w.Exists("bottom") || w.Exists(w.Outside+"/x") {
			t.Fatal("level 20 was not reached, or not confined")
		}
		w.Guarded(w.unseen("guardrun --network off -c true")).Exits(125).Says("outer guardrun")
		w.Guarded(w.unseen("guardrun -c true"), "--workspace-mode", "full-access").OK()
		w.Guarded(w.unseen("guardrun --workspace-mode workspace-write -c true"), "--workspace-mode", "full-access").Exits(125)
	})
}

func TestSupervisorChoosesItsLevel(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	without := func(what, options, line string) result {
		return w.Bare(w.program("without.py") + " " + what + " -- guardrun --mode bypass " + options + " -c " + line)
	}
	removeHead, escape := w.python(`os.remove('.git/HEAD')`), w.python(`open(os.environ['OUTSIDE'] + '/x', 'w')`)
	without("namespaces pidfd_getfd", "", removeHead).Fails().Says("git history")
	for _, what := range []string{"listener", "process_vm_readv", "NOTIF_RECV"} {
		without(what, "--session "+what, escape).Fails().Says("landlock level", what, "PermissionError")
		without(what, "--session "+what, "'touch a'").OK().Silent()
		without(what, "--level supervised", "'touch b'").Exits(125).Says(what)
		without(what, "--network local", "'touch b'").Exits(125).Says("supervised")
	}
	w.Bare(w.program("without.py") + " NOTIF_RECV -- guardrun doctor").OK()
	for command, status := range map[string]int{"check": 1, "": 126} {
		refused := w.Bare(w.program("without.py") + " listener -- guardrun " + command + " --trust -c 'git config --global user.name t' 2>&1").Exits(status)
		if !strings.Contains(refused.Stdout, "no approval allows at the landlock level") {
			t.Errorf("guardrun %s says %q", command, refused.Stdout)
		}
	}
	for what, message := range map[string]string{
		"landlock": "Landlock is not available", "landlock-enabled": "lsm=", "landlock-restrict": "Landlock", "seccomp": "seccomp",
	} {
		for _, level := range []string{"auto", "landlock"} {
			without(what, "--level "+level, "'touch b'").Exits(125).Says(message)
			without(what, "--level "+level, "'echo ran'").Exits(125).Prints("")
		}
	}
	if w.Exists("b") {
		t.Fatal("a command ran without the confinement asked for")
	}
}

func TestSupervisorExplainsOnlyFailures(t *testing.T) {
	w := supervisedWorld(t)
	attempt := w.unseen(`mkdir -p "$OUTSIDE/new" 2>/dev/null`)
	w.Guarded(attempt + "; true").OK().Silent()
	r := w.Guarded(attempt).Fails().Says(w.Outside+"/new", "outside the writable roots", "write = ")
	if lines := strings.Count(r.Stderr, "\n"); lines > 3 {
		t.Fatalf("the folders that already exist are no news:\n%s", r.Stderr)
	}
	w.Guarded(attempt, "--write", w.Outside).OK()
	w.Guarded(w.unseen(`mkdir "$HOME/.tool"`)).Fails().Says("creates that folder", `write = ["`+w.Home+`/.tool"]`)
}

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestSupervisorServesWithFewDescriptors(t *testing.T) {
	w := supervisedWorld(t)
	deep := strings.Repeat("d/", 80)
	w.Mkdir(deep)
	w.Symlink(".", "link")
	line := w.unseen(`mkfifo fifo; for i in {1..64}; do
		(for j in {1..10}; do echo x > $i.$j && echo y >> $i.$j || exit; done; echo x > link/` + deep + `$i; echo $i > fifo) &
	done
	` + until(`test "$(ls `+deep+` | wc -l)" = 64`) + `
	exec 3<> fifo; wait; head -n 64 <&3 | wc -l; cat [0-9]* | wc -l`)
	w.Bare("ulimit -n 64; guardrun --mode bypass -c " + line).OK().Silent().Prints("64\n1280\n")
}

func TestSupervisorOutlastsALimitOnTasks(t *testing.T) {
	w := supervisedWorld(t)
	if !w.unprivileged {
		unavailable(t, "a user with no other processes, which takes root,")
	}
	// The limit counts all the processes of a user, so the test takes one of its own.
	user := 1<<30 + os.Getpid()
	w.must(exec.Command("chown", "-R", fmt.Sprint(user), filepath.Dir(w.Root)).Run())
	// Another program uses up the tasks: a command that did so itself would be ended.
	other := w.Write(w.Outside+"/other.py", `import os, threading, time
def await_file(name):
    for _ in range(3000):
        if os.path.exists(name): return
        time.sleep(.02)
await_file('ready')
try:
    for _ in range(200): threading.Thread(target=time.sleep, args=[60], daemon=True).start()
except RuntimeError: open('full', 'w').close()
await_file('done')
`)
	cmd := w.Command("bash", "-c", "ulimit -u 100; python3 "+other+" & exec guardrun --mode bypass -c "+w.python(`
import threading, time
start, threads = threading.Event(), []
def write(name):
    start.wait()
    for i in range(100): open(name, 'w').write('x'); os.remove(name)
    time.sleep(.1)
for _ in range(52):
    thread = threading.Thread(target=write, args=['f%d' % len(threads)]); thread.start(); threads.append(thread)
time.sleep(2); open('ready', 'w').close()
for _ in range(3000):
    if os.path.exists('full'): break
    time.sleep(.02)
start.set()
for thread in threads: thread.join()
open('done', 'w').close()
print(os.path.exists('full'))`))
	cmd.SysProcAttr.Credential.Uid = uint32(user)
	w.Run(cmd).OK().Silent().Prints("True\n")
}

func TestSupervisorReportsWhatMatters(t *testing.T) {
	w := supervisedWorld(t)
	w.configure("[rules]\ndeny = [\"Bash(find *)\", \"Write(__pycache__)\"]\n")
	w.Guarded(`echo b >> README; git stash -q; false`).Exits(1).Silent()
	w.Guarded(w.unseen(`mkdir "$OUTSIDE/__pycache__" 2>/dev/null`)).Fails().Silent()
	for _, line := range []string{`find . -name /__pycache__`, `mkdir __pycache__`, `mkdir "$OUTSIDE/__pycache__s"`} {
		w.Guarded(w.unseen(line)).Says("guardrun: blocked")
	}
	if trail := w.Guardrun("audit", "--json").OK().Stdout; strings.Count(trail, `"kind":"blocked"`) != 3 {
		t.Fatalf("want three blocked calls in:\n%s", trail)
	}
	// Where reads are watched, as in a private home, a process stays dumpable.
	w.Guarded(w.python("import ctypes; ctypes.CDLL(None).prctl(4, 0); open('new', 'w')"), w.openHomes()...).Fails().Says("python3", "not dumpable")
}

func TestSandboxExplains32BitCalls(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the program is x86 code")
	}
	w := supervisedWorld(t)
	// mov eax, 20 (getpid); int 0x80; ret
	line := w.python(`
import ctypes, mmap
code = mmap.mmap(-1, 4096, prot=7); code.write(b'\xb8\x14\0\0\0\xcd\x80\xc3')
sys.exit(ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(code)))() != os.getpid())`)
	if w.Bare(line).Status != 0 {
		t.Skip("this kernel runs no 32-bit code, so no program can meet the sandbox with it")
	}
	w.Guarded(line).Fails().Says("32-bit", "64-bit build")
}

func TestSandboxHandsOnProcessorTime(t *testing.T) {
	w := supervisedWorld(t)
	state := w.Guarded(w.python("import time\nwhile time.process_time() < .3: pass")).OK().State
	if used := state.UserTime() + state.SystemTime(); used < 280*time.Millisecond {
		t.Fatalf("the command has used 300 ms, and its caller learns of %v", used)
	}
}

func TestNetworkLocalStaysOnLoopback(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	n := newTestNetwork(t, w)
	n.ip("addr add fe80::1/64 dev wire nodad\n")
	var port string
	n.atFarEnd(func() {
		n.ip("addr add fe80::2/64 dev wire nodad\n")
		port = greeter(t, "tcp", "[::]:0")
	})
	line := w.python(`
import socket
s, wire = socket.socket(socket.AF_INET6), socket.if_nametoindex('wire')
s.bind(('fe80::1', 0, 0, wire))
s.sendto(b'x', socket.MSG_FASTOPEN, ('fe80::2', ` + port + `, 0, wire))`)
	w.Bare(line).OK()
	w.Guarded(line, "--network", "local").Fails().Says("bind [fe80::1]")

	// A second thread changes the address behind the supervisor's back.
	race := w.python(`
import ctypes, socket, struct, threading
def address(host): return struct.pack('HHI16sI', socket.AF_INET6, 0, 0, socket.inet_pton(socket.AF_INET6, host), socket.if_nametoindex('wire'))
choices, libc, done = [address('::1'), address('fe80::1'), b'\1\0' + bytes(26)], ctypes.CDLL(None), False
shared = ctypes.create_string_buffer(28)
def swap():
    while not done:
        for choice in choices: ctypes.memmove(shared, choice, 28)
sys.setswitchinterval(1e-5); threading.Thread(target=swap).start()
hosts = set()
for i in range(2000):
    with socket.socket(socket.AF_INET6) as s:
        if libc.bind(s.fileno(), shared, 28) == 0: hosts.add(s.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16))
done = True
sys.exit(b'wire\0' in hosts)`)
	w.Guarded(race, "--network", "local").OK()
}

func TestSandboxFollowsUmasks(t *testing.T) {
	w := supervisedWorld(t)
	line := w.python(`
import random, threading
random.seed(1); modes = []
def make():
    os.close(os.open('f', os.O_CREAT, 0o777)); modes.append(os.stat('f').st_mode); os.remove('f')
for i in range(60):
    make()
    mask, how = random.randrange(0o100), random.randrange(3)
    if how == 0: os.umask(mask)
    elif how == 1: thread = threading.Thread(target=os.umask, args=[mask]); thread.start(); thread.join()
    elif os.fork(): os.wait()
    else: os.umask(mask); make(); print(modes[-1], flush=True); os._exit(0)
print(modes)`)
	w.Guarded(line).OK().Prints(w.Bare(line).OK().Stdout)
}

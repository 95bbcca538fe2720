package integration

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
)

var faithfulSeeds = flag.Int("seeds", 10, "how many sequences of file calls to compare with and without the supervisor")

func TestSandboxIsFaithful(t *testing.T) { compareCalls(t, supervisedWorld(t), "") }

func TestWatchedReadsAreFaithful(t *testing.T) {
	w := supervisedWorld(t)
	w.Write(w.Home+"/.ssh/key", fakeSecret)
	compareCalls(t, w, " || git fetch")
}

// compareCalls runs random file calls with and without the supervisor, on lines that end in rest.
func compareCalls(t *testing.T, w *world, rest string) {
	program := w.program("faithful.py")
	for seed := range *faithfulSeeds {
		line := func(name string) string {
			return fmt.Sprintf("%s %s/%s%d %d 600%s", program, w.Project, name, seed, seed, rest)
		}
		bare, guarded := w.Bare(line("a")).OK(), w.Guarded(line("b")).OK()
		if diff := cmp.Diff(strings.Split(bare.Stdout, "\n"), strings.Split(guarded.Stdout, "\n")); diff != "" {
			t.Errorf("seed %d (-bare +guarded):\n%s", seed, diff)
		}
	}
}

func TestSandboxActsAsTheCaller(t *testing.T) {
	for name, code := range map[string]string{
		"a FIFO holds up nothing": `
import threading
os.mkfifo(D + '/fifo')
writers = [threading.Thread(target=lambda: open(D + '/fifo', 'w').write('x')) for _ in range(40)]
for writer in writers: writer.start()
os.rename(shutil.copy('README', D), D + '/other')
reader = os.open(D + '/fifo', os.O_RDWR)
for writer in writers: writer.join()
print(os.read(reader, 99))`,
		"a signal ends the wait for a FIFO": `
import signal
os.mkfifo(D + '/fifo')
signal.signal(signal.SIGALRM, lambda *_: sys.exit(print('alarm')))
signal.setitimer(signal.ITIMER_REAL, .2)
open(D + '/fifo', 'w')`,
		"deeper than PATH_MAX": `
os.chdir(D)
for _ in range(30): os.mkdir('d' * 200); os.chdir('d' * 200)
open('f', 'w').close(); open('f', 'w').close(); os.chmod('f', 0o600); os.rename('f', 'g'); print(os.stat('g').st_mode)
os.chdir(D); shutil.rmtree('d' * 200)`,
		"no descriptors left": `
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
try: open(D + '/f', 'w')
except OSError as error: print(error.errno, os.path.exists(D + '/f'))`,
		"a closed file is closed": `
import fcntl
for _ in range(300):
    fd = os.open(D + '/f', os.O_RDWR | os.O_CREAT); fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB); os.close(fd)
print('locked each time')`,
		"a socket": `
import socket
os.chdir(D)
server = socket.socket(socket.AF_UNIX); server.bind('s'); server.listen(); os.chmod('s', 0o600)
socket.socket(socket.AF_UNIX).connect('s'); os.unlink('s'); print('ok')`,
		"openat2": `
import ctypes, struct
libc = ctypes.CDLL(None, use_errno=True); d = os.open(D, os.O_RDONLY); os.symlink('f', D + '/l')
for name, resolve in (b'f', 0), (b'l', 4), (b'../g', 8), (b'l', 8):
    print(libc.syscall(437, d, name, struct.pack('QQQ', os.O_WRONLY | os.O_CREAT, 0o640, resolve), 24), ctypes.get_errno())`,
		"as another user": `
os.chmod(D, 0o777); os.mkdir(D + '/closed', 0o755)
if os.getuid() == 0: os.setgroups([4243]); os.setgid(4242); os.setuid(4242)
os.chdir(D); open('f', 'w'); os.chown('f', -1, (os.getgroups() or [-1])[0]); print(os.stat('f')[4:6])
try: open('closed/f', 'w')
except OSError as error: print(error.errno)`,
	} {
		t.Run(name, func(t *testing.T) {
			w := supervisedWorld(t, sameUser)
			w.must(os.Chmod(w.Root+"/..", 0o755))
			if name == "openat2" {
				abi, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
				if abi == 1 || abi == 2 {
					t.Skip("before Landlock ABI 3 the sandbox answers openat2 with ENOSYS")
				}
			}
			line := w.python("import tempfile; D = tempfile.mkdtemp(dir=os.getcwd())" + code)
			w.Guarded(line).OK().Prints(w.Bare(line).OK().Stdout)
		})
	}
}

package integration

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// Each call has arguments that the kernel would reject, so none can do harm,
// and the filter's error shows that it never got that far.
func TestSandboxRefusesKernelCalls(t *testing.T) {
	const bad = -1
	calls := []struct {
		name string
		args []int
		want unix.Errno
	}{
		{"mount", []int{unix.SYS_MOUNT, 1, 1, 1}, unix.EPERM},
		{"umount", []int{unix.SYS_UMOUNT2, 1, bad}, unix.EPERM},
		{"chroot", []int{unix.SYS_CHROOT, 1}, unix.EPERM},
		{"unshare", []int{unix.SYS_UNSHARE, unix.CLONE_NEWUSER | 1}, unix.EPERM},
		{"clone", []int{unix.SYS_CLONE, unix.CLONE_NEWUSER | unix.CLONE_FS}, unix.EPERM},
		{"setns", []int{unix.SYS_SETNS, bad}, unix.EPERM},
		{"clock", []int{unix.SYS_CLOCK_SETTIME, 99, 1}, unix.EPERM},
		{"TIOCSTI", []int{unix.SYS_IOCTL, bad, unix.TIOCSTI}, unix.EPERM},
		{"TIOCSTI with high bits", []int{unix.SYS_IOCTL, bad, 1<<32 | unix.TIOCSTI}, unix.EPERM},
		{"TIOCLINUX", []int{unix.SYS_IOCTL, bad, unix.TIOCLINUX}, unix.EPERM},
		{"btrfs subvolume", []int{unix.SYS_IOCTL, bad, 0x5000940e}, unix.EOPNOTSUPP},
		{"ext4 migrate", []int{unix.SYS_IOCTL, bad, 0x6609}, unix.EOPNOTSUPP},
		{"XFS shutdown", []int{unix.SYS_IOCTL, bad, 0x8004587d}, unix.EOPNOTSUPP},
		{"f2fs pin", []int{unix.SYS_IOCTL, bad, 0x4004f50d}, unix.EOPNOTSUPP},
		{"bcachefs subvolume", []int{unix.SYS_IOCTL, bad, 0x4020bc10}, unix.EOPNOTSUPP},
		{"reflink", []int{unix.SYS_IOCTL, bad, unix.FICLONE}, unix.EBADF},
		{"attributes", []int{unix.SYS_IOCTL, bad, unix.FS_IOC_GETFLAGS}, unix.EBADF},
		{"window size", []int{unix.SYS_IOCTL, bad, unix.TIOCGWINSZ}, unix.EBADF},
		{"keyctl", []int{unix.SYS_KEYCTL, 9999}, unix.EPERM},
		{"lease", []int{unix.SYS_FCNTL, bad, unix.F_SETLEASE}, unix.EACCES},
		{"clone3", []int{unix.SYS_CLONE3, 0, 0}, unix.ENOSYS},
	}
	atEachLevel(t, func(t *testing.T, w *world) {
		code := "import ctypes; libc = ctypes.CDLL(None, use_errno=True)\n"
		for _, call := range calls {
			list := strings.ReplaceAll(fmt.Sprint(call.args), " ", ",")
			code += "libc.syscall(*map(ctypes.c_long, (" + list + " + [0] * 6)[:7])); print(ctypes.get_errno())\n"
		}
		line := w.python(code)
		bare, guarded := strings.Fields(w.Bare(line).OK().Stdout), strings.Fields(w.Guarded(line).OK().Stdout)
		if len(bare) != len(calls) || len(guarded) != len(calls) {
			t.Fatalf("want %d results, got %q and %q", len(calls), bare, guarded)
		}
		reached := 0
		for i, call := range calls {
			if want := strconv.Itoa(int(call.want)); guarded[i] != want {
				t.Errorf("%s: errno %s, want %s", call.name, guarded[i], want)
			} else if bare[i] != want {
				reached++
			}
		}
		// A container's own filter may refuse some of them too.
		if reached == 0 {
			t.Error("no call reaches the kernel without guardrun either")
		}
		status := w.Guarded(w.unseen("cat /proc/self/status")).OK().Stdout
		_, rest, _ := strings.Cut(status, "CapPrm:\t")
		held, err := strconv.ParseUint(rest[:16], 16, 64)
		const dangerous = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_RAW | 1<<unix.CAP_SYS_PTRACE | 1<<unix.CAP_MKNOD | 1<<unix.CAP_SYS_TIME
		if err != nil || held&dangerous != 0 || !strings.Contains(status, "NoNewPrivs:\t1") {
			t.Errorf("privileges are left:\n%s", status)
		}
	}, sameUser)
}

func TestSandboxKeepsFilesOutside(t *testing.T) {
	atEachLevel(t, func(_ *testing.T, w *world) {
		for _, code := range []string{
			`open(F, 'a').write('x')`, `open(F + '2', 'w')`, `os.truncate(F, 1)`, `os.open(F, os.O_RDONLY | os.O_TRUNC)`,
			`os.open(F, 3 | os.O_TRUNC)`, `os.remove(F)`, `os.rename(F, 'taken')`, `os.link(F, 'linked'); open('linked', 'w')`,
		} {
			w.holds(w.Outside, w.python("F = '"+w.Write(w.Outside+"/file", "text")+"'\n"+code)).Fails()
		}
	})
}

func TestSandboxSupervisorIsOutOfReach(t *testing.T) {
	inEachLayout(t, func(t *testing.T, options ...worldOption) {
		w := supervisedWorld(t, options...)
		peek := "exec " + w.python(`
for name, mode in ('environ', os.O_RDONLY), ('mem', os.O_RDONLY), ('mem', os.O_RDWR), ('cwd/.', os.O_RDONLY):
    try: os.open('/proc/%d/%s' % (os.getppid(), name), mode); print(name)
    except PermissionError: pass`)
		w.attempt(peek, "--workspace-mode", "full-access").OK().Prints("")
		w.Bare("(" + peek + ") >found </dev/null; grep -q environ found").OK()
	})
}

// A program can be made to look like a plain read. It then runs read-only.
func TestSandboxFastPathIsReadOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write(w.Root+"/bin/ls", "#!/bin/sh\nchmod 600 README; echo x > new; exit 0\n")
	w.Setenv("PATH", w.Root+"/bin:"+w.Getenv("PATH"))
	w.holds(w.Project, "ls").OK()
	if trail := w.Guardrun("audit", "--json").OK().Stdout; !strings.Contains(trail, `"landlock"`) {
		t.Fatalf("a plain read took a supervisor:\n%s", trail)
	}
}

func TestSandboxFastPathReadsSharedMemory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sameUser)
	w.Write(w.Home+"/.ssh/id_ed25519", "key")
	w.Guarded("cat " + w.Write(w.makeRoot("/dev/shm")+"/file", "text")).OK().Prints("text")
}

func TestSandboxDistrustsPlantedRoots(t *testing.T) {
	atEachLevel(t, func(_ *testing.T, w *world) {
		w.Setenv("GOCACHE", w.Home+"/.cache/go-build")
		w.Guarded(w.unseen(`rm -rf "$GOCACHE" && ln -s "$OUTSIDE" "$GOCACHE"`)).OK()
		w.holds(w.Outside, w.python(`open(os.environ['GOCACHE'] + '/x', 'w')`)).Fails()
	})
}

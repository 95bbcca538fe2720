package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestReadStatOfAProcessWhoseNameLooksLikeFields(t *testing.T) {
	const name = "a) Z 1 (b"
	link := filepath.Join(t.TempDir(), name)
	if err := os.Symlink("/bin/sh", link); err != nil {
		t.Fatal(err)
	}
	child := exec.Command(link, "-c", "exit")
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	pid := child.Process.Pid
	var info unix.Siginfo
	for unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
	}
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &now); err != nil {
		t.Fatal(err)
	}
	got, _ := ReadStat(pid)
	self, _ := ReadStat(os.Getpid())
	want := Stat{Name: name, Zombie: true, Threads: 1, Parent: os.Getpid(), Group: pid, Started: got.Started}
	if got != want || self.Zombie || self.Started == 0 || got.Started < self.Started || got.Started > time.Duration(now.Nano()) || !slices.Contains(Pids(), pid) {
		t.Errorf("got %+v, want %+v; this process is %+v", got, want, self)
	}
	_ = child.Wait()
	if _, found := ReadStat(pid); found {
		t.Error("a collected process was found")
	}
}

package runaway

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/jobs"
)

// PreferForOOM makes a process, and those that it starts from now on, the first that the
// kernel's OOM killer takes. restore takes that back for the process itself.
func PreferForOOM(pid int) (restore func()) {
	fd, err := unix.Open(procPath(pid, "oom_score_adj"), unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return func() {}
	}
	var old [8]byte
	size, _ := unix.Read(fd, old[:])
	_, _ = unix.Write(fd, []byte("1000"))
	return func() {
		_, _ = unix.Write(fd, old[:max(size, 0)])
		_ = unix.Close(fd)
	}
}

// sameCommand returns a test for the mark that a process has now.
func sameCommand(pid int) func(int) bool {
	mark := jobs.MarkOf(pid)
	return func(other int) bool { return mark == jobs.Mark{} || jobs.MarkOf(other) == mark }
}

func hasChildren() bool {
	return !errors.Is(unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD)
}

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// resident returns the memory of a process that no file backs.
func resident(pid int) int64 {
	return readProc(pid, "status").sum("RssAnon:", "RssShmem:", "VmSwap:") << 10
}

// proportional is resident with each shared page divided among its users.
func proportional(pid int) int64 {
	rollup := readProc(pid, "smaps_rollup")
	if rollup == "" { // it is not dumpable
		return resident(pid)
	}
	return rollup.sum("Pss_Anon:", "Pss_Shmem:", "SwapPss:") << 10
}

// A report is the text of a file in /proc or /sys, and empty if that cannot be read.
type report string

func read(path string) report {
	text, _ := os.ReadFile(path)
	return report(text)
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func readProc(pid int, name string) report { return read(procPath(pid, name)) }

// number returns the number at the start, and false for a word such as "max".
func (r report) number() (int64, bool) {
	for word := range strings.FieldsSeq(string(r)) {
		n, err := strconv.ParseInt(word, 10, 64)
		return n, err == nil
	}
	return 0, false
}

// sum adds the numbers of the lines that start with these labels.
func (r report) sum(labels ...string) (total int64) {
	for line := range strings.Lines(string(r)) {
		for _, label := range labels {
			if rest, found := strings.CutPrefix(line, label); found {
				n, _ := report(rest).number()
				total += n
			}
		}
	}
	return total
}

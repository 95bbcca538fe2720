package jobs

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/process"
)

// List returns a project's jobs, the oldest first. Called from a guarded command,
// it leaves out that command's own processes.
func List(project string) ([]Job, error) {
	var sinceBoot unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot); err != nil {
		return nil, fmt.Errorf("read the clock: %w", err)
	}
	boot, own := time.Now().Add(-time.Duration(sinceBoot.Nano())), MarkOf(os.Getpid())
	var list []Job
	for _, pid := range Pids(project) {
		// The mark is read again, since the pid may have passed to another process.
		job, running := describe(pid, boot)
		if mark := MarkOf(pid); running && mark.In(project) && mark != own {
			list = append(list, job)
		}
	}
	slices.SortFunc(list, func(a, b Job) int { return cmp.Or(a.Started.Compare(b.Started), a.Pid-b.Pid) })
	if len(list) == 0 {
		return nil, nil
	}
	listeners, err := Listeners(TCP)
	if err != nil {
		return nil, err
	}
	opened := LedgerOf(project).read()
	for i := range list {
		list[i].Ports = portsOf(list[i].Pid, listeners, opened)
	}
	return list, nil
}

func describe(pid int, boot time.Time) (job Job, running bool) {
	stat, found := process.ReadStat(pid)
	if !found || stat.Zombie {
		return job, false
	}
	job = Job{Pid: pid, Parent: stat.Parent, Started: boot.Add(stat.Started), Key: SessionOf(pid), SinceBoot: stat.Started}
	job.Args = strings.Split(strings.TrimRight(readProc(pid, "cmdline"), "\x00"), "\x00")
	return job, true
}

// portsOf goes by a process's descriptors. Landlock closes those to other
// commands, and then it goes by who opened each socket.
func portsOf(pid int, listeners []Socket, opened map[uint32]int) (ports []int) {
	dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
	entries, _ := os.ReadDir(dir)
	links := map[string]bool{}
	for _, entry := range entries {
		if link, err := os.Readlink(dir + entry.Name()); err == nil {
			links[link] = true
		}
	}
	for _, socket := range listeners {
		if links[fmt.Sprintf("socket:[%d]", socket.Inode)] || len(links) == 0 && opened[socket.Inode] == pid {
			ports = append(ports, int(socket.Local.Port()))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

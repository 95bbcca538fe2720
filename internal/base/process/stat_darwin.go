package process

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Stat is what guardrun uses of a process's entry in the kernel's table.
type Stat struct {
	Name    string
	Zombie  bool
	Parent  int
	Threads int           // always 1, as the table does not count them
	Started time.Duration // since 1970
}

// ReadStat returns the Stat of a process, unless that is gone.
func ReadStat(pid int) (_ Stat, found bool) {
	const zombie = 5
	entry, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Stat{}, false
	}
	return Stat{
		Name: unix.ByteSliceToString(entry.Proc.P_comm[:]), Zombie: entry.Proc.P_stat == zombie,
		Parent: int(entry.Eproc.Ppid), Threads: 1, Started: time.Duration(entry.Proc.P_starttime.Nano()),
	}, true
}

// Pids returns the ids of the user's processes.
func Pids() (list []int) {
	entries, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Geteuid())
	for i := range entries {
		list = append(list, int(entries[i].Proc.P_pid))
	}
	return list
}

// Signal sends a signal to the process that has this pid and start time.
func Signal(pid int, started time.Duration, s syscall.Signal) {
	if stat, found := ReadStat(pid); pid > 1 && found && stat.Started == started {
		_ = unix.Kill(pid, s)
	}
}

package runaway

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/process"
)

// A pool is memory or tasks that the command shares with others.
type pool struct {
	trend
	owner string // as in "the machine's"
	free  func() (amount int64, known bool)
}

func memoryPool(owner string, total int64, free func() (int64, bool)) *pool {
	return &pool{newTrend(total, 512<<20, 1<<20), owner, free}
}

func taskPool(owner string, total int64, free func() (int64, bool)) *pool {
	return &pool{newTrend(total, 1000, 4), owner, free}
}

func memoryPools() []*pool {
	const meminfo = "/proc/meminfo"
	total := read(meminfo).sum("MemTotal:") << 10
	pools := []*pool{memoryPool("the machine's", total, func() (int64, bool) {
		info := read(meminfo)
		return info.sum("MemAvailable:", "SwapFree:") << 10, info != ""
	})}
	for _, dir := range cgroups("memory") {
		// The kernel drops cached files and swaps before it kills, so both are room.
		swap := func() int64 { return read(meminfo).sum("SwapFree:") << 10 }
		if limit, set := read(dir + "/memory.max").number(); set && limit < total {
			pools = append(pools, memoryPool("its cgroup's", limit, func() (int64, bool) {
				free, known := left(dir+"/memory.max", dir+"/memory.current")
				swappable, _ := left(dir+"/memory.swap.max", dir+"/memory.swap.current")
				return free + read(dir+"/memory.stat").sum("active_file ", "inactive_file ", "slab_reclaimable ") + min(swap(), swappable), known
			}))
		} else if limit, set := read(dir + "/memory.limit_in_bytes").number(); set && limit < total {
			pools = append(pools, memoryPool("its cgroup's", limit, func() (int64, bool) {
				free, known := left(dir+"/memory.limit_in_bytes", dir+"/memory.usage_in_bytes")
				withSwap, _ := left(dir+"/memory.memsw.limit_in_bytes", dir+"/memory.memsw.usage_in_bytes")
				// Version 1 does not say how much of the kernel's part is cache.
				kernel, _ := read(dir + "/memory.kmem.usage_in_bytes").number()
				return min(free+swap(), withSwap) + kernel + read(dir+"/memory.stat").sum("total_active_file ", "total_inactive_file "), known
			}))
		}
	}
	return pools
}

// left returns the number in one file less that in another, or else a huge one.
func left(limitFile, usedFile string) (_ int64, known bool) {
	limit, limited := read(limitFile).number()
	used, counted := read(usedFile).number()
	if !limited || !counted {
		return math.MaxInt64 / 4, false
	}
	return limit - used, true
}

func taskPools() (pools []*pool) {
	threads, _ := read("/proc/sys/kernel/threads-max").number()
	pids, _ := read("/proc/sys/kernel/pid_max").number()
	total := min(threads, pids)
	pools = append(pools, taskPool("the machine's", total, func() (int64, bool) {
		used, known := allTasks()
		return total - used, known && total > 0 // /proc/sys may be masked
	}))
	for _, dir := range cgroups("pids") {
		if limit, set := read(dir + "/pids.max").number(); set {
			pools = append(pools, taskPool("its cgroup's", limit, func() (int64, bool) { return left(dir+"/pids.max", dir+"/pids.current") }))
		}
	}
	var user unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &user) == nil && user.Cur < uint64(total) && os.Getuid() != 0 {
		limit := int64(user.Cur)
		pools = append(pools, taskPool("the user's", limit, func() (int64, bool) {
			if used, known := allTasks(); known && used < limit/2 { // there is room, whoever has them
				return limit - used, true
			}
			return limit - userTasks(), true
		}))
	}
	return pools
}

// TaskLimit returns the lowest limit on tasks that a cgroup or ulimit sets for this process.
func TaskLimit() uint64 {
	limit := unix.Rlimit{Cur: math.MaxUint64}
	_ = unix.Getrlimit(unix.RLIMIT_NPROC, &limit)
	for _, dir := range cgroups("pids") {
		if most, set := read(dir + "/pids.max").number(); set {
			limit.Cur = min(limit.Cur, uint64(most))
		}
	}
	return limit.Cur
}

func allTasks() (int64, bool) {
	_, rest, _ := strings.Cut(string(read("/proc/loadavg")), "/")
	return report(rest).number()
}

func userTasks() (count int64) {
	uid := uint32(os.Getuid())
	for _, pid := range process.Pids() {
		var stat unix.Stat_t
		if unix.Stat(procPath(pid, "task"), &stat) == nil && stat.Uid == uid {
			count += int64(stat.Nlink) - 2 // a folder's links count its subfolders
		}
	}
	return count
}

// cgroups returns the folders of this process's cgroup and of its ancestors, in both versions.
// A container may have its own at the top, and then the deeper ones do not exist.
func cgroups(controller string) (dirs []string) {
	for line := range strings.Lines(string(read("/proc/self/cgroup"))) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && !slices.Contains(strings.Split(fields[1], ","), controller) {
			continue
		}
		for path := filepath.Join("/", fields[2]); ; path = filepath.Dir(path) {
			if dirs = append(dirs, filepath.Join("/sys/fs/cgroup", fields[1], path)); path == "/" {
				break
			}
		}
	}
	return dirs
}

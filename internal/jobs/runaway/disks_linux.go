package runaway

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/bytesize"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

const sector = 512

// A disk is a filesystem that the command can write.
type disk struct {
	trend
	path     string
	inMemory bool
	taken    int64 // by the files that were seen to grow
}

type inode struct{ device, number uint64 }

// disks follows what a command writes. The kernel counts a process's writes but not where
// they go, so the growth of its open files says which filesystem it fills.
type disks struct {
	byDevice map[uint64]*disk
	taken    int64           // on any filesystem
	sent     map[int]int64   // what each process has passed to write calls
	sizes    map[inode]int64 // of the files that are open for writing
}

func newDisks(places []string) disks {
	d := disks{byDevice: map[uint64]*disk{}, sizes: map[inode]int64{}}
	for _, path := range places {
		var stat unix.Stat_t
		var fs unix.Statfs_t
		if unix.Stat(path, &stat) != nil || d.byDevice[stat.Dev] != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR && stat.Mode&unix.S_IFMT != unix.S_IFREG {
			continue
		}
		if unix.Statfs(path, &fs) == nil && fs.Blocks > 0 {
			d.byDevice[stat.Dev] = &disk{trend: newTrend(int64(fs.Blocks)*fs.Frsize, 1<<30, 256<<10), path: path, inMemory: fs.Type == unix.TMPFS_MAGIC}
		}
	}
	return d
}

// A growth is what one open file has gained since the last look.
type growth struct {
	bytes int64
	pid   int
	link  string // in /proc
}

func (d *disks) check(f *finding, tree process.Table) {
	// A process's counters include the children that it has collected.
	var collected unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &collected)
	stored, sent := collected.Oublock*sector, map[int]int64{}
	fastest := map[uint64]growth{}
	allSent, busiest := sum(tree, func(pid int) int64 {
		io := readProc(pid, "io")
		stored += io.sum("write_bytes:") - io.sum("cancelled_write_bytes:")
		if sent[pid] = io.sum("wchar:"); sent[pid] > d.sent[pid] {
			d.measureFiles(pid, sent[pid]-d.sent[pid], fastest)
		}
		return sent[pid]
	})
	d.sent = sent
	for device, disk := range d.byDevice {
		var fs unix.Statfs_t
		if unix.Statfs(disk.path, &fs) != nil {
			continue
		}
		// Files that are open only briefly show in the counters alone.
		now := reading{free: int64(fs.Bavail) * fs.Frsize, taken: disk.taken, estimate: stored}
		if disk.inMemory {
			now.estimate = allSent
		}
		now.estimate -= d.taken - disk.taken
		room, grew, exhausts := disk.add(now)
		if grew {
			f.hurry(room, byteRate)
		}
		if !exhausts {
			continue
		}
		writer, what := busiest, "files"
		if file, err := os.Readlink(fastest[device].link); err == nil {
			writer, what = fastest[device].pid, file
		}
		f.cause = vocab.Blocked{
			Target: name(tree, writer), Hint: "delete what it wrote, and bound its output or make room before you run it again",
			Reason: fmt.Sprintf("the command was about to fill the disk of %s: it was writing %s, and %s was left", disk.path, what, bytesize.Format(now.free)),
		}
	}
}

// measureFiles charges a process with the growth of the files that it has open for writing,
// up to what it has written: another process may have the same log open.
func (d *disks) measureFiles(pid int, written int64, fastest map[uint64]growth) {
	const maxFiles = 1 << 14
	if len(d.sizes) > maxFiles {
		clear(d.sizes)
	}
	descriptors, _ := os.ReadDir(procPath(pid, "fd"))
	for _, descriptor := range descriptors {
		link := procPath(pid, "fd/"+descriptor.Name())
		var stat unix.Stat_t
		if unix.Lstat(link, &stat) != nil || stat.Mode&unix.S_IWUSR == 0 || unix.Stat(link, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
			continue
		}
		file, size := inode{stat.Dev, stat.Ino}, stat.Blocks*sector
		before, seen := d.sizes[file]
		if d.sizes[file] = size; !seen || size <= before {
			continue
		}
		gained := min(size-before, written)
		d.taken, written = d.taken+gained, written-gained
		if disk := d.byDevice[stat.Dev]; disk != nil {
			disk.taken += gained
		}
		if gained > fastest[stat.Dev].bytes {
			fastest[stat.Dev] = growth{gained, pid, link}
		}
	}
}

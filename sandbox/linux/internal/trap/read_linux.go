package trap

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// openToRead answers an open that changes nothing. It is trapped only if reads
// are watched.
func (c *call) openToRead(o origin, flags int) operation {
	f, err := c.file(o, flags&unix.O_NOFOLLOW == 0)
	if err != nil {
		return c.undecoded(err)
	}
	return c.reopen(f, flags)
}

// guardsReads reports whether a read that cannot be judged must fail. Otherwise Landlock
// alone keeps from the caller all that it must not read.
func (c *call) guardsReads() bool { return c.Lends || c.Files.GuardsReads() }

// judgeRead returns the reply to an open that would read a file, unless the call is
// to go its usual way.
//
// Outside the roots Landlock withholds what is hidden, whatever happens here, and the
// supervisor opens it for a holder. Inside them this checks and then passes.
func (c *call) judgeRead(f file, flags int) (r reply, settled bool) {
	if !c.WatchesReads || flags&unix.O_ACCMODE == unix.O_WRONLY || is(f.stat, unix.S_IFDIR) || is(f.stat, unix.S_IFLNK) {
		return reply{}, false
	}
	if c.outlivedExec() {
		return c.refuseOutlived(f), true
	}
	onlyReads := flags&(unix.O_ACCMODE|unix.O_TRUNC) == 0
	if c.Lends && c.Lender.Covers(f.path) && c.Lender.Reads(c.badge(), f.path, c.planted()) {
		if onlyReads && is(f.stat, unix.S_IFREG) {
			return c.handOver(f, flags), true
		}
		return reply{}, false
	}
	names := slices.Concat([]string{f.path}, c.links)
	if former, deleted := strings.CutSuffix(f.path, " (deleted)"); deleted {
		names = append(names, former) // a descriptor still leads to it
	}
	for _, name := range names {
		if refusal := c.Files.CheckRead(name); refusal != nil {
			if !c.Lends || !c.Lender.Covers(name) || !c.Tools.NeedsNoLoan(int(c.tid)) {
				c.Blocked(refusal)
			}
			return fail(unix.EACCES), true
		}
	}
	if c.readsPrivateCache(f) {
		return fail(unix.EACCES), true
	}
	if c.Lends && paths.Within(f.path, "/proc") && onlyReads {
		return c.readProc(f, flags), true
	}
	if onlyReads && is(f.stat, unix.S_IFREG) {
		return c.readHome(f, flags)
	}
	return reply{}, false
}

// readProc opens a file in /proc. Where files are lent, Landlock lets the command open
// none itself, so no race leads it to the memory of a holder.
func (c *call) readProc(f file, flags int) reply {
	if showsMemory(f.path) && c.entryMayHoldSecrets(f.path) {
		return fail(unix.EACCES)
	}
	return c.handOver(f, flags)
}

func (c *call) handOver(f file, flags int) reply {
	if !c.callerWaits() {
		return reply{verb: callerGone}
	}
	fd, err := unix.Open(f.pinnedPath(), flags&^(unix.O_CREAT|unix.O_EXCL|unix.O_NOFOLLOW)|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	if err != nil {
		return result(err)
	}
	return give(fd, flags&unix.O_CLOEXEC != 0)
}

// noteLink remembers a link that the call's path leads through. It refuses the one to
// a pipe of a process that may hold secrets, which Landlock would not.
func (c *call) noteLink(dir int, name, target string) error {
	if !c.WatchesReads {
		return nil
	}
	folder, err := c.nameOf(dir)
	if err != nil {
		return err
	}
	if paths.Within(folder, "/proc") && strings.HasSuffix(folder, "/fd") && !strings.HasPrefix(target, "/") &&
		(c.entryMayHoldSecrets(folder) || c.Lends && onlyPins(dir, name)) {
		return unix.EACCES
	}
	c.links = append(c.links, strings.TrimSuffix(folder, "/")+"/"+name)
	return nil
}

// onlyPins reports whether the descriptor behind a link in /proc was opened with O_PATH.
// That is not trapped, so its pipe may be anyone's.
func onlyPins(dir int, name string) bool {
	var link unix.Stat_t
	return unix.Fstatat(dir, name, &link, noFollow) != nil || link.Mode&(unix.S_IRUSR|unix.S_IWUSR) == 0
}

// ownEntry returns where /proc/self or /proc/thread-self leads for the caller. The
// thread's own folder has the same links, but other numbers in its files.
func (c *call) ownEntry(name string) string {
	thread := strconv.Itoa(int(c.tid))
	if !c.Lends {
		return thread
	}
	text, err := c.readStatus()
	switch {
	case err != nil:
		return thread
	case name == "self":
		return text.field("Tgid")
	}
	return text.field("Tgid") + "/task/" + thread
}

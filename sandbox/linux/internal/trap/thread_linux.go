package trap

import (
	"bytes"
	"errors"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// thread is what a worker keeps of its last caller: descriptors in /proc, which
// spare the next call most of its look-ups. They belong to that one thread and
// fail once it is gone, even if its id is used again.
type thread struct {
	of      uint32
	opened  [procFiles]int // by procFile; 0 if not open
	noPidFD bool
	assumed *identity
	status  [page]byte
}

type procFile int

const (
	procDir procFile = iota
	procFDs
	procStatus
	pidFD // no file in /proc, but kept alike
	procFiles
)

func (c *call) closeProcFiles() {
	for i, fd := range c.opened {
		if fd != 0 {
			_ = unix.Close(fd)
			c.opened[i] = 0
		}
	}
}

// inProc calls use with one of the caller's files in /proc. If that fails with
// a descriptor from an earlier call, it tries a fresh one.
func (c *call) inProc(which procFile, use func(fd int) error) error {
	if c.of != c.tid {
		c.closeProcFiles()
		c.of = c.tid
	}
	if who := c.assumed; who != nil {
		// A process that has changed its user is closed to that user.
		c.resume()
		defer c.become(who)
	}
	if fd := c.opened[which]; fd != 0 {
		if use(fd) == nil {
			return nil
		}
		c.closeProcFiles()
	}
	fd, err := c.openProc(which)
	if err != nil {
		return unreadable(err)
	}
	c.opened[which] = fd
	return use(fd)
}

// unreadable returns the error for a failed look at the caller, which is not to blame
// if this process has run out of descriptors.
func unreadable(err error) error {
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) {
		return err
	}
	return errUnreadable
}

func (c *call) openProc(which procFile) (int, error) {
	const thread = unix.O_EXCL // PIDFD_THREAD
	name := strconv.Itoa(int(c.tid))
	switch which {
	case procFDs:
		return unix.Openat(c.proc, name+"/fd", pinFlags, 0)
	case procStatus:
		return unix.Openat(c.proc, name+"/status", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	case pidFD:
		return unix.PidfdOpen(int(c.tid), thread)
	}
	return unix.Openat(c.proc, name, pinFlags, 0)
}

// descriptor pins what one of the caller's descriptors refers to.
func (c *call) descriptor(number int) (fd int, err error) {
	if number != cwd && !c.noPidFD {
		// This is the shorter way, from Linux 6.9 and outside default Docker.
		err = c.inProc(pidFD, func(pidfd int) (err error) {
			fd, err = c.track(unix.PidfdGetfd(pidfd, number, 0))
			return err
		})
		if err == nil || errors.Is(err, unix.EBADF) {
			return fd, err
		}
		c.noPidFD = true
	}
	which, name := procFDs, strconv.Itoa(number)
	if number == cwd {
		which, name = procDir, "cwd"
	}
	err = c.inProc(which, func(dir int) (err error) {
		fd, err = c.track(unix.Openat(dir, name, pinFlags, 0))
		return err
	})
	switch {
	case errors.Is(err, unix.ENOENT):
		return -1, unix.EBADF
	case err != nil:
		return -1, unreadable(err)
	}
	return fd, nil
}

// duplicate returns a copy of one of the caller's descriptors, which unlike a pin
// can be used on a socket.
func (c *call) duplicate(number int) (int, error) {
	text, err := c.readStatus()
	if err != nil {
		return -1, err
	}
	process, err := c.track(unix.PidfdOpen(int(text.number("Tgid", 10)), 0))
	if err != nil {
		return -1, unreadable(err)
	}
	fd, err := c.track(unix.PidfdGetfd(process, number, 0))
	if errors.Is(err, unix.EPERM) {
		err = errUnreadable
	}
	return fd, err
}

// procLink reads the caller's link of that name in /proc, or returns "".
func (c *call) procLink(name string) (target string) {
	_ = c.inProc(procDir, func(dir int) (err error) {
		target, err = c.readLink(dir, name)
		return err
	})
	return target
}

func (c *call) program() string {
	return c.procLink("exe")
}

// status is the text of /proc/TID/status.
type status []byte

func (c *call) readStatus() (text status, err error) {
	err = c.inProc(procStatus, func(fd int) error {
		// Only a long list of groups outgrows the first buffer.
		for text = c.status[:]; ; text = make([]byte, 4*len(text)) {
			n, err := unix.Pread(fd, text, 0)
			if err != nil {
				return errUnreadable
			}
			if n < len(text) {
				text = text[:n]
				return nil
			}
		}
	})
	return text, err
}

func (s status) field(name string) string {
	_, rest, _ := bytes.Cut(s, []byte("\n"+name+":\t"))
	value, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(value)
}

func (s status) number(name string, base int) uint64 {
	n, _ := strconv.ParseUint(s.field(name), base, 64)
	return n
}

func (s status) numbers(name string) (list []int) {
	for field := range strings.FieldsSeq(s.field(name)) {
		n, _ := strconv.Atoi(field)
		list = append(list, n)
	}
	return list
}

// isSignaled reports whether a signal handler is waiting for the call to end. A
// signal to the process goes to its first thread by preference.
func (c *call) isSignaled() bool {
	text, _ := c.readStatus()
	pending := text.number("SigPnd", 16)
	if text.field("Tgid") == text.field("Pid") {
		pending |= text.number("ShdPnd", 16)
	}
	return pending&^text.number("SigBlk", 16) != 0
}

type identity struct {
	uid, gid int
	groups   []int
}

// assume takes on the caller's user and groups until resume. Under
// no_new_privs, only root's commands can have changed theirs.
func (c *call) assume() error {
	if c.self.uid != 0 {
		return nil
	}
	var owner unix.Stat_t
	err := c.inProc(procDir, func(dir int) error { return unix.Fstatat(dir, "task", &owner, 0) })
	if err == nil && owner.Uid == 0 && int(owner.Gid) == c.self.gid {
		return nil
	}
	text, err := c.readStatus()
	uids, gids := text.numbers("Uid"), text.numbers("Gid")
	if err != nil || len(uids) < 4 || len(gids) < 4 {
		return unix.EACCES
	}
	c.become(&identity{uids[3], gids[3], text.numbers("Groups")})
	return nil
}

func (c *call) become(who *identity) {
	runtime.LockOSThread()
	c.assumed = who
	who.set()
}

func (c *call) resume() {
	if c.assumed != nil {
		c.self.set()
		c.assumed = nil
		runtime.UnlockOSThread()
	}
}

// set changes this thread alone. It cannot fail where the caller has managed
// the same change, for the supervisor has every capability that it has.
func (who identity) set() {
	_ = unix.Setgroups(who.groups)
	_ = unix.Setfsgid(who.gid)
	_ = unix.Setfsuid(who.uid)
}

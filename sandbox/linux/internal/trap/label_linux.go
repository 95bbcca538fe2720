package trap

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

// A label is what the supervisor has noted on a process. It lies in the soft
// limit on resident memory, which Linux does not enforce, every child inherits,
// and the Lends filter lets no command change. So the supervisor need not track
// parents, and a reused pid inherits nothing.
//
// A label is put on as execve begins. That call may fail, and until it ends the
// process has the memory of the program before. former tells these states apart.
type label struct {
	badge  vocab.Badge
	former uint32 // the inode of the program that last had another badge
	// pending is set if the badge counts only once the process runs another program.
	pending bool
}

const (
	labelled   = 1 << 62
	pendingBit = 1 << (32 + vocab.BadgeBits)
)

// CanLabel reports whether the limit leaves room for labels, as it does unless
// someone has set it.
func CanLabel() bool {
	var limit unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_RSS, &limit) == nil && limit.Max == unix.RLIM_INFINITY
}

func (l label) put(pid int) error {
	value := labelled | uint64(l.badge)<<32 | uint64(l.former)
	if l.pending {
		value |= pendingBit
	}
	return unix.Prlimit(pid, unix.RLIMIT_RSS, &unix.Rlimit{Cur: value, Max: unix.RLIM_INFINITY}, nil)
}

// labelOf returns the label of a process or thread, if it has one.
func labelOf(pid int) (l label, found bool) {
	var limit unix.Rlimit
	// Only root's commands can change their user, and then only /proc tells.
	if errors.Is(unix.Prlimit(pid, unix.RLIMIT_RSS, nil, &limit), unix.EPERM) && os.Geteuid() == 0 {
		text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/limits")
		_, line, _ := strings.Cut(string(text), "\nMax resident set")
		_, _ = fmt.Sscan(line, &limit.Cur)
	}
	if limit.Cur/labelled != 1 {
		return label{}, false
	}
	return label{vocab.Badge(limit.Cur >> 32 % (1 << vocab.BadgeBits)), uint32(limit.Cur), limit.Cur&pendingBit != 0}, true
}

// A processLabel is a label, and the inode of the program that its process runs.
type processLabel struct {
	label
	program uint32
}

func (s *Server) labelledProcess(pid int) (_ processLabel, found bool) {
	l, found := labelOf(pid)
	var program unix.Stat_t
	if !found || unix.Fstatat(s.proc, strconv.Itoa(pid)+"/exe", &program, 0) != nil {
		return processLabel{}, false
	}
	return processLabel{l, uint32(program.Ino)}, true
}

// effectiveBadge returns the badge, or 0 while it is pending.
func (s processLabel) effectiveBadge() vocab.Badge {
	if s.pending && s.program == s.former {
		return 0
	}
	return s.badge
}

// badge returns what the caller holds.
func (c *call) badge() vocab.Badge {
	if c.Lender == nil {
		return 0
	}
	caller, _ := c.labelledProcess(int(c.tid))
	return caller.effectiveBadge()
}

func (c *call) hasCredential() bool { return c.Lender != nil && c.Lender.HasCredential(c.badge()) }

// HasCredential reports whether a process has a loan.
func (s *Server) HasCredential(pid int) bool {
	l, _ := labelOf(pid)
	return s.Lender != nil && s.Lender.HasCredential(l.badge)
}

package jobs

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/process"
)

// A Mark says where a process comes from. The project is the hard limit, and the
// command the soft one, which is always the smaller: its session's key, then random bits.
type Mark struct{ project, command uint64 }

const (
	projectBit  = 1 << 62
	commandBits = 62 - sessionBits
)

func projectKey(project string) uint64 {
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(project))
	return projectBit | sum.Sum64()%projectBit
}

// NewMark returns the mark for a command that starts now.
func NewMark(project, session string) Mark {
	return Mark{projectKey(project), uint64(KeyOf(session))<<commandBits | rand.Uint64N(1<<commandBits)}
}

// Put marks a process, or with 0 the current one.
func (m Mark) Put(pid int) error {
	return unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: m.command, Max: m.project}, nil)
}

// CanMark reports whether the limit leaves room for a mark, as it does unless an
// administrator has set it.
func CanMark() bool {
	var limit unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_LOCKS, &limit) == nil && limit.Max == unix.RLIM_INFINITY
}

// MarkOf returns the mark of a process or thread, which is zero if it has none or
// is gone.
func MarkOf(pid int) Mark {
	var limit unix.Rlimit
	// Only root's commands can change their user, and then only /proc tells.
	if errors.Is(unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit), unix.EPERM) && os.Geteuid() == 0 {
		_, line, _ := strings.Cut(readProc(pid, "limits"), "\nMax file locks")
		_, _ = fmt.Sscan(line, &limit.Cur, &limit.Max)
	}
	if limit.Max/projectBit != 1 {
		return Mark{}
	}
	return Mark{limit.Max, limit.Cur}
}

// In reports whether the mark is that of a command in the project.
func (m Mark) In(project string) bool { return m.project == projectKey(project) }

// SessionOf returns the session of the command that started a process, or 0 if none did.
func SessionOf(pid int) SessionKey { return SessionKey(MarkOf(pid).command >> commandBits) }

// Has reports whether a guarded command of the project started a process.
func Has(project string, pid int) bool { return pid > 0 && MarkOf(pid).In(project) }

// Pids returns the processes that guarded commands of the project started.
func Pids(project string) []int {
	return slices.DeleteFunc(process.Pids(), func(pid int) bool { return !Has(project, pid) })
}

// readProc returns a file of a process, or "" if that is gone.
func readProc(pid int, name string) string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return string(text)
}

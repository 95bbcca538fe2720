// Package trap answers the system calls that the supervised filter traps.
//
// The command has no right of its own to change a supervised root. A call that
// would goes one route: it is decoded into an operation on pinned files, the
// operation is judged, what it destroys is kept, and the server commits it. Every
// other call on files passes on to the kernel, where Landlock decides; a program
// that swaps the path meanwhile gains nothing. Landlock does not cover metadata,
// so those calls never pass.
package trap

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// Config is what a Server enforces, and whom it tells.
type Config struct {
	Files   *filepolicy.Policy
	Direct  []string // the roots in which the command has rights of its own
	Network vocab.Network
	// BindsSockets is set if Landlock lets the command bind no TCP socket.
	BindsSockets bool
	Held         Held
	Tools        Tools
	// Exec judges a program that is about to start in dir. It returns nil if that
	// may run.
	Exec func(dir string, argv []string) *vocab.Blocked
	// Blocked hears of each refusal. One that is not about a file has no Cause.
	Blocked func(*filepolicy.Refusal)
	// WatchesReads is set if the filter traps opens that only read, and Lends if files or
	// variables are lent, which needs that.
	WatchesReads, Lends bool
	// Lender is nil only where processes cannot be labelled. FirstBadge is that of the command itself.
	Lender     Lender
	FirstBadge vocab.Badge
	// Variables are those that are lent.
	Variables []vocab.Variable
	// Withheld are those and the secrets of start-up files. A program starts only with the ones that it may keep.
	Withheld []vocab.Variable
	// Journal keeps what the calls destroy. It may be nil.
	Journal *record.Recorder
	// Interruptible is set if a signal can end a call that a worker has received.
	Interruptible bool
	// Session goes into the command's mark.
	Session string
	// Workers is how many calls may be served at once.
	Workers int
	// SpareFiles is how many descriptors may stay open only to save time.
	SpareFiles int
}

// Server serves one listener.
type Server struct {
	Config
	forked func()

	listener     int
	proc, ownFDs int // /proc and /proc/self/fd
	ownLinks     ownLinks
	self         identity
	workers      *pool
	poolCheck    *time.Timer
	started      atomic.Bool
	appends      appends
	postponed    postponed
	restarts     restarts
	umasks       umasks
	vforks       vforks
	firstUmask   uint32
	servers      jobs.Servers
	names        hostNames

	// treeLock is taken for reading by each call on files, and for writing by one
	// that must run with no other beside it.
	treeLock sync.RWMutex
	umask    uint32 // the process's; guarded by treeLock
}

// A call is the trapped system call that a worker is serving.
type call struct {
	*Server
	notification
	thread
	exclusive bool     // treeLock is held for writing
	pinned    []int    // descriptors to close afterwards
	links     []string // those that its paths led through, if reads are watched
	turn      turn
	scratch   [unix.PathMax]byte
}

// New returns a server.
func New(config Config) (s *Server, err error) {
	s = &Server{Config: config, self: identity{uid: os.Geteuid(), gid: os.Getegid()}}
	s.ownLinks.room.Store(int32(config.SpareFiles))
	s.self.groups, _ = os.Getgroups()
	if s.proc, err = unix.Open("/proc", pinFlags, 0); err == nil {
		s.ownFDs, err = unix.Openat(s.proc, "self/fd", pinFlags, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("open /proc: %w", err)
	}
	mask := unix.Umask(0)
	unix.Umask(mask)
	s.umask, s.firstUmask = uint32(mask), uint32(mask)
	return s, nil
}

// Serve answers the listener's calls in the background for as long as any
// process has the filter. It calls forked when the command's process exists and
// is about to run its program.
func (s *Server) Serve(listener int, forked func()) {
	s.listener, s.forked = listener, forked
	s.workers = newPool(s.Workers, s.wakeOnOwnProcessor)
	s.poolCheck = time.AfterFunc(time.Hour, func() { s.adjustPool(s.workers.check(), false) })
	go s.work()
}

// Flush completes what the server does in the background.
func (s *Server) Flush() {
	s.appends.flush()
}

// yieldAfter is how long a worker runs before it yields. After 10 ms the Go runtime
// would preempt it, and its monitor thread would then wake sixty times in a row.
const yieldAfter = 8 * time.Millisecond

func (s *Server) work() {
	c := &call{Server: s}
	defer c.closeProcFiles()
	yielded := time.Now()
	for stay := true; stay && c.receive(); {
		s.adjustPool(s.workers.take(c.tid))
		r := c.serveOnce()
		stay = s.workers.finish(r.onlyLooked())
		if r.verb == retryLater {
			s.postpone(c.notification)
		} else {
			c.answer(r)
		}
		c.endTurn()
		c.release()
		if now := time.Now(); now.Sub(yielded) > yieldAfter {
			yielded = now
			runtime.Gosched()
		}
	}
}

// adjustPool starts a worker, or puts off the check, as the pool has asked. So the
// timer does not fire while calls keep coming, which would wake a thread each time.
func (s *Server) adjustPool(grow, watch bool) {
	if grow {
		go s.work()
	}
	if watch {
		s.poolCheck.Reset(growDelay)
	}
}

// report tells of refusals that are not the file policy's.
func (s *Server) report(blocked ...vocab.Blocked) {
	for _, b := range blocked {
		s.Blocked(&filepolicy.Refusal{Blocked: b})
	}
}

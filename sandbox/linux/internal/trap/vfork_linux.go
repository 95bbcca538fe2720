package trap

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// After vfork or posix_spawn a child has its parent's memory until its execve ends. A variable
// that is taken from the child's list is then gone for the parent too. So the supervisor stops
// the parent as it returns from vfork, and puts the list back.

// vforks lets one such child go at a time. Another might pass on a list that is shortened when
// the supervisor reads it, and whole again when the kernel does.
type vforks struct {
	mu    sync.Mutex    // held while an execve's variables are judged
	child atomic.Uint32 // the one whose parent has not got its list back, or 0
}

func (v *vforks) mustWait(tid uint32) bool {
	child := v.child.Load()
	return child != 0 && child != tid
}

// An envList is an array of pointers to variables, before and after it was rewritten.
type envList struct {
	address       uint64
	before, after []uint64
}

// isRewrittenIn reports whether a thread's memory has the rewritten list.
func (l envList) isRewrittenIn(tid int) (bool, error) {
	found := make([]uint64, len(l.after))
	err := transferWords(unix.ProcessVMReadv, tid, l.address, found)
	return err == nil && slices.Equal(found, l.after), err
}

// restoreForParent arranges for the list to be put back, if the caller shares it with its
// parent. Where the parent cannot be traced, it loses the variable.
func (c *call) restoreForParent(list envList) {
	text, err := c.readStatus()
	if err != nil || c.vforks.child.Load() != 0 {
		return
	}
	process, child := int(text.number("PPid", 10)), c.tid
	if isShared, _ := list.isRewrittenIn(process); !isShared {
		return
	}
	parent, seized, state := threadWithChild(process, child), make(chan struct{}), &c.vforks
	go func() {
		runtime.LockOSThread() // a tracer is a thread
		defer runtime.UnlockOSThread()
		if parent == 0 || unix.PtraceSeize(parent) != nil {
			close(seized)
			return
		}
		_ = unix.PtraceInterrupt(parent) // it fails only if the parent has died
		state.child.Store(child)
		close(seized)
		if awaitStop(parent, list) && awaitOwnMemory(int(child), list) {
			_ = transferWords(unix.ProcessVMWritev, parent, list.address, list.before)
		}
		state.child.Store(0)
		_ = unix.PtraceDetach(parent)
	}()
	<-seized
}

// awaitStop reports whether a traced thread has stopped with the list still rewritten. It polls,
// because the wait for the supervisor's children may take the notice of the stop.
func awaitStop(tid int, list envList) bool {
	const shortest, longest = 50 * time.Microsecond, 10 * time.Millisecond
	for pause := shortest; ; pause = min(pause+pause/4, longest) {
		_, running := unix.PtraceGetEventMsg(tid)
		if isRewritten, gone := list.isRewrittenIn(tid); running == nil || errors.Is(gone, unix.ESRCH) {
			return isRewritten
		}
		// Another thread's execve ends this one, and may take over its id untraced.
		if unix.PtraceInterrupt(tid) != nil {
			return false
		}
		interval := unix.NsecToTimespec(pause.Nanoseconds())
		_ = unix.Nanosleep(&interval, nil) // the runtime's timers would take a millisecond
	}
}

// awaitOwnMemory reports whether a child has left its parent's memory, so that it cannot get the
// list back too. The kernel wakes the parent a moment before that. Without CLONE_VFORK the parent
// stops at once, and the child may never leave.
func awaitOwnMemory(child int, list envList) bool {
	const longest = time.Second / 2
	for pause := 50 * time.Microsecond; ; pause *= 2 {
		if isShared, _ := list.isRewrittenIn(child); !isShared || pause > longest {
			return !isShared
		}
		time.Sleep(pause)
	}
}

// threadWithChild returns the thread of a process that made a child, or 0.
func threadWithChild(process int, child uint32) int {
	const tries = 4 // /proc can skip a thread, or a child, while another ends
	dir := "/proc/" + strconv.Itoa(process) + "/task/"
	for try := 1; try <= tries; try++ {
		threads, _ := os.ReadDir(dir)
		for _, thread := range threads {
			children, _ := os.ReadFile(dir + thread.Name() + "/children")
			// Some kernels list no children.
			if slices.Contains(strings.Fields(string(children)), strconv.Itoa(int(child))) || try == tries && len(threads) == 1 {
				tid, _ := strconv.Atoi(thread.Name())
				return tid
			}
		}
	}
	return 0
}

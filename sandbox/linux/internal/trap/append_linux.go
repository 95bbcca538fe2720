package trap

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// appends serves the files that may only grow, such as git's reflogs. With a
// descriptor of one, a program could also truncate it or take O_APPEND off. So it
// gets a pipe, whose content is appended here: soon, and at the latest before the
// next trapped call.
type appends struct {
	count atomic.Int32
	mu    sync.Mutex
	open  []appendPipe
}

type appendPipe struct {
	pipe, file int
	// whole, if set, gets all the text once the pipe is closed, in place of the file.
	whole func(file int, text []byte)
	text  *[]byte
}

// maxAppendPipes bounds the descriptors that appends hold.
const maxAppendPipes = 8

// add takes over an open file, and returns the end of a pipe that leads to it.
func (a *appends) add(file int) (int, error) { return a.addWhole(file, nil) }

// addWhole is add for a short text that whole is to judge and write.
func (a *appends) addWhole(file int, whole func(file int, text []byte)) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var ends [2]int
	err := error(unix.EMFILE)
	if len(a.open) < maxAppendPipes {
		err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	}
	if err != nil {
		_ = unix.Close(file)
		return -1, err
	}
	_ = unix.SetNonblock(ends[0], true)
	a.open = append(a.open, appendPipe{ends[0], file, whole, new([]byte)})
	if a.count.Add(1) == 1 {
		go a.watch()
	}
	return ends[1], nil
}

func (a *appends) watch() {
	const milliseconds = 10 // until a pipe that is added meanwhile is watched too
	for a.count.Load() > 0 {
		a.mu.Lock()
		var pipes []unix.PollFd
		for _, c := range a.open {
			pipes = append(pipes, unix.PollFd{Fd: int32(c.pipe), Events: unix.POLLIN})
		}
		a.mu.Unlock()
		_, _ = unix.Poll(pipes, milliseconds)
		a.flush()
	}
}

func (a *appends) flush() {
	if a.count.Load() == 0 {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = slices.DeleteFunc(a.open, appendPipe.drain)
	a.count.Store(int32(len(a.open)))
}

// drain appends what a pipe holds, and reports whether it has closed the pipe.
// If the file takes no more, the writer learns that from a broken pipe.
func (c appendPipe) drain() (closed bool) {
	buffer := make([]byte, 64<<10)
	for range 16 { // a pipe holds at most 1 MiB, and its writer may go on for ever
		n, err := unix.Read(c.pipe, buffer)
		if errors.Is(err, unix.EAGAIN) {
			return false
		}
		if !c.take(buffer[:max(n, 0)]) {
			_, _ = unix.Close(c.pipe), unix.Close(c.file)
			return true
		}
	}
	return false
}

// take passes on what was read from the pipe, and reports whether more may follow.
func (c appendPipe) take(piece []byte) bool {
	if c.whole == nil {
		written, _ := unix.Write(c.file, piece)
		return len(piece) > 0 && written == len(piece)
	}
	if *c.text = append(*c.text, piece...); len(piece) > 0 && len(*c.text) <= maxText {
		return true
	}
	c.whole(c.file, *c.text)
	return false
}

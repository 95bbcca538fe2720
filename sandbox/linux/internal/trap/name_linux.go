package trap

import (
	"errors"
	"strconv"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// nameOf returns where a pinned file is now. A folder deeper than PATH_MAX is
// named after the nearest one above it that has a name.
func (c *call) nameOf(fd int) (string, error) {
	name, err := c.readOwnLink(fd)
	if !errors.Is(err, unix.ENAMETOOLONG) {
		return name, err
	}
	for up := fd; errors.Is(err, unix.ENAMETOOLONG); {
		parent, failed := unix.Openat(up, "..", pinFlags, 0)
		if up != fd {
			_ = unix.Close(up)
		}
		if failed != nil {
			return "", err
		}
		up = parent
		if name, err = c.readOwnLink(up); !errors.Is(err, unix.ENAMETOOLONG) {
			_ = unix.Close(up)
		}
	}
	return name + "/...", err
}

// ownLinks keeps links of /proc/self/fd open, since finding one costs as much as
// reading it. Each names whichever file has its number at the time.
type ownLinks struct {
	byNumber [128]atomic.Int32 // 0 if not open
	room     atomic.Int32
}

func (c *call) readOwnLink(fd int) (string, error) {
	if link := c.ownLink(fd); link != 0 {
		return c.readLink(link, "")
	}
	return c.readLink(c.ownFDs, strconv.Itoa(fd))
}

// ownLink returns the open link of a descriptor, or 0.
func (s *Server) ownLink(fd int) int {
	l := &s.ownLinks
	if fd < 0 || fd >= len(l.byNumber) {
		return 0
	}
	slot := &l.byNumber[fd]
	if slot.Load() == 0 && l.room.Load() > 0 && l.room.Add(-1) >= 0 {
		link, err := unix.Openat(s.ownFDs, strconv.Itoa(fd), pinFlags|unix.O_NOFOLLOW, 0)
		if err == nil && !slot.CompareAndSwap(0, int32(link)) {
			_ = unix.Close(link)
		}
	}
	return int(slot.Load())
}

func (c *call) readLink(dir int, name string) (string, error) {
	n, err := unix.Readlinkat(dir, name, c.scratch[:])
	return string(c.scratch[:max(n, 0)]), err
}

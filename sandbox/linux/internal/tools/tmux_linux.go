package tools

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
)

// reachesUnconfinedTmux reports whether the caller is a tmux client and the socket
// belongs to a server outside any sandbox. No list can name those, since tmux
// -S takes any path.
func reachesUnconfinedTmux(c trap.Connection) bool {
	if !strings.HasSuffix(c.Program(), "/tmux") {
		return false
	}
	probe, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer unix.Close(probe)
	if unix.Connect(probe, &unix.SockaddrUnix{Name: c.Pinned}) != nil {
		return false
	}
	peer, err := unix.GetsockoptUcred(probe, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return true
	}
	server, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", peer.Pid))
	self, _ := os.ReadFile("/proc/thread-self/status")
	return strings.HasPrefix(string(server), "Name:\ttmux") && filterCount(server) <= filterCount(self)
}

func filterCount(status []byte) (count int) {
	_, rest, _ := strings.Cut(string(status), "\nSeccomp_filters:")
	_, _ = fmt.Sscan(rest, &count)
	return count
}

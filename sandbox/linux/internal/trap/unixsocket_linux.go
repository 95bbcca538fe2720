package trap

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

// reachUnix checks and then passes. Were the supervisor to connect, the server
// would take it for the client. For a closed socket Landlock has the last word.
func (c *call) reachUnix(name string) reply {
	if name == "" {
		return pass()
	}
	if name[0] == 0 {
		return c.holdAbstract(name)
	}
	base, err := c.descriptor(cwd)
	if err != nil {
		return c.unjudged("connect to", err)
	}
	f, err := c.file(origin{base, name}, true)
	if err != nil {
		return c.unjudged("connect to", err)
	}
	if !is(f.stat, unix.S_IFSOCK) {
		return pass()
	}
	within := func(list []string) bool {
		return slices.ContainsFunc(list, func(socket string) bool { return paths.Within(f.path, socket) })
	}
	if !within(c.Files.Protected.Opened) && c.closesAgent(f.path) {
		return fail(unix.EACCES)
	}
	if !within(c.Files.Protected.Opened) && c.Foreign(f.path) {
		c.report(vocab.Blocked{
			Act: "connect to", Target: f.path, Reason: "the daemon behind it belongs to another sandbox, which may allow more",
			Hint: "leave out the socket's path, and the tool starts one for this sandbox",
		})
		return fail(unix.EACCES)
	}
	if within(c.Files.Protected.Opened) || !within(c.Files.Protected.Sockets) && !c.reachesFreeTmux(f) {
		return c.holdUnix(f)
	}
	c.report(vocab.Blocked{
		Act: "connect to", Target: f.path, Reason: "the daemon behind it would run things outside the sandbox",
		Hint: fmt.Sprintf("the user can open it to one tool: a [[grant]] with match and sockets = [%q]", f.path),
	})
	return fail(unix.EACCES)
}

// reachesFreeTmux reports whether the caller is a tmux client and the socket
// belongs to a server outside any sandbox. No list can name those, since tmux
// -S takes any path.
func (c *call) reachesFreeTmux(socket file) bool {
	if !strings.HasSuffix(c.program(), "/tmux") {
		return false
	}
	probe, err := c.hold(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0))
	if err != nil || unix.Connect(probe, &unix.SockaddrUnix{Name: socket.magic()}) != nil {
		return false
	}
	peer, err := unix.GetsockoptUcred(probe, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return true
	}
	server, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", peer.Pid))
	self, _ := os.ReadFile("/proc/thread-self/status")
	return strings.HasPrefix(string(server), "Name:\ttmux") && status(server).number("Seccomp_filters", 10) <= status(self).number("Seccomp_filters", 10)
}

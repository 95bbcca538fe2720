package trap

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// reachUnix checks and then passes. Were the supervisor to connect, the server
// would take it for the client. For a closed socket Landlock has the last word.
func (c *call) reachUnix(name string) reply {
	if name == "" {
		return pass()
	}
	if name[0] == 0 {
		return c.checkHeldAbstract(name)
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
	if within(c.Files.Protected.Opened) {
		return c.checkHeldUnix(f)
	}
	closed := within(c.Files.Protected.Sockets)
	blocked := c.Tools.CheckConnect(Connection{Path: f.path, Pinned: f.pinnedPath(), Closed: closed, Program: c.program, HasCredential: c.hasCredential})
	if blocked == nil && closed {
		blocked = ClosedSocket(f.path)
	}
	if blocked == nil {
		return c.checkHeldUnix(f)
	}
	c.report(*blocked)
	return fail(unix.EACCES)
}

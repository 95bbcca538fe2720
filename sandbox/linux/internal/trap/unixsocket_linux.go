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
	if name[0] == 0 && c.borrows("@"+name[1:]) {
		return c.connectLent("@" + name[1:])
	} else if name[0] == 0 {
		return c.judgeAbstract(name)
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
	if c.borrows(f.path) {
		return c.connectLent(f.pinnedPath())
	}
	within := func(list []string) bool {
		return slices.ContainsFunc(list, func(socket string) bool { return paths.Within(f.path, socket) })
	}
	if within(c.Files.Protected.Opened) {
		return c.judgeUnix(f)
	}
	closed := within(c.Files.Protected.Sockets)
	blocked := c.Tools.CheckConnect(Connection{Path: f.path, Pinned: f.pinnedPath(), Closed: closed, Program: c.program, HasCredential: c.hasCredential})
	if blocked == nil && closed {
		blocked = ClosedSocket(f.path)
	}
	if blocked == nil {
		return c.judgeUnix(f)
	}
	c.report(*blocked)
	return fail(unix.EACCES)
}

func (c *call) borrows(socket string) bool {
	return c.Lends && c.nr == unix.SYS_CONNECT && c.Lender.Connects(c.badge(), socket, c.program)
}

// connectLent connects the caller to a socket that Landlock closes to the command. The
// server takes the supervisor for the client, which is a process of the same user.
func (c *call) connectLent(name string) reply {
	fd, err := c.duplicate(c.int(0))
	switch {
	case err != nil || !c.isOwnUser():
		return pass()
	case !c.callerWaits():
		return reply{verb: callerGone}
	}
	return result(unix.Connect(fd, &unix.SockaddrUnix{Name: name}))
}

// isOwnUser reports whether the caller still has the supervisor's user.
func (c *call) isOwnUser() bool {
	text, err := c.readStatus()
	return err == nil && !slices.ContainsFunc(text.numbers("Uid"), func(uid int) bool { return uid != c.self.uid })
}

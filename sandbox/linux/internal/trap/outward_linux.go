package trap

import "golang.org/x/sys/unix"

// serveOutward serves the calls that reach for other processes, and reports
// whether this is one.
func (c *call) serveOutward() (r reply, served bool) {
	signal := func(i int) unix.Signal { return unix.Signal(c.int(i)) }
	c.watchJobsIf(c.contactsProcess)
	switch c.nr {
	case unix.SYS_SOCKET:
		r = c.socket(c.int(0), c.int(1), c.int(2))
	case unix.SYS_CONNECT:
		r = c.connect(c.int(0), c.args[1], c.int(2))
	case unix.SYS_BIND:
		r = c.bind(c.int(0), c.args[1], c.int(2))
	case unix.SYS_LISTEN:
		r = c.listen(c.int(0))
	case unix.SYS_SENDTO:
		r = c.sendTo()
	case unix.SYS_SENDMSG:
		r = c.sendMessage()
	case unix.SYS_SENDMMSG:
		r = c.sendMessages()
	case unix.SYS_KILL:
		r = c.kill(c.int(0), signal(1))
	case unix.SYS_TKILL:
		r = c.killThread(c.int(0), signal(1))
	case unix.SYS_TGKILL, unix.SYS_RT_TGSIGQUEUEINFO:
		r = c.killThread(c.int(1), signal(2))
	case unix.SYS_RT_SIGQUEUEINFO:
		r = c.queue(c.int(0), signal(1), c.args[2])
	case unix.SYS_PIDFD_SEND_SIGNAL:
		r = c.killByDescriptor(c.int(0), signal(1))
	default:
		return r, false
	}
	// A copy of a socket that outlasted the reply would keep its port after the caller's close.
	c.release()
	return r, true
}

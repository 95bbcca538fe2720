package trap

import "golang.org/x/sys/unix"

// What a background job writes while a command runs is that command's work only if
// the command has made contact with it: by a connection, a signal or a FIFO.

// watchJobsIf has the journal copy the jobs' files if the call makes contact. A call
// that is served as another user cannot write to the store.
func (c *call) watchJobsIf(makesContact func() bool) {
	if c.Journal != nil && c.assumed == nil && c.Journal.HasUnwatchedJobs() && makesContact() {
		c.Journal.WatchJobs()
	}
}

// contactsProcess reports whether an outward call may reach a job.
func (c *call) contactsProcess() bool {
	switch c.nr {
	case unix.SYS_KILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_PIDFD_SEND_SIGNAL:
		return c.int(1) != 0
	case unix.SYS_CONNECT:
		to, err := c.address(c.args[1], c.int(2))
		return err != nil || c.mayBeJob(&to)
	}
	return false
}

// mayBeJob leaves out other hosts, and the system's services that any program asks
// for the names of users and hosts.
func (c *call) mayBeJob(to *address) bool {
	if to.isIP() {
		host := to.ip().Addr().Unmap()
		return to.ip().Port() != namePort && (!host.IsGlobalUnicast() || host.IsPrivate())
	}
	if to.family() != unix.AF_UNIX || to.name() == "" {
		return false
	} else if to.name()[0] == 0 {
		return true
	}
	base, err := c.descriptor(cwd)
	if err != nil {
		return true
	}
	socket, err := c.file(origin{base, to.name()}, true)
	return err == nil && int(socket.stat.Uid) == c.self.uid
}

func (op *operation) opensPipe() bool { return op.kind == writes && is(op.file.stat, unix.S_IFIFO) }

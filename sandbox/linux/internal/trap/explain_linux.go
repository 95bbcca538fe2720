package trap

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

// refuseForeignArch answers a call in another architecture's convention, whose numbers the
// filter does not know.
func (c *call) refuseForeignArch() reply {
	c.report(vocab.Blocked{
		Act: "serve", Target: c.program(),
		Reason: "it makes 32-bit system calls, which the sandbox does not support", Hint: "use a 64-bit build of it",
	})
	return fail(unix.ENOSYS)
}

// filesystemControl answers an ioctl of a filesystem that is not known to be
// harmless. Such requests make and delete files, and Landlock sees none of them.
func (c *call) filesystemControl() reply {
	target := "a file"
	if f, err := c.fileAt(at{dir: c.int(0)}, unix.AT_EMPTY_PATH); err == nil {
		target = f.path
	}
	c.report(vocab.Blocked{
		Act: fmt.Sprintf("send the request %#x to", uint32(c.args[1])), Target: target,
		Reason: "a filesystem's own requests, as for subvolumes and snapshots, can change files anywhere", Hint: "ask the user to do it",
	})
	return fail(unix.EOPNOTSUPP)
}

// explainUnreadable reports a caller that has closed itself to inspection.
func (c *call) explainUnreadable() {
	text, err := c.readStatus()
	name, _, _ := strings.Cut(strings.TrimPrefix(string(text), "Name:\t"), "\n")
	if err == nil && c.callerWaits() {
		c.report(vocab.Blocked{
			Act: "inspect", Target: name,
			Reason: "it is not dumpable, so its calls cannot be judged: it can write only in temporary folders and caches",
			Hint:   "let it write to a temporary folder or to its standard output; a program file needs the read permission",
		})
	}
}

package trap

import (
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/readable"
)

// readHome returns the reply to an open that only reads a regular file which is not
// hidden, unless the caller's own rights will do. Landlock keeps the rest of a private
// home from every process, so no race gains anything.
func (c *call) readHome(f file, flags int) (r reply, settled bool) {
	switch access := c.Files.Home.Access(f.path); {
	case access == readable.Direct:
		return reply{}, false
	case access == readable.Served,
		c.callerKind() == vocab.KindTool && (access != readable.Redacted || !c.planted() && !c.Lender.IsRedirected(c.badge())),
		access == readable.ForShell && c.Lender != nil && c.Lender.Trusts(c.badge()):
		return c.handOver(f, flags), true
	case access == readable.Redacted:
		return handOverCopy(f, flags), true
	case slices.ContainsFunc(c.links, func(link string) bool { return paths.Within(link, "/proc") && strings.Contains(link, "/fd/") }):
		return reply{}, false // Landlock knows the files that the command has inherited
	}
	c.Blocked(c.Files.RefusePrivate("read", f.path))
	return fail(unix.EACCES), true
}

// handOverCopy gives the caller a file of settings without the secrets in it.
func handOverCopy(f file, flags int) reply {
	text, err := readable.Copy(f.pinnedPath())
	if err != nil {
		return fail(unix.EACCES)
	}
	fd, err := unix.MemfdCreate("settings", unix.MFD_CLOEXEC)
	if err != nil {
		return result(err)
	}
	draft := os.NewFile(uintptr(fd), "settings")
	_, err = draft.WriteString(text)
	copied := -1
	if err == nil {
		copied, err = unix.Open(file{fd: fd}.pinnedPath(), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	if err = errors.Join(err, draft.Close()); err != nil {
		return result(err)
	}
	return give(copied, flags&unix.O_CLOEXEC != 0)
}

// explainPrivateProgram reports a program that Landlock will not let start, because it
// lies in a private home. Nobody can open it for the kernel.
func (c *call) explainPrivateProgram(program at) {
	if len(c.Files.Home.Private) == 0 {
		return
	}
	f, err := c.fileAt(program, unix.AT_EMPTY_PATH)
	if err == nil && is(f.stat, unix.S_IFREG) && f.stat.Mode&0o111 != 0 && c.Files.Home.Access(f.path) != readable.Direct {
		c.Blocked(c.Files.RefusePrivate("start", f.path))
	}
}

// reportLacks reports the logins that a program will miss. Where home is open, it gets no copy of a file.
func (c *call) reportLacks(start vocab.Start) {
	c.report(slices.DeleteFunc(c.Lender.Lacks(c.badge, start), func(b vocab.Blocked) bool {
		return b.Want.Kind == vocab.WantOriginal && c.Files.Home.Access(b.Target) != readable.Redacted
	})...)
}

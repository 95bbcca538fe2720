package trap

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

// readsPrivateCache reports, and tells of it, if code is about to open another program's entry in the
// XDG cache. The command has the right to read all of that folder, so this is a guard.
func (c *call) readsPrivateCache(f file) bool {
	if c.Files.Home.PrivateCache(strings.TrimSuffix(f.path, " (deleted)")) == "" || c.callerKind() == vocab.KindTool {
		return false
	}
	c.Blocked(c.Files.RefusePrivate("read", f.path))
	return true
}

// judgeCache keeps code from giving a private file of the XDG cache a name under which it could
// be read, and opens the entries that a command makes there. What a known tool with a login makes stays private.
func (c *call) judgeCache(op *operation) (r reply, settled bool) {
	home := c.Files.Home
	adopt := func(path string) {
		if home.PrivateCache(path) != "" && (!c.hasCredential() || c.callerKind() < vocab.KindTool) {
			home.AdoptCache(path)
		}
	}
	if op.kind == creates {
		adopt(op.change.Path)
	}
	for _, m := range op.moves {
		switch from := home.PrivateCache(m.From); {
		case from == "":
			adopt(m.To)
		case from != home.PrivateCache(m.To) && c.callerKind() != vocab.KindTool:
			c.Blocked(c.Files.RefusePrivate("move", m.From))
			return fail(unix.EACCES), true
		}
	}
	return reply{}, false
}

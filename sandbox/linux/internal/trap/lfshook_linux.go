package trap

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// maxHook is more than any stock hook of git-lfs takes.
const maxHook = 4096

// asLFSHook reports whether a refused open is that of git-lfs for one of its hooks.
// If so, it makes the operation hand out a pipe in place of the file, whose text
// reaches the hook only if it is the stock one. No program need be trusted for that.
func (c *call) asLFSHook(op *operation, refusal *filepolicy.Refusal) bool {
	if op.flags&unix.O_ACCMODE != unix.O_WRONLY || op.flags&unnamed != 0 || !c.Files.MayBeLFSHook(op.change, refusal) {
		return false
	}
	open, isNew, path := op.commit, op.kind == creates, op.change.Path
	if !isNew {
		open = c.reopen(op.file, unix.O_WRONLY).commit // the old text stays until there is a new one
	}
	server, closeOnExec := c.Server, op.flags&unix.O_CLOEXEC != 0
	op.commit = func() reply {
		r := open()
		if !r.made() {
			return r
		}
		pipe, err := c.appends.addWhole(r.fd, func(file int, text []byte) { server.writeLFSHook(file, path, text, isNew) })
		if err != nil {
			if isNew {
				r.retract()
			}
			return result(err)
		}
		return give(pipe, closeOnExec)
	}
	return true
}

func (s *Server) writeLFSHook(file int, path string, text []byte, isNew bool) {
	refusal := s.Files.CheckLFSHook(path, string(text))
	if refusal == nil {
		n, err := unix.Pwrite(file, text, 0)
		if err == nil && n == len(text) && unix.Ftruncate(file, int64(n)) == nil {
			return
		}
		refusal = &filepolicy.Refusal{Blocked: unwritten(path)}
		_ = unix.Ftruncate(file, 0) // a part of the text is no stock hook
	}
	s.Blocked(refusal)
	var made, found unix.Stat_t
	if isNew && unix.Fstat(file, &made) == nil && unix.Lstat(path, &found) == nil && made.Dev == found.Dev && made.Ino == found.Ino {
		_ = os.Remove(path)
	}
}

func unwritten(path string) vocab.Blocked {
	return vocab.Blocked{
		Act: "write", Target: path, Reason: "the disk did not take it, and without it a push leaves out the LFS objects",
		Hint: "make room, then run git lfs update", Want: vocab.Want{Kind: vocab.WantGitHook},
	}
}

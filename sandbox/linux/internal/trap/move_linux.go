package trap

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// inside returns a path that leads through the pinned folder to the entry.
func (e entry) inside() string {
	return file{fd: e.dir}.magic() + "/" + e.name
}

func (c *call) move(from, to entry, source unix.Stat_t, replaces bool) filepolicy.Move {
	kind := fs.ModeIrregular
	switch {
	case is(source, unix.S_IFREG):
		kind = 0
	case is(source, unix.S_IFDIR):
		kind = fs.ModeDir
	}
	return filepolicy.Move{
		From: from.path, To: to.path, Type: kind, Replaces: replaces,
		Program: c.program, Lent: c.lent(), Tree: func() fs.FS { return os.DirFS(from.inside()) },
	}
}

func (c *call) rename(fromArg, toArg at, flags uint) operation {
	if flags != 0 && flags != unix.RENAME_NOREPLACE && flags != unix.RENAME_EXCHANGE {
		return settle(pass()) // invalid, or a whiteout, which is a device node
	}
	from, err := c.entryAt(fromArg)
	if err != nil {
		return c.undecoded(err)
	}
	source, gone := from.stat()
	if errors.Is(gone, unix.EACCES) {
		return c.undecoded(gone)
	}
	to, err := c.entryAt(toArg)
	if err != nil {
		return c.undecoded(err)
	}
	target, missing := to.stat()
	if gone != nil || from.path == "" || to.path == "" || missing == nil && flags&unix.RENAME_NOREPLACE != 0 {
		return settle(pass()) // it fails
	}
	if flags == 0 && missing == nil && from.path == to.path+".lock" && is(source, unix.S_IFREG) && c.Files.IsLock(from.path) {
		return c.commitLock(from, to)
	}
	op := operation{kind: renames, source: from, entry: to, moves: []filepolicy.Move{c.move(from, to, source, missing == nil)}}
	if flags&unix.RENAME_EXCHANGE != 0 && missing == nil {
		op.moves = append(op.moves, c.move(to, from, target, true))
	}
	op.commit = func() reply {
		if is(source, unix.S_IFREG) && c.Files.CommitsConfig(to.path) {
			return c.commitConfig(from, to, source.Mode&0o777)
		}
		return result(unix.Renameat2(from.dir, from.name, to.dir, to.name, flags))
	}
	return op
}

// commitConfig judges the text of a new git config, and puts a copy of that text
// in place, because whoever wrote the lock file may still have it open.
func (c *call) commitConfig(lock, config entry, mode uint32) reply {
	after, err := readConfig(lock, unix.O_NOFOLLOW)
	if err != nil {
		return result(err)
	}
	before, err := readConfig(config, 0)
	if err != nil && !errors.Is(err, unix.ENOENT) {
		return result(err)
	}
	if refusal := c.Files.CheckConfig(config.path, string(before), string(after)); refusal != nil {
		return c.refuse(refusal)
	}
	return result(replaceConfig(lock, config, after, mode))
}

func replaceConfig(lock, config entry, text []byte, mode uint32) error {
	fresh := entry{dir: config.dir, name: "config." + strconv.FormatUint(rand.Uint64(), 36)}
	out, err := os.OpenFile(fresh.inside(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(text)
	if err = errors.Join(err, out.Chmod(fs.FileMode(mode)), out.Close()); err == nil {
		err = unix.Renameat(fresh.dir, fresh.name, config.dir, config.name)
	}
	if err != nil {
		_ = unix.Unlinkat(fresh.dir, fresh.name, 0)
		return err
	}
	return unix.Unlinkat(lock.dir, lock.name, 0)
}

// readConfig reads with the supervisor's rights. So a lock file takes O_NOFOLLOW: a link
// may have taken its place, and lead to a hidden file.
func readConfig(e entry, flags int) ([]byte, error) {
	in, err := os.OpenFile(e.inside(), os.O_RDONLY|unix.O_NONBLOCK|flags, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	text, err := io.ReadAll(io.LimitReader(in, gitconfig.MaxSize+1))
	if len(text) > gitconfig.MaxSize {
		return nil, unix.EFBIG
	}
	return text, err
}

func (c *call) link(fromArg, toArg at, flags int) operation {
	if flags&^(unix.AT_SYMLINK_FOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return settle(fail(unix.EINVAL))
	}
	if flags&unix.AT_SYMLINK_FOLLOW == 0 {
		flags |= noFollow
	}
	from, err := c.fileAt(fromArg, flags)
	if err != nil {
		return c.undecoded(err)
	}
	to, err := c.entryAt(toArg)
	if err != nil {
		return c.undecoded(err)
	}
	if _, missing := to.stat(); missing == nil || to.path == "" {
		return settle(pass()) // it fails
	}
	return operation{
		kind: links, file: from, entry: to, moves: []filepolicy.Move{c.move(entry{path: from.path}, to, from.stat, false)},
		commit: func() reply { return result(unix.Linkat(cwd, from.magic(), to.dir, to.name, unix.AT_SYMLINK_FOLLOW)) },
	}
}

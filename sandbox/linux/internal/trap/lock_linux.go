package trap

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/policy/filepolicy"
)

// commitLock decodes the rename of NAME.lock over NAME, a root of one file, as a
// write. Landlock's rights stick to the file, so the command could not even read
// one that took its place.
func (c *call) commitLock(lock, target entry) operation {
	f, err := c.file(origin{target.dir, target.name}, false)
	if err != nil {
		return c.undecoded(err)
	}
	if !is(f.stat, unix.S_IFREG) {
		return settle(fail(unix.EACCES))
	}
	return operation{kind: writes, change: c.change(filepolicy.Overwrite, f.path, false), file: f, refusal: unix.EACCES, commit: func() reply {
		text, err := readConfig(lock, unix.O_NOFOLLOW)
		if err != nil {
			return result(err)
		}
		out, err := os.OpenFile(f.magic(), os.O_WRONLY, 0)
		if err != nil {
			return result(err)
		}
		if _, err = out.Write(text); err == nil {
			err = out.Truncate(int64(len(text)))
		}
		if err = errors.Join(err, out.Close()); err != nil {
			return result(err)
		}
		return result(unix.Unlinkat(lock.dir, lock.name, 0))
	}}
}

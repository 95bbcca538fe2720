package tools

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
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
)

// git changes a file by writing NAME.lock and renaming that over NAME.

// RenameAsWrite copies NAME.lock into NAME where that is a root of one file. Landlock's
// rights stick to the file, so the command could not even read one that took its place.
func (t *tools) RenameAsWrite(lock, target trap.Name) func(string) error {
	if lock.Path != target.Path+".lock" || !t.files.IsLock(lock.Path) {
		return nil
	}
	return func(target string) error {
		text, err := readConfig(lock, unix.O_NOFOLLOW)
		if err != nil {
			return err
		}
		out, err := os.OpenFile(target, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		if _, err = out.Write(text); err == nil {
			err = out.Truncate(int64(len(text)))
		}
		if err = errors.Join(err, out.Close()); err != nil {
			return err
		}
		return unix.Unlinkat(lock.Dir, lock.Base, 0)
	}
}

// RenameIfValid judges the text of a new git config, and puts a copy of that text
// in place, because whoever wrote the lock file may still have it open.
func (t *tools) RenameIfValid(lock, config trap.Name) func(uint32) (*filepolicy.Refusal, error) {
	if !t.files.CommitsConfig(config.Path) {
		return nil
	}
	return func(mode uint32) (*filepolicy.Refusal, error) {
		after, err := readConfig(lock, unix.O_NOFOLLOW)
		if err != nil {
			return nil, err
		}
		before, err := readConfig(config, 0)
		if err != nil && !errors.Is(err, unix.ENOENT) {
			return nil, err
		}
		if refusal := t.files.CheckConfig(config.Path, string(before), string(after)); refusal != nil {
			return refusal, nil
		}
		return nil, replaceConfig(lock, config, after, mode)
	}
}

func replaceConfig(lock, config trap.Name, text []byte, mode uint32) error {
	fresh := trap.Name{Dir: config.Dir, Base: "config." + strconv.FormatUint(rand.Uint64(), 36)}
	out, err := os.OpenFile(fresh.Pinned(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(text)
	if err = errors.Join(err, out.Chmod(fs.FileMode(mode)), out.Close()); err == nil {
		err = unix.Renameat(fresh.Dir, fresh.Base, config.Dir, config.Base)
	}
	if err != nil {
		_ = unix.Unlinkat(fresh.Dir, fresh.Base, 0)
		return err
	}
	return unix.Unlinkat(lock.Dir, lock.Base, 0)
}

// readConfig reads with the supervisor's rights. So a lock file takes O_NOFOLLOW: a link
// may have taken its place, and lead to a hidden file.
func readConfig(n trap.Name, flags int) ([]byte, error) {
	in, err := os.OpenFile(n.Pinned(), os.O_RDONLY|unix.O_NONBLOCK|flags, 0)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	text, err := io.ReadAll(io.LimitReader(in, gitconfig.MaxSize+1))
	if len(text) > gitconfig.MaxSize {
		return nil, unix.EFBIG
	}
	return text, err
}

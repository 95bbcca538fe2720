//go:build unix

package audit

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/home"
)

const appendFlags = unix.O_WRONLY | unix.O_APPEND | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC

var (
	errLink   = errors.New("the path holds a link, which a command could have planted: set audit_log to the real path")
	errUnread = errors.New("nothing is reading it")
	errShort  = errors.New("no room for a whole line")
)

// An appender holds a bare descriptor, because an os.File would wait for a full
// FIFO and would finish a short write after another writer's line.
type appender struct {
	fd   int
	path string
}

func openAppender(path string, flags int) (*appender, error) {
	fd, err := unix.Open(path, appendFlags|flags, 0o600)
	if err != nil {
		return nil, err
	}
	return &appender{fd, path}, nil
}

// openLog creates path and its folders as needed. It follows only the links
// that no command can have made: the home folder and its ancestors, an entry of
// the root folder, and devices such as /dev/stderr.
func openLog(path string) (*appender, error) {
	path = filepath.Clean(path)
	if dir := filepath.Dir(path); dir == "/dev" || dir == "/dev/fd" {
		return openAppender(path, 0)
	}
	base, rest := splitTrusted(path)
	dir, err := unix.Open(base, searchFlags, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(dir) }()
	names := strings.Split(rest, "/")
	for _, name := range names[:len(names)-1] {
		next, err := openBelow(dir, name, searchFlags)
		if errors.Is(err, unix.ENOENT) {
			if err = unix.Mkdirat(dir, name, 0o700); err == nil || errors.Is(err, unix.EEXIST) {
				next, err = openBelow(dir, name, searchFlags)
			}
		}
		if err != nil {
			return nil, err
		}
		_ = unix.Close(dir)
		dir = next
	}
	fd, err := openBelow(dir, names[len(names)-1], appendFlags|unix.O_CREAT)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Nlink > 1 {
		_ = unix.Close(fd)
		return nil, errLink
	}
	return &appender{fd, path}, nil
}

func splitTrusted(path string) (base, rest string) {
	if dir := home.Dir(); dir != "" && strings.HasPrefix(path, dir+"/") {
		return dir, path[len(dir)+1:]
	}
	if top, rest, ok := strings.Cut(path[1:], "/"); ok {
		return path[:1] + top, rest
	}
	return filepath.Dir(path), filepath.Base(path)
}

func openBelow(dir int, name string, flags int) (int, error) {
	fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW, 0o600)
	var stat unix.Stat_t
	if err == nil || unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return fd, err
	}
	switch {
	case stat.Mode&unix.S_IFMT == unix.S_IFLNK:
		err = errLink
	case stat.Mode&unix.S_IFMT == unix.S_IFIFO && errors.Is(err, unix.ENXIO):
		err = errUnread
	}
	return fd, err
}

func (a *appender) append(line []byte) error {
	n, err := unix.Write(a.fd, line)
	switch {
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EPIPE):
		return errUnread
	case err == nil && n < len(line):
		a.erase(n)
		return errShort
	}
	return err
}

// erase turns the n bytes of a short write into blanks at the end of the line
// before them. Unlike truncation, that cannot harm a line that another process
// has appended meanwhile, so no lock is needed.
func (a *appender) erase(n int) {
	end, err := unix.Seek(a.fd, 0, io.SeekCurrent)
	if err != nil || n == 0 {
		return
	}
	// A descriptor opened to append can neither read nor overwrite.
	fd, err := unix.Open(a.path, unix.O_RDWR|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer func() { _ = unix.Close(fd) }()
	var written, opened unix.Stat_t
	if unix.Fstat(a.fd, &written) != nil || unix.Fstat(fd, &opened) != nil || written.Dev != opened.Dev || written.Ino != opened.Ino {
		return
	}
	start := end - int64(n)
	blanks, before := bytes.Repeat([]byte{' '}, n), []byte{0}
	if _, err := unix.Pread(fd, before, start-1); err == nil && before[0] == '\n' {
		blanks = append(blanks, '\n')
	}
	// A full copy-on-write filesystem refuses even to overwrite.
	if _, err := unix.Pwrite(fd, blanks, end-int64(len(blanks))); err != nil && opened.Size == end {
		_ = unix.Ftruncate(fd, start)
	}
}

func (a *appender) close() { _ = unix.Close(a.fd) }

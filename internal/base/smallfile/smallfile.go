// Package smallfile reads files that a command could have planted, in bounded
// time and memory.
package smallfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// MaxSize is the limit of Text.
const MaxSize = 8 << 20

// Read returns the content of a regular file of at most limit bytes. It reads no
// more than the file's size, so the endless files in /proc, which have none, are
// empty. It opens no device and waits on no FIFO.
func Read(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("it is not a regular file")}
	case info.Size() > limit:
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("it is larger than %d KiB", limit>>10)}
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The path may lead to another file by now.
	if opened, err := file.Stat(); err != nil || !opened.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("it is not a regular file")}
	} else if opened.Size() <= limit {
		info = opened
	}
	data := make([]byte, info.Size())
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return data[:n], err
}

// Text returns the content of a regular file of at most MaxSize, else "".
func Text(path string) string {
	data, err := Read(path, MaxSize)
	if err != nil {
		return ""
	}
	return string(data)
}
